"""A run's tables and pages, written from its journal."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from threading import Timer
from typing import TYPE_CHECKING, Any, NamedTuple

from cupdisc import review
from cupdisc.batch.edits import check_tables, write_our_table, write_our_text
from cupdisc.batch.journal import Journal, Record
from cupdisc.batch.methods import methods
from cupdisc.batch.run import TABLE
from cupdisc.batch.tabulation import Table, Tabulation
from cupdisc.files import as_text
from cupdisc.panels import shown_names
from cupdisc.report.pages import compile_ahead
from cupdisc.report.run import Totals, write_run_page, write_share_page
from cupdisc.task import Task
from cupdisc.tasks import task_stored

if TYPE_CHECKING:
    from cupdisc.review.overlay import Overlay

type RowOf = Callable[[Record], dict[str, Any]]

EARLIER, METHODS = "earlier.csv", "methods.md"
REPORT, SHARE = "report.html", "share.html"
SECONDS_TO_SEND = 0.02  # The first orders, which a busy thread would hold up.
MOST_HELD = 5000  # Records. A larger run reads them from its journal again for each table.


class Summary(NamedTuple):
    totals: Totals
    findings: Sequence[str]


def task_of_run(journal: Journal) -> Task:
    return task_stored(journal.options["task"])


def table_names(task: Task) -> list[str]:
    """All that are written again from the journal, unless a person has edited one."""
    return [TABLE, EARLIER, *task.tabulation().table_names, METHODS]


def expect_new_results(journal: Journal) -> None:
    """Take away what people pass on, so that a run that is cut short leaves none of it stale."""
    if (journal.folder / SHARE).exists():
        with journal:
            journal.tables |= {SHARE: {}}
    for name in (SHARE, METHODS):
        (journal.folder / name).unlink(missing_ok=True)


def prepare_report() -> None:
    """On a thread, while this process waits for its workers."""
    Timer(SECONDS_TO_SEND, compile_ahead, ["macros", "run", "totals", "base"]).start()


def write_results(journal: Journal, *, tables: bool = True, share: bool = False) -> Summary:
    """The report, the `tables` and the page to `share`. One that was shared before is brought up to date."""
    task = task_of_run(journal)
    if not (journal.folder / review.FOLDER / review.LEDGER).is_file():
        return _write(journal, task, None, tables, share)
    from cupdisc.review.overlay import overlay  # It loads the readers of masks, which a plain run does without.

    with overlay(journal, task) as decided:
        return _write(journal, task, decided, tables or bool(decided.columns), share)


def _write(journal: Journal, task: Task, decided: Overlay | None, tables: bool, share: bool) -> Summary:
    out, options = journal.folder, journal.options
    tabulation, names, own = task.tabulation(), table_names(task), options["own_columns"]
    if tables:
        check_tables(journal, names)
    if decided:
        decided.settle()
    own_row: RowOf = decided.row if decided else lambda record: record.row
    held = list(islice(journal.records(), MOST_HELD))

    def records() -> Iterable[Record]:
        return held if len(held) < MOST_HELD else journal.records()

    row_of = _final_rows(journal, records(), tabulation, own_row)

    def rows() -> Iterator[dict[str, Any]]:
        return map(row_of, records())

    cohort = tabulation.cohort(rows, own)
    if tables:
        columns = dict.fromkeys([*tabulation.columns, *(decided.columns if decided else ())])
        found: dict[str, Table] = {TABLE: (list(columns | dict.fromkeys(own)), rows()), **cohort.tables}
        if theirs := dict.fromkeys(column for record in journal.earlier() for column in record.about):
            found[EARLIER] = list(columns | theirs), map(own_row, journal.earlier())
        for name, table in found.items():
            write_our_table(journal, name, *table)
        write_our_text(journal, METHODS, methods(options, tabulation, rows(), cohort.methods))
        for name in set(names) - {*found, METHODS}:
            (out / name).unlink(missing_ok=True)
    totals, panel = Totals.of(rows(), task), shown_names(options["panel"])
    drawn = ((record, decided.view(record, view) if decided else view) for record, view in journal.views())
    views = (view | row_of(record) | {"name": as_text(record.name)} for record, view in drawn if view)
    beside = [name for name in names if (out / name).exists()]
    write_run_page(out / REPORT, task, totals, rows(), views, panel, beside, cohort.findings)
    if share or (out / SHARE).exists() or SHARE in journal.tables:
        write_share_page(out / SHARE, task, totals, cohort.findings)
        with journal:
            journal.tables = {name: facts for name, facts in journal.tables.items() if name != SHARE}
    return Summary(totals, cohort.findings)


def _final_rows(journal: Journal, records: Iterable[Record], tabulation: Tabulation, row_of: RowOf) -> RowOf:
    """A photo's row, with all that is laid over its own reading. The journal keeps the reading as it was."""
    flags = tabulation.at_odds(row_of(record) | {"id": record.id} for record in records)
    if flags != journal.flags:
        with journal:
            journal.flags = flags
    return lambda record: row_of(record) | flags.get(record.id or 0, {})
