"""Every decision that was ever made in a review, in one SQLite file. None is changed or removed."""

import io
import json
import sqlite3
import threading
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np

from cupdisc.datasets.grading import Grading
from cupdisc.errors import InputError
from cupdisc.review import LEDGER

FORMAT_VERSION = 1
SECONDS_TO_WAIT = 10  # For another grader's write.
RESTORED = "restored"

type Mode = Literal["review", "grade", "adjudicate"]
type Track = tuple[str, str]
type Stamp = list[Any] | None  # A photo's size and CRC.


class Decision(NamedTuple):
    key: str  # The photo.
    mode: Mode
    rater: str
    verdict: str
    reason: str = ""
    restores: int | None = None  # For the verdict RESTORED: the decision that stands again, if any.
    facts: str = "{}"  # As JSON, which is read only for the few that are looked at.
    time: str = ""
    id: int = 0

    @property
    def track(self) -> Track:
        """Decisions on one track replace each other. A photo has one review and one reference, but many graders."""
        return track_of(self.mode, self.rater)

    def fact(self, name: str) -> Any:
        return json.loads(self.facts).get(name)

    def is_of(self, stamp: Stamp) -> bool:
        """Whether the photo is still the one that was seen, as far as can be told."""
        pairs = zip(self.fact("stamp") or (), stamp or (), strict=False)
        return all(None in pair or pair[0] == pair[1] for pair in pairs)


def track_of(mode: Mode, rater: str) -> Track:
    return mode, rater if mode == "grade" else ""


REVIEW, REFERENCE = track_of("review", ""), track_of("adjudicate", "")


class Proposed(NamedTuple):
    decision: Decision
    after: int | None  # The last decision on its track that the person had seen.
    grading: Grading | None = None


SCHEMA = f"""
    CREATE TABLE IF NOT EXISTS decisions ({", ".join(Decision._fields[:-1])}, id INTEGER PRIMARY KEY);
    CREATE TABLE IF NOT EXISTS outlines (name TEXT PRIMARY KEY, grading BLOB);
    CREATE TABLE IF NOT EXISTS notes (name TEXT PRIMARY KEY, value TEXT);
    PRAGMA user_version={FORMAT_VERSION};
"""


class Ledger:
    """It can be shared between threads, and its file between processes. `refresh` takes in what others have added."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.path, self.last = folder, folder / LEDGER, 0
        self.outdated: set[int] = set()
        self._lock = threading.RLock()
        self._by_id: dict[int, Decision] = {}
        self._tracks: dict[Track, dict[str, list[Decision]]] = defaultdict(dict)
        self._standing: dict[Track, dict[str, Decision]] = defaultdict(dict)
        with self._explained():
            if not self.path.exists():
                self.path.touch()  # SQLite's own would be writable by its maker alone, whatever their umask.
            self._db = sqlite3.connect(
                self.path, timeout=SECONDS_TO_WAIT, isolation_level=None, check_same_thread=False
            )
            version = self._db.execute("PRAGMA user_version").fetchone()[0]
            if not version:
                self._db.executescript(f"BEGIN IMMEDIATE; {SCHEMA} COMMIT")
        if version > FORMAT_VERSION:
            raise InputError(f"{self.path}: was written by a newer cupdisc. Upgrade cupdisc.")
        self.refresh()

    def close(self) -> None:
        with self._lock:
            self._db.close()

    @contextmanager
    def _explained(self) -> Iterator[None]:
        with self._lock:
            try:
                yield
            except sqlite3.DatabaseError as error:
                raise InputError(f"{self.path}: {error}. Check its permissions and the free space.") from error

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Keep every other writer out. All that was written is on disk when the block ends, or none of it is."""
        with self._explained(), self._db:
            self._db.execute("BEGIN IMMEDIATE")
            self.refresh()
            yield

    def refresh(self) -> None:
        with self._explained():
            for row in self._db.execute("SELECT * FROM decisions WHERE id > ? ORDER BY id", [self.last]).fetchall():
                decision = self._by_id[row[-1]] = Decision(*row)
                self._tracks[decision.track].setdefault(decision.key, []).append(decision)
                if meant := self.meant(decision):
                    self._standing[decision.track][decision.key] = meant
                else:
                    self._standing[decision.track].pop(decision.key, None)
                self.last = decision.id
            self.outdated = set(self.noted("outdated") or ())

    def add(self, proposals: Sequence[Proposed]) -> tuple[list[Decision], list[Decision]]:
        """Returns those that were saved; and, for each that was not, the decision that its maker had not seen."""
        saved, unseen, time = [], [], datetime.now(UTC).isoformat(timespec="seconds")
        with self.writing():
            for decision, after, grading in {one.decision.key: one for one in proposals}.values():
                history = self.history(decision.key, decision.track)
                if history and history[-1].id != after:
                    unseen.append(history[-1])
                    continue
                if decision.restores and self._by_id.get(decision.restores) not in history:
                    raise InputError("That decision is not in this photo's history. Load the page again.")
                values = decision._replace(time=time)[:-1]
                id = self._db.execute(f"INSERT INTO decisions VALUES ({'?, ' * len(values)}NULL)", values).lastrowid
                if grading:
                    self.keep_grading(str(id), grading)
                saved.append(decision._replace(time=time, id=id or 0))
        self.refresh()
        return saved, unseen

    def history(self, key: str, track: Track) -> list[Decision]:
        return self._tracks.get(track, {}).get(key, [])

    def meant(self, decision: Decision) -> Decision | None:
        """Itself, or the one that it brings back."""
        if decision.verdict != RESTORED:
            return decision
        return self.meant(self._by_id[decision.restores]) if decision.restores else None

    def standing(self, key: str, track: Track) -> Decision | None:
        return self._standing.get(track, {}).get(key)

    def all_standing(self, track: Track) -> dict[str, Decision]:
        with self._lock:
            return self._standing.get(track, {}).copy()

    def standing_on(self, key: str) -> list[Decision]:
        """On every track."""
        return [decision for track in self.tracks if (decision := self.standing(key, track))]

    def outdate(self, ids: Iterable[int]) -> None:
        """Say which decisions were made on a photo, or a reading, that has since changed. They still stand."""
        self.outdated = set(ids)
        self.note("outdated", sorted(self.outdated))

    def outdated_keys(self, track: Track) -> set[str]:
        return {
            one.key for id in self.outdated if (one := self._by_id.get(id)) and one == self.standing(one.key, track)
        }

    def keys(self, track: Track) -> list[str]:
        """Of the photos that ever had a decision on it."""
        with self._lock:
            return list(self._tracks.get(track, {}))

    def since(self, id: int) -> list[Decision]:
        return [self._by_id[later] for later in range(id + 1, self.last + 1)]

    @property
    def tracks(self) -> list[Track]:
        with self._lock:
            return list(self._tracks)

    def grading(self, name: int | str) -> Grading | None:
        """That of the decision with this id, or the one kept under this name."""
        with self._explained():
            found = self._db.execute("SELECT grading FROM outlines WHERE name = ?", [str(name)]).fetchone()
        if not found:
            return None
        with np.load(io.BytesIO(found[0])) as arrays:
            rows, columns = (slice(*span) for span in arrays["window"].tolist())
            return Grading(arrays["masks"], (rows, columns), tuple(arrays["graded"].tolist()))

    def keep_grading(self, name: str, grading: Grading) -> None:
        packed, window = io.BytesIO(), [(span.start, span.stop) for span in grading.window]
        np.savez_compressed(packed, masks=grading.masks, window=window, graded=grading.graded)
        with self._explained():
            self._db.execute("INSERT OR IGNORE INTO outlines VALUES (?, ?)", [name, packed.getvalue()])

    # Notes are whatever else is worth remembering, as JSON. Unlike decisions, they are replaced.

    def noted(self, name: str) -> Any:
        with self._explained():
            found = self._db.execute("SELECT value FROM notes WHERE name = ?", [name]).fetchone()
        return found and json.loads(found[0])

    def note(self, name: str, value: Any) -> None:
        with self._explained():
            self._db.execute("INSERT OR REPLACE INTO notes VALUES (?, ?)", [name, json.dumps(value)])

    def cached(self, name: str, basis: Any, work_out: Callable[[], Any]) -> Any:
        """It is worked out again whenever its `basis` has changed."""
        known, text = self.noted(name), json.dumps(basis)
        if not known or known[0] != text:
            self.note(name, known := [text, work_out()])
        return known[1]
