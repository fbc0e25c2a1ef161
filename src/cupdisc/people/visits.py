"""Visits, which are labels or dates. A date is given one spelling: year-month-day."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import date, datetime, timedelta

from cupdisc.errors import InputError
from cupdisc.people.ids import id_named, loosely

YEAR_LAST = re.compile(r"(\d\d?)([/._ -]) ?(\d\d?)\2 ?(\d{4}|\d\d)(?![\d.])")
YEAR_FIRST = re.compile(r"(19|20)\d\d([/._ -]\d\d?[/._ -]\d|[01]\d[0-3]\d($|[T_ ]|\d{6}$))")
SERIAL = re.compile(r"([2-5]\d{4})([.,]\d+)?")  # A spreadsheet's date that lost its format: days since 1900.
MONTH_NAME = re.compile(r"(?<![a-z])(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)", re.IGNORECASE)
NUMBER = re.compile(r"\d+(?:\.\d+)?")
FIRST_VISITS = ("screening", "baseline", "bl", "initial", "first", "before", "pre", "preop", "pre-op")


class Visits:
    """The visits of one table. Whether the day or the month comes first is told by those dates that leave no doubt."""

    def __init__(self, written: Iterable[str], heading: str = "") -> None:
        self._serials = "date" in heading.lower()
        dates = [(int(found[1]), int(found[3])) for text in set(written) if (found := YEAR_LAST.match(text))]
        self._day_first = {first > 12 for first, second in dates if min(first, second) <= 12 < max(first, second)}
        self._named: dict[str, str] = {}

    def named(self, text: str) -> str:
        if text not in self._named:
            day = self._date(text)
            self._named[text] = day.isoformat() if day else id_named(text)
        return self._named[text]

    def _date(self, text: str) -> date | None:
        if self._serials and (found := SERIAL.fullmatch(text)):
            return date(1899, 12, 30) + timedelta(int(found[1]))
        if found := YEAR_LAST.match(text):
            readings = {day_first: _parsed(text, day_first) for day_first in (True, False)}
            if readings[True] == readings[False]:
                return readings[True]
            orders = self._day_first or ({True} if found[2] == "." else set())  # No country writes month.day.year.
            if len(orders) != 1:
                raise InputError(
                    f"The visit {text!r} could be {readings[True]} or {readings[False]}. Write dates as year-month-day."
                )
            return readings[min(orders)]
        return _parsed(text, day_first=False) if YEAR_FIRST.match(text) or MONTH_NAME.search(text) else None


def _parsed(text: str, day_first: bool) -> date | None:
    """None unless it has a day, a month and a year: the parser would fill in what is missing."""
    from dateutil.parser import parse

    with suppress(ValueError, OverflowError):
        one, other = (
            parse(text.replace("_", " "), dayfirst=day_first, default=default, ignoretz=True).date()
            for default in (datetime(2000, 1, 1), datetime(2004, 3, 3))
        )
        return one if one == other else None
    return None


def visit_date(visit: str) -> date | None:
    """Of a visit as `Visits` names it."""
    with suppress(ValueError):
        return date.fromisoformat(visit)
    return None


def in_order(visits: Iterable[str]) -> list[str]:
    """Baseline first. The rest by their numbers where they differ in nothing else, as dates do, or else as given."""
    labels = {visit: loosely(visit) for visit in visits}
    later = [visit for visit, label in labels.items() if label not in FIRST_VISITS]
    if len({NUMBER.sub("0", labels[visit]) for visit in later}) == 1:
        later.sort(key=lambda visit: [float(number) for number in NUMBER.findall(labels[visit])])
    return sorted(labels.keys() - later, key=lambda visit: FIRST_VISITS.index(labels[visit])) + later
