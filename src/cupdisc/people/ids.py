"""When two ids are one, and when they only may be."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable

INVISIBLE = re.compile("[\u00ad\u200b\u200e\u200f\u2060\ufeff]")
IDLE_ZEROS = re.compile(r"(?<![\d.])0+(?=\d)|(?<=\d)[.,]0+$")


def id_named(text: str) -> str:
    """One spelling for ids that no reader could tell apart. Empty for what Python writes in place of none."""
    if text == "None":
        return ""
    return text if text.isascii() else " ".join(unicodedata.normalize("NFC", INVISIBLE.sub("", text)).split())


def loosely(name: str) -> str:
    """Without what typists and spreadsheets change: letter case and width, leading zeros and a trailing `.0`."""
    return IDLE_ZEROS.sub("", unicodedata.normalize("NFKC", name).casefold())


def look_alikes(patients: Iterable[str]) -> list[str]:
    """A warning for each set of ids that may be one patient's."""
    spellings = defaultdict(list)
    for patient in filter(None, dict.fromkeys(patients)):
        spellings[loosely(patient)].append(repr(patient))
    return [
        f"The patients {' and '.join(ids)} may be one person, but are counted apart. If they are one, spell them alike."
        for ids in spellings.values()
        if len(ids) > 1
    ]
