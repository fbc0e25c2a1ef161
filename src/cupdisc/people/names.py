"""Patient, eye and visit from the names of a photo and its folders."""

import re
from pathlib import PurePath

from cupdisc.errors import InputError
from cupdisc.people.eyes import EYE_SPELLINGS

FIELD = re.compile(r"(\{\w*\}|\*)")
ANY_TEXT = "[^/]+?"
EXAMPLE = '"{patient}_{eye}_{visit}.jpg"'
UK_BIOBANK = r"(?P<patient>\d+)_(?P<eye>21015|21016)_(?P<visit>\d+)[_.]\d+"
UK_BIOBANK_EYES = {"21015": "left", "21016": "right"}


class NamePattern:
    """Such as "{patient}/{visit}/{eye}.jpg", which must fit the end of a path. `{}` and `*` pass over any text."""

    def __init__(self, pattern: str) -> None:
        known = pattern.lower() == "ukbiobank"
        self._eyes = UK_BIOBANK_EYES if known else EYE_SPELLINGS
        expression = UK_BIOBANK if known else _expression(pattern)
        self._expression = re.compile(rf"(?:^|/){expression}\Z", re.IGNORECASE)

    def details(self, path: PurePath) -> dict[str, str] | None:
        """None if the name does not fit. The pattern may leave out the extension."""
        whole = path.as_posix()
        found = self._expression.search(whole.removesuffix(path.suffix)) or self._expression.search(whole)
        if not found:
            return None
        return {
            field: self._eyes[text.lower()] if field == "eye" else text for field, text in found.groupdict().items()
        }


def _expression(pattern: str) -> str:
    fields = {"patient": ANY_TEXT, "eye": "|".join(sorted(EYE_SPELLINGS, key=len, reverse=True)), "visit": ANY_TEXT}
    parts, named = [], set()
    for place, part in enumerate(FIELD.split(pattern.replace("\\", "/").removeprefix("./"))):
        field = part.strip("{}").lower()
        if place % 2 == 0:
            parts.append(re.escape(part))
        elif field in ("", "*"):
            parts.append("[^/]*?")
        elif field in fields:
            parts.append(f"(?P={field})" if field in named else f"(?P<{field}>{fields[field]})")
            named.add(field)
        else:
            raise InputError(f"--names has {part}. Use {{patient}}, {{eye}} and {{visit}}, and {{}} for anything else.")
    if not named:
        raise InputError(f"--names is {pattern!r}, which names nothing. Give ukbiobank, or a pattern like {EXAMPLE}.")
    return "".join(parts)
