"""A run over many photos. The same call carries on where an earlier one stopped."""

import heapq
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager

from cupdisc.batch.edits import growing_table, remove_untouched
from cupdisc.batch.journal import Journal, Record
from cupdisc.batch.orders import Order, Outcome
from cupdisc.batch.pools import Pool
from cupdisc.parallel import in_parallel
from cupdisc.progress import log, progress_bar

TABLE = "measurements.csv"
FIRST_DRAWN, WORST_DRAWN = 12, 24  # Photos that the report shows unasked.
MOST_TOGETHER = 8  # Photos that a worker takes through each stage before the next.


def run(journal: Journal, columns: Sequence[str], due: Sequence[int], pool: AbstractContextManager[Pool]) -> None:
    """Read the photos of these ids, adding each to the journal and to the table as it is done."""
    out, redone = journal.folder, set(due)
    done_before = (record.row for record in journal.records() if record.id not in redone)
    worst = [-1.0] * WORST_DRAWN  # A heap of the lowest qualities drawn so far, negated.
    kept: list[str] = []
    done = 0

    def order_for(record: Record) -> Order:
        remove_untouched(out, record)
        (eye, scale), first = record.told, (record.place or 0) < FIRST_DRAWN
        return Order(path=record.path, name=record.name, eye=eye, mm_per_pixel=scale, draw=first, draw_below=-worst[0])

    def groups() -> Iterator[tuple[list[Record], list[Order]]]:
        """Smaller towards the end, so that the workers finish together."""
        start = 0
        while left := len(due) - start:
            size = min(MOST_TOGETHER, left // (2 * workers.width) or 1)
            records = list(map(journal.record, due[start : start + size]))
            start += size
            yield records, list(map(order_for, records))

    def do(group: tuple[list[Record], list[Order]]) -> list[tuple[Record, Outcome]]:
        return list(zip(group[0], workers.do(group[1]), strict=True))

    with (
        pool as workers,
        growing_table(journal, TABLE, columns, done_before) as append,
        progress_bar("Photos", len(due)) as show,
    ):
        for finished in in_parallel(do, groups(), workers.width):
            with journal:
                for record, outcome in finished:
                    record.reading, record.basis = outcome["row"], outcome["basis"]
                    record.stamp, record.files = outcome["stamp"], outcome["files"]
                    journal.save(record)
                    journal.set_view(record, outcome["view"])
            for record, outcome in finished:
                if outcome["view"]:
                    heapq.heappushpop(worst, -outcome["row"]["quality"])
                kept += outcome["kept"]
                append(record.row)
            show(done := done + len(finished), "")
    if kept:
        log.warning(
            "Warning: kept %d edited files in %s, such as %s. Their rows are still the model's; `cupdisc measure` "
            "measures edited masks. Delete a file to have it written again.",
            *(len(kept), out, kept[0]),
        )
