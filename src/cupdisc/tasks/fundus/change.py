"""Each eye's change from one visit to the next, beside the change that chance alone would show."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from math import sqrt
from statistics import fmean
from typing import Any

from cupdisc.batch.tabulation import Table
from cupdisc.people.visits import in_order
from cupdisc.tasks.fundus.participants import RATIOS, SECTORS, Visit, mean_of, status_of, values_of
from cupdisc.tasks.fundus.times import Clock, clock

MEASURES = (*RATIOS, *SECTORS, "rim_area_mm2", "rim_area_df2")  # Not pixels: cameras change between visits.
COLUMNS = [
    *("patient", "eye", "visit_from", "visit_to", "years", "status", "beyond_chance", "chance_source"),
    *(f"{measure}_{part}" for measure in MEASURES for part in ("from", "to", "change", "per_year", "by_chance")),
]
SIDES = ("right", "left")
LEAST_REPEATS = 10
REFERENCE_REPEAT_SD = {"vcdr": 0.022}  # The bundled model's on GRAPE; see docs/participants.md.


def changes(visits: Sequence[Visit], own_columns: Sequence[str] = ()) -> Table:
    return COLUMNS, _rows(visits, clock(visits, own_columns))


def _rows(visits: Sequence[Visit], time_of: Clock) -> Iterator[dict[str, Any]]:
    own = {measure: spread for measure in MEASURES if (spread := _repeat_sd(visits, measure))}
    source = "this run" if "vcdr" in own else "reference"
    series: dict[tuple[str, str], dict[str, Visit]] = defaultdict(dict)
    for visit in visits:
        for eye in SIDES:
            if visit.name and visit.used(eye):
                series[visit.patient, eye][visit.name] = visit
    for (_, eye), named in series.items():
        ordered = [named[name] for name in in_order(named)]
        if None not in map(time_of, ordered):
            ordered.sort(key=lambda visit: time_of(visit) or 0)
        for earlier, later in pairwise(ordered):
            start, end = time_of(earlier), time_of(later)
            years = None if start is None or end is None else end - start
            yield _change(earlier, later, eye, years, REFERENCE_REPEAT_SD | own) | {"chance_source": source}


def _repeat_sd(visits: Sequence[Visit], measure: str) -> float | None:
    """Pooled over sound photos of one eye at one visit. Copies of a photo are no repeats."""
    squares, repeats = 0.0, 0
    for photos in (visit.used(eye) for visit in visits if visit.name and len(visit.photos) > 1 for eye in SIDES):
        if status_of(photos) == "ok" and len(values := set(values_of(photos, measure))) > 1:
            mean = fmean(values)
            squares += sum((value - mean) ** 2 for value in values)
            repeats += len(values) - 1
    return sqrt(squares / repeats) if repeats >= LEAST_REPEATS else None


def _change(
    earlier: Visit, later: Visit, eye: str, years: float | None, repeat_sd: Mapping[str, float]
) -> dict[str, Any]:
    before, after = earlier.used(eye), later.used(eye)
    row: dict[str, Any] = {"patient": earlier.patient, "eye": eye, "status": status_of(before + after)}
    row |= {"visit_from": earlier.name, "visit_to": later.name, "years": years}
    for measure in MEASURES:
        first, last = row[f"{measure}_from"], row[f"{measure}_to"] = mean_of(before, measure), mean_of(after, measure)
        if first is None or last is None:
            continue
        row |= {f"{measure}_change": last - first, f"{measure}_per_year": (last - first) / years if years else None}
        if measure in repeat_sd:
            shares = sum(1 / len(set(values_of(photos, measure))) for photos in (before, after))
            row[f"{measure}_by_chance"] = 1.96 * repeat_sd[measure] * sqrt(shares)
    return row | {"beyond_chance": abs(row["vcdr_change"]) > row["vcdr_by_chance"] if "vcdr_change" in row else None}
