"""A run's tables and pages, written from its journal."""

from collections.abc import Callable, Iterator
from typing import Any

from cupdisc.batch.edits import check_tables, write_our_table
from cupdisc.batch.journal import Journal, Record
from cupdisc.batch.run import COLUMNS, TABLE
from cupdisc.files import as_text
from cupdisc.panels import shown_names
from cupdisc.report.pages import write_page
from cupdisc.report.run import Totals, write_run_page
from cupdisc.tasks.fundus.cohort import CHANGE, PARTICIPANTS, cohort_tables
from cupdisc.tasks.fundus.odd_discs import flagged, odd_discs

EARLIER = "earlier.csv"
TABLES = (TABLE, EARLIER, PARTICIPANTS, CHANGE)
REPORT, SHARE = "report.html", "share.html"


def write_results(journal: Journal, *, tables: bool = True, share: bool = False) -> Totals:
    """The report, the `tables` and the page to `share`. One that was shared before is brought up to date."""
    out, row_of = journal.folder, _final_rows(journal)

    def rows() -> Iterator[dict[str, Any]]:
        return map(row_of, journal.records())

    if tables:
        check_tables(journal, TABLES)
        own = journal.options.get("own_columns", [])
        found: dict[str, Any] = {TABLE: ([*COLUMNS, *own], rows()), **cohort_tables(rows(), own)}
        if theirs := dict.fromkeys(column for record in journal.earlier() for column in record.about):
            found[EARLIER] = list(dict.fromkeys(COLUMNS) | theirs), (record.row for record in journal.earlier())
        for name in TABLES:
            if name in found:
                write_our_table(journal, name, *found[name])
            else:
                (out / name).unlink(missing_ok=True)
    totals, panel = Totals.of(rows()), shown_names(journal.options["panel"])
    views = (view | row_of(record) | {"photo": as_text(record.name)} for record, view in journal.views())
    write_run_page(out / REPORT, totals, rows(), views, panel, [name for name in TABLES if (out / name).exists()])
    if share or (out / SHARE).exists():
        write_page(out / SHARE, "share", totals=totals)
    return totals


def _final_rows(journal: Journal) -> Callable[[Record], dict[str, Any]]:
    """A photo's row, with all that is laid over its own reading. The journal keeps the reading as it was."""
    odd = odd_discs(record.row for record in journal.records())
    return lambda record: flagged(record.row, odd)
