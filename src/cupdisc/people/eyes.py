"""Which eye a word stands for."""

import re

from cupdisc.errors import InputError
from cupdisc.people.ids import loosely

EYE_SPELLINGS = {
    **dict.fromkeys(("r", "right", "od", "re", "rt"), "right"),
    **dict.fromkeys(("l", "left", "os", "le", "lt"), "left"),
}


def eye_named(text: object) -> str:
    """Left or right from any usual spelling, such as "Right eye (OD)". Empty for None, NaN and empty text."""
    written = loosely(str(text)).strip()
    if written in ("", "none", "nan", "<na>"):
        return ""
    words = re.findall(r"[^\W_]+", written.replace(".", "").replace("eye", " "))
    eyes = {EYE_SPELLINGS.get(word, "") for word in words}
    if len(eyes) != 1 or "" in eyes:
        raise InputError(f"The eye is {text!r}. Write left or right (or L, R, OS, OD), or leave it empty.")
    return eyes.pop()
