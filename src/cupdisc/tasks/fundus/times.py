"""When each visit was, in years: by its name if that is a date, or else by one of the user's columns."""

import math
import re
from collections.abc import Callable, Sequence
from contextlib import suppress

from cupdisc.errors import InputError
from cupdisc.people.visits import Visits, visit_date
from cupdisc.tasks.fundus.participants import Visit

type Clock = Callable[[Visit], float | None]

DAYS_A_YEAR = 365.25
TAKEN = "(visit|exam|examination|study|photo|image|scan|acquisition|capture|assessment)"
DATE_HEADING = re.compile(f"{TAKEN}?date|dateof{TAKEN}")  # Not of birth, or of surgery.
YEARS_HEADING = re.compile("(followup)?years((since|from)baseline)?")


def clock(visits: Sequence[Visit], own_columns: Sequence[str]) -> Clock:
    words = {re.sub("[^a-z]", "", column.lower()): column for column in own_columns}
    dates, years = (
        next((words[word] for word in words if heading.fullmatch(word)), "")
        for heading in (DATE_HEADING, YEARS_HEADING)
    )
    if any(visit_date(visit.name) for visit in visits) or not (dates or years):
        return lambda visit: _year_of(visit.name)
    spellings = Visits((photo[dates] or "" for visit in visits for photo in visit.photos) if dates else (), dates)

    def time_of(visit: Visit) -> float | None:
        cell = next(filter(None, (photo[dates or years] for photo in visit.photos)), "")
        with suppress(InputError, ValueError):  # A date that reads two ways, or a cell that is no number, gives none.
            time = _year_of(spellings.named(cell)) if dates else float(cell.replace(",", "."))
            return time if time is not None and math.isfinite(time) else None
        return None

    return time_of


def _year_of(text: str) -> float | None:
    return day.toordinal() / DAYS_A_YEAR if (day := visit_date(text)) else None
