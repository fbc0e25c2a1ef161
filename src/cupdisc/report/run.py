"""The page of a `predict` run, and its totals without any name."""

import heapq
import statistics
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from cupdisc.report.charts import Chart, ratio_histogram
from cupdisc.report.pages import write_page

MOST_ROWS = 200_000
MOST_TO_REVIEW = 24
TABLE_COLUMNS = ("photo", "status", "vcdr", "vcdr_low", "vcdr_high", "quality", "reason")


@dataclass
class Totals:
    statuses: Counter[str] = field(default_factory=Counter)
    codes: Counter[str] = field(default_factory=Counter)
    ratios: list[float] = field(default_factory=list)

    @classmethod
    def of(cls, rows: Iterable[dict[str, Any]]) -> "Totals":
        totals = cls()
        for row in rows:
            totals.statuses[row["status"]] += 1
            totals.codes[row["reason_code"]] += 1
            if row["status"] != "refused":
                totals.ratios.append(row["vcdr"])
        return totals

    @property
    def photos(self) -> int:
        return self.statuses.total()

    @property
    def reasons(self) -> list[tuple[str, int]]:
        return [(code, count) for code, count in self.codes.most_common() if code]

    @property
    def median(self) -> float | None:
        return statistics.median(self.ratios) if self.ratios else None

    @property
    def histogram(self) -> Chart:
        return ratio_histogram(self.ratios)


def write_run_page(
    path: Path,
    totals: Totals,
    rows: Iterable[dict[str, Any]],
    views: Iterable[dict[str, Any]],
    panel: Sequence[str],
    tables: Sequence[str],
) -> Path:
    table = ([_short(row.get(column)) for column in TABLE_COLUMNS] for row in rows)
    lowest_first = heapq.nsmallest(MOST_ROWS, table, key=lambda row: row[TABLE_COLUMNS.index("quality")] or 0)
    drawn = list(views)
    unasked = [view for view in drawn if not view.get("asked")]
    to_review = sorted((view for view in unasked if view["status"] == "review"), key=lambda view: view["quality"])
    galleries = [
        ("Asked for", [view for view in drawn if view.get("asked")]),
        ("Review first", to_review[:MOST_TO_REVIEW]),
        (
            "The first photos" if totals.photos > 1 else "The photo",
            [view for view in unasked if view["status"] == "ok"],
        ),
    ]
    return write_page(path, "run", totals=totals, rows=lowest_first, galleries=galleries, panel=panel, tables=tables)


def _short(value: Any) -> Any:
    return round(value, 4) if isinstance(value, float) else value
