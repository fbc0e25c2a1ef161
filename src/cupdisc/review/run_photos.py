"""A run's photos, read from its journal as they are wanted."""

import threading
from collections.abc import KeysView, Mapping
from itertools import islice
from pathlib import Path
from typing import Any

from cupdisc.batch.journal import Journal, open_journal
from cupdisc.batch.journal import Record as Read
from cupdisc.batch.plan import holds_the_photo
from cupdisc.datasets.grading import Grading
from cupdisc.datasets.records import Record
from cupdisc.errors import InputError
from cupdisc.files import as_text
from cupdisc.review import FOLDER
from cupdisc.review.ledger import REVIEW, Ledger
from cupdisc.review.photos import ABOUT, Entry, Photos
from cupdisc.review.rows import NO_FAULT, Rows
from cupdisc.review.run_masks import model_grading
from cupdisc.task import Task

TOGETHER = (("status", "quality"), (*ABOUT, "reason_code"))  # Columns that are read in one pass.
UNDECIDED = ("photo", "patient", "visit")  # Columns that no decision changes.
SAMPLED = 200  # Rows that tell which columns hold numbers.


class RunPhotos(Photos):
    """A photo's key is its id in the journal, which lasts through renames, moves and `--overwrite`."""

    def __init__(self, journal: Journal, task: Task, ledger: Ledger) -> None:
        self.run = self.folder = journal.folder
        self.title, self.given, self.task, self.ledger = as_text(self.folder.name), {}, task, ledger
        self._lock = threading.Lock()
        self._finished: int | None = None  # The rows are not read yet, so that the page can load meanwhile.
        sample = [record.row for record in islice(journal.records(), SAMPLED)]
        numbers = (
            name for name in task.tabulation().columns if any(type(row.get(name)) in (int, float) for row in sample)
        )
        self.measures = list(dict.fromkeys([*task.quantities, "quality", *numbers]))

    def _begin(self, journal: Journal) -> None:
        finished, self._flags = self._last_finished(), journal.flags
        self._rows = Rows(self.task, self.ledger, journal.options)
        self._read: dict[str, dict[str, Any]] = {}  # By column: the model's cells.
        self._laid: dict[str, tuple[dict[str, Any], int]] = {}  # The same with decisions, up to the one of this id.
        self._take(journal, TOGETHER[0])
        self._keys, self._finished = self._read["status"].keys(), finished

    def _last_finished(self) -> int:
        return path.stat().st_mtime_ns if (path := self.folder / "run.json").is_file() else 0

    def refresh(self) -> None:
        with self._lock:
            if self._last_finished() != self._finished:
                with open_journal(self.folder, shared=True) as journal:
                    self._begin(journal)

    @property
    def keys(self) -> KeysView[str]:
        if self._finished is None:
            self.refresh()
        return self._keys

    def column(self, name: str) -> Mapping[str, Any]:
        self.refresh()
        with self._lock:
            if name not in self._read:
                with open_journal(self.folder, shared=True) as journal:
                    self._take(journal, next((names for names in TOGETHER if name in names), (name,)))
            return self._read[name] if name in UNDECIDED else self._decided(name)

    def _take(self, journal: Journal, names: tuple[str, ...]) -> None:
        ids, *columns = list(zip(*journal.cells(*names), strict=True)) or [()] * (1 + len(names))
        keys, known = list(map(str, ids)), self._read.get("status", ())
        for name, cells in zip(names, columns, strict=True):
            self._read[name] = dict.fromkeys(known) | dict(zip(keys, cells, strict=True))

    def _decided(self, name: str) -> dict[str, Any]:
        read, ledger = self._read[name], self.ledger
        (column, since), last = self._laid.get(name) or (read.copy(), 0), ledger.last
        keys = {one.key for one in ledger.since(since) if one.track == REVIEW} | set(
            () if since else map(str, self._flags)
        )
        outdated, statuses, others = ledger.outdated_keys(REVIEW), self._read["status"], []
        for key in keys & statuses.keys():
            # Most are simply accepted, and opening a cohort must not wait to read each of those.
            if (decision := ledger.standing(key, REVIEW)) and decision.verdict == "accepted" and key not in outdated:
                column[key] = read[key] if statuses[key] == "refused" else NO_FAULT.get(name, read[key])
            else:
                others.append(key)
        if others:
            with open_journal(self.folder, shared=True) as journal:
                column |= {key: self._row(journal.record(int(key))).get(name) for key in others}
        self._laid[name] = column, last
        return column

    def _row(self, read: Read) -> dict[str, Any]:
        row = self._rows.row(read)
        return row if row.get("decision") else row | self._flags.get(read.id or 0, {})

    def entry(self, key: str) -> Entry:
        if key not in self.keys:
            raise InputError("This run has no such photo. Load the page again.")
        with open_journal(self.folder, shared=True) as journal:
            read = journal.record(int(key))
            path = journal.locate(read.path)
        if read.reading is None:
            raise InputError(f"{as_text(read.name)}: is waiting to be read again. Let `cupdisc predict` finish.")
        row, stamp = self._row(read), read.stamp and read.stamp[:2]
        fault = "" if _is_as_read(path, read) else "The photo has changed since the run. Run `cupdisc predict` again."
        return Entry(key, as_text(read.name), as_record(path, row, self.task), stamp, row, read.reading, fault)

    def predicted(self, entry: Entry) -> Grading | None:
        with open_journal(self.folder, shared=True) as journal:
            return model_grading(journal, self.ledger, journal.record(int(entry.key)), self.task)


def as_record(path: Path, row: Mapping[str, Any], task: Task) -> Record:
    """A run's photo as one of the review's own data set."""
    about: dict[str, Any] = {column: str(row.get(column) or "") for column in ABOUT}
    return Record(path, FOLDER, {}, **about, task=task)


def _is_as_read(path: Path, read: Read) -> bool:
    """One that is missing counts as unchanged, as showing it will say what is wrong."""
    if not (read.stamp and path.is_file()):
        return True
    facts = path.stat()
    return [facts.st_size, facts.st_mtime_ns] == read.stamp[::2] or holds_the_photo(path, read)
