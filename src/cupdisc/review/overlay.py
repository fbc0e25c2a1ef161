"""What a run's tables, masks and pages take from its review, whoever writes them."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any

from cupdisc.batch.journal import Journal, Record
from cupdisc.errors import InputError
from cupdisc.files import as_text
from cupdisc.progress import log
from cupdisc.report.views import View, view_of_mask
from cupdisc.review import FOLDER, columns_for
from cupdisc.review.gradings import Gradings
from cupdisc.review.ledger import REVIEW, Ledger
from cupdisc.review.rows import Rows, outdated
from cupdisc.review.run_masks import lay_masks
from cupdisc.review.run_photos import as_record
from cupdisc.task import Task
from cupdisc.wording import counted

PUBLISHED = "published"  # The note of the last decision that the tables hold.
SECONDS_TO_WAIT = 600  # For another process to finish writing the same tables.


class Overlay(Rows):
    def __init__(self, journal: Journal, task: Task, ledger: Ledger) -> None:
        super().__init__(task, ledger, journal.options)
        self.journal = journal
        self.columns = columns_for(task.quantities) if ledger.keys(REVIEW) else []
        self._in_the_way: set[int | None] = set()

    def row(self, record: Record) -> dict[str, Any]:
        row = super().row(record)
        if record.id in self._in_the_way and (decision := self.ledger.standing(str(record.id), REVIEW)):
            row["mask"] = f"{FOLDER}/{mask}" if (mask := decision.fact("mask")) else row["mask"]
        return row

    def view(self, record: Record, view: View) -> View | None:
        """What the report draws of a photo that it has a view of."""
        decision = self.ledger.standing(str(record.id), REVIEW)
        if not decision or decision.verdict == "accepted":
            return view
        if not (grading := self.ledger.grading(decision.id)):
            return None
        try:
            path = self.journal.locate(record.path)
            drawn = self.ledger.cached(f"view {record.id}", decision.id, lambda: view_of_mask(self.task, grading, path))
        except InputError:
            return None
        return drawn | {"asked": view.get("asked")}

    def settle(self) -> None:
        """Bring the masks and the graders' data set up to date, and tell of what wants a look."""
        journal, ledger, changed = self.journal, self.ledger, {}
        gradings = Gradings(ledger, self.task)
        known, listed = {str(id) for id, *_ in journal.index()}, set(gradings.drawn())
        records = {}
        for key in dict.fromkeys(key for track in ledger.tracks for key in ledger.keys(track) if key in known):
            record = journal.record(int(key))
            standing = ledger.standing_on(key)
            if stale := [one.id for one in standing if record.reading and outdated(one, record.stamp, record.reading)]:
                changed[as_text(record.name)] = stale
            decision = ledger.standing(key, REVIEW)
            if self.has_masks and record.reading and not lay_masks(journal, ledger, record, self.task, decision):
                self._in_the_way.add(record.id)
            if key in listed:
                records[key] = as_record(journal.locate(record.path), self.row(record), self.task)
        ledger.outdate(id for ids in changed.values() for id in ids)
        gradings.follow(records)
        if changed:
            log.warning(
                "Warning: %s changed after a person's decision, or read differently now, such as %s. The decisions "
                "are kept, and their rows say so. Look at them again with `cupdisc review`.",
                *(counted(len(changed), "photo"), next(iter(changed))),
            )
        if self._in_the_way:
            log.warning(
                "Warning: kept %s that had been edited by hand. Their rows name the review's masks instead.",
                counted(len(self._in_the_way), "mask"),
            )


@contextmanager
def overlay(journal: Journal, task: Task) -> Iterator[Overlay]:
    """Write the run's results inside it, after `settle`. No other process does so meanwhile."""
    folder = journal.folder / FOLDER
    with closing(sqlite3.connect(folder / ".writing", timeout=SECONDS_TO_WAIT, isolation_level=None)) as lock:
        lock.execute("BEGIN EXCLUSIVE")  # The system frees it if we die.
        with closing(Ledger(folder)) as ledger:
            last = ledger.last
            yield Overlay(journal, task, ledger)
            ledger.note(PUBLISHED, last)
