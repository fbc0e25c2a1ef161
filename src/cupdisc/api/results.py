"""A run's tables and pages, written from its journal."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from cupdisc.batch.edits import check_tables, write_our_table, write_our_text
from cupdisc.batch.journal import Journal, Record
from cupdisc.batch.methods import methods
from cupdisc.batch.run import TABLE
from cupdisc.batch.tabulation import Table, Tabulation
from cupdisc.files import as_text
from cupdisc.panels import shown_names
from cupdisc.report.run import Totals, write_run_page, write_share_page
from cupdisc.task import Task
from cupdisc.tasks import task_stored

EARLIER, METHODS = "earlier.csv", "methods.md"
REPORT, SHARE = "report.html", "share.html"


class Summary(NamedTuple):
    totals: Totals
    findings: Sequence[str]


def task_of_run(journal: Journal) -> Task:
    return task_stored(journal.options["task"])


def table_names(task: Task) -> list[str]:
    """All that are written again from the journal, unless a person has edited one."""
    return [TABLE, EARLIER, *task.tabulation().table_names, METHODS]


def write_results(journal: Journal, *, tables: bool = True, share: bool = False) -> Summary:
    """The report, the `tables` and the page to `share`. One that was shared before is brought up to date."""
    out, options, task = journal.folder, journal.options, task_of_run(journal)
    tabulation, names, own = task.tabulation(), table_names(task), options["own_columns"]
    row_of = _final_rows(journal, tabulation)

    def rows() -> Iterator[dict[str, Any]]:
        return map(row_of, journal.records())

    cohort = tabulation.cohort(rows, own)
    if tables:
        check_tables(journal, names)
        found: dict[str, Table] = {TABLE: ([*tabulation.columns, *own], rows()), **cohort.tables}
        if theirs := dict.fromkeys(column for record in journal.earlier() for column in record.about):
            found[EARLIER] = list(dict.fromkeys(tabulation.columns) | theirs), (one.row for one in journal.earlier())
        for name, table in found.items():
            write_our_table(journal, name, *table)
        write_our_text(journal, METHODS, methods(options, tabulation, rows(), cohort.methods))
        for name in set(names) - {*found, METHODS}:
            (out / name).unlink(missing_ok=True)
    totals, panel = Totals.of(rows(), task), shown_names(options["panel"])
    views = (view | row_of(record) | {"photo": as_text(record.name)} for record, view in journal.views())
    beside = [name for name in names if (out / name).exists()]
    write_run_page(out / REPORT, task, totals, rows(), views, panel, beside, cohort.findings)
    if share or (out / SHARE).exists():
        write_share_page(out / SHARE, task, totals, cohort.findings)
    return Summary(totals, cohort.findings)


def _final_rows(journal: Journal, tabulation: Tabulation) -> Callable[[Record], dict[str, Any]]:
    """A photo's row, with all that is laid over its own reading. The journal keeps the reading as it was."""
    flags = tabulation.at_odds(record.row | {"id": record.id} for record in journal.records())
    if flags != journal.flags:
        with journal:
            journal.flags = flags
    return lambda record: record.row | flags.get(record.id or 0, {})
