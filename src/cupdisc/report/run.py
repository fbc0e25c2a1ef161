"""The page of a `predict` run, and its totals without any name."""

import heapq
import statistics
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

from cupdisc.report.cards import PhotoCard, card_of
from cupdisc.report.charts import histogram
from cupdisc.report.pages import write_page
from cupdisc.report.reporting import Reporting
from cupdisc.report.text import capital, known, number
from cupdisc.task import Task

MOST_ROWS = 200_000
MOST_TO_REVIEW = 24
COUNTED = ("ok", "review")

type Row = Mapping[str, Any]


@dataclass
class Totals:
    values: dict[str, list[float]]  # By quantity, of the photos that count.
    statuses: Counter[str] = field(default_factory=Counter)
    codes: Counter[str] = field(default_factory=Counter)

    @classmethod
    def of(cls, rows: Iterable[Row], task: Task) -> Totals:
        totals = cls({name: [] for name in task.quantities})
        for row in rows:
            totals.statuses[row["status"]] += 1
            totals.codes[row["reason_code"]] += 1
            for name, values in totals.values.items():
                if row["status"] in COUNTED and known(row.get(name)):
                    values.append(row[name])
        return totals

    @property
    def photos(self) -> int:
        return self.statuses.total()

    @property
    def reasons(self) -> list[tuple[str, int]]:
        return [(_in_words(code), count) for code, count in self.codes.most_common() if code]


class Column(NamedTuple):
    key: str
    heading: str
    digits: int | None = None  # None for text.
    optional: bool = False  # Left out where every cell is empty.

    def cell(self, row: Row) -> str:
        value = row.get(self.key)
        return (value or "") if self.digits is None else number(value, self.digits)


def write_run_page(
    path: Path,
    task: Task,
    totals: Totals,
    rows: Iterable[Row],
    views: Iterable[Row],
    panel: Sequence[str],
    tables: Sequence[str],
    cohort: Sequence[str] = (),
) -> Path:
    """Each view has its photo's row and `name`. `tables` are the files beside the page, and `cohort` sentences."""
    reporting, drawn = task.reporting(), list(views)
    unasked = [view for view in drawn if not view.get("asked")]
    to_review = sorted((view for view in unasked if view["status"] == "review"), key=_quality)[:MOST_TO_REVIEW]
    galleries = {
        "Asked for": [view for view in drawn if view.get("asked")],
        f"Review first: {len(to_review)} of {totals.statuses['review']:,}": to_review,
        "The first photos" if totals.photos > 1 else "The photo": [view for view in unasked if view["status"] == "ok"],
    }
    cards = {heading: [_card(reporting, view) for view in own] for heading, own in galleries.items() if own}
    columns, cells = _table(reporting, rows)
    shown = {"columns": columns, "rows": cells, "galleries": cards, "panel": panel, "tables": tables}
    return write_page(path, "run", **_overview(reporting, totals, cohort), **shown)


def write_share_page(path: Path, task: Task, totals: Totals, cohort: Sequence[str] = ()) -> Path:
    return write_page(path, "share", **_overview(task.reporting(), totals, cohort))


def _overview(reporting: Reporting, totals: Totals, cohort: Sequence[str]) -> dict[str, Any]:
    measured = {reporting.label(name): values for name, values in totals.values.items() if values}
    return {
        "reporting": reporting,
        "totals": totals,
        "medians": {label: statistics.median(values) for label, values in measured.items()},
        "histograms": [histogram(label, values, reporting.task.most) for label, values in measured.items()],
        "cohort": cohort,
    }


def _table(reporting: Reporting, rows: Iterable[Row]) -> tuple[list[Column], list[list[str]]]:
    """Lowest quality first. Each row ends with its reason's code in words, which is searched and not shown."""
    columns = [Column("photo", "Photo"), Column("patient", "Patient", optional=True), Column("status", "Status")]
    for name, label in reporting.quantities.items():
        headings = {name: label.heading, f"{name}_low": "Low", f"{name}_high": "High"}
        columns += [Column(key, heading, label.digits) for key, heading in headings.items()]
    columns += [Column("quality", "Quality", 2), Column("decision", "Decision", optional=True)]
    columns += [Column("decided_by", "By", optional=True), Column("reason", "Reason")]
    table = ((_quality(row), [column.cell(row) for column in columns], row["reason_code"]) for row in rows)
    kept = heapq.nsmallest(MOST_ROWS, table, key=lambda row: row[0])
    used = [index for index, column in enumerate(columns) if not column.optional or any(row[1][index] for row in kept)]
    return [columns[index] for index in used], [[*(row[i] for i in used), _in_words(code)] for _, row, code in kept]


def _card(reporting: Reporting, view: Row) -> PhotoCard:
    measures = []
    for name, label in reporting.quantities.items():
        if known(view.get(name)):
            low, high = (number(view.get(f"{name}_{end}"), label.digits) for end in ("low", "high"))
            measures.append(f"{capital(label.of(view[name]))}{f' ({low} to {high})' if low else ''}.")
    decided = f"{capital(view['decision'])} by {view['decided_by']}." if view.get("decision") else ""
    caption = " ".join(filter(None, [*measures, view["reason"], decided]))
    return replace(card_of(reporting, view, view["name"], caption), row=view["photo"])


def _quality(row: Row) -> float:
    """A refused photo has none, and nor has a person's outline, which needs no review."""
    return row["quality"] if known(row.get("quality")) else float(row["status"] == "ok")


def _in_words(code: str | None) -> str:
    return (code or "").replace("_", " ")
