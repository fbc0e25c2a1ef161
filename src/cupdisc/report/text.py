"""Numbers and names as every page, and the terminal, shows them."""

from collections.abc import Mapping
from math import copysign
from typing import NamedTuple


class Label(NamedTuple):
    short: str  # As in mid-sentence.
    digits: int  # Of a value. A mean difference gets one more.
    unit: str = ""
    full: str = ""  # For an axis, where `short` says too little.

    @property
    def with_unit(self) -> str:
        return f"{self.short}, {self.unit}" if self.unit else self.short

    @property
    def heading(self) -> str:
        return capital(self.with_unit)

    @property
    def axis(self) -> str:
        return self.full or self.heading

    @property
    def error(self) -> Label:
        return Label(f"{self.short} error", self.digits + 1, self.unit)

    def of(self, value: float | None) -> str:
        return f"{self.short} {number(value, self.digits)} {self.unit}".rstrip()


def capital(text: str) -> str:
    return text[:1].upper() + text[1:]


def known(value: object) -> bool:
    return isinstance(value, int | float) and value == value


def number(value: float | None, digits: int = 2, sign: str = "") -> str:
    """As a spreadsheet would round the four decimals in our tables: a half goes away from zero."""
    if value is None or not known(value):
        return ""
    return f"{round(value, 4) + copysign(1e-9, value):{sign}z,.{digits}f}"


def with_interval(summary: Mapping[str, float], digits: int, sign: str = "") -> str:
    return "{} ({} to {})".format(*(number(summary[part], digits, sign) for part in ("mean", "low", "high")))
