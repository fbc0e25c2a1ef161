"""Choosing and ordering the photos to look at."""

from collections import Counter
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from typing import Any, Literal

from cupdisc.people import loosely

type Column = Callable[[str], Mapping[str, Any]]  # By name: the cells, by key.

FACETS = ("status", "reason_code")
WORST_FIRST = {"refused": 0, "review": 1, "ok": 2, "excluded": 3}


@dataclass(frozen=True)
class Filters:
    show: Literal["undecided", "decided", "all"] = "all"
    status: str = ""
    reason_code: str = ""
    find: str = ""  # A patient, or else a part of a name.
    measure: str = ""
    low: float | None = None
    high: float | None = None
    sort: str = ""  # A measure, or "name". Otherwise the order is kept.
    reverse: bool = False


def worst_first(keys: list[str], column: Column) -> list[str]:
    statuses, qualities = column("status"), column("quality")
    return sorted(keys, key=lambda key: 2 * WORST_FIRST.get(statuses[key], 0) + (qualities[key] or 0))


def chosen(keys: list[str], column: Column, decided: Collection[str], filters: Filters) -> list[str]:
    if filters.show != "all":
        keys = [key for key in keys if (key in decided) == (filters.show == "decided")]
    for facet in FACETS:
        if wanted := getattr(filters, facet):
            cells = column(facet)
            keys = [key for key in keys if cells[key] == wanted]
    if text := filters.find.strip():
        keys = _found(keys, column, text)
    if filters.measure and (filters.low, filters.high) != (None, None):
        cells = column(filters.measure)
        keys = [key for key in keys if _within(cells.get(key), filters.low, filters.high)]
    if not filters.sort:
        return keys[::-1] if filters.reverse else keys
    cells = column("photo" if filters.sort == "name" else filters.sort)
    known = sorted((key for key in keys if cells.get(key) is not None), key=cells.__getitem__, reverse=filters.reverse)
    return known + [key for key in keys if cells.get(key) is None]


def _found(keys: list[str], column: Column, text: str) -> list[str]:
    """Patient 12 is not patient 120, nor a photo with 12 in its name."""
    patients, wanted = column("patient"), loosely(text)
    if same := {patient for patient in set(patients.values()) if patient and loosely(patient) == wanted}:
        return [key for key in keys if patients[key] in same]
    names = column("photo")
    return [key for key in keys if text.casefold() in f"{names[key]}\n{patients[key] or ''}".casefold()]


def _within(value: float | None, low: float | None, high: float | None) -> bool:
    return value is not None and (low is None or value >= low) and (high is None or value <= high)


def facets(column: Column) -> dict[str, dict[str, int]]:
    return {facet: dict(Counter(filter(None, column(facet).values())).most_common()) for facet in FACETS}
