"""A run's memory: one SQLite file in its folder, which also keeps a second run out."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from cupdisc.errors import InputError

JOURNAL = "journal.sqlite"
FORMAT_VERSION = 1
SCHEMA = """
CREATE TABLE IF NOT EXISTS run (options TEXT);
CREATE TABLE IF NOT EXISTS photos (name BLOB PRIMARY KEY, place INTEGER, stamp TEXT, files TEXT, row TEXT, view TEXT);
"""


class Journal:
    """A photo's `name` is its path under the run's root, and its `place` its order in the table."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._db = connection

    @property
    def options(self) -> dict[str, Any] | None:
        found = self._db.execute("SELECT options FROM run").fetchone()
        return json.loads(found[0]) if found else None

    def start(self, options: dict[str, Any]) -> None:
        with self._db:
            self._db.execute("DELETE FROM photos")
            self._db.execute("DELETE FROM run")
            self._db.execute("INSERT INTO run VALUES (?)", [json.dumps(options)])

    def find(self, name: str) -> tuple[str | None, dict[str, int]]:
        """The stamp under which a photo was finished, if it was, and the sizes of the files written for it."""
        found = self._db.execute("SELECT stamp, files FROM photos WHERE name = ?", [_key(name)]).fetchone()
        return (found[0], json.loads(found[1])) if found else (None, {})

    def record(self, name: str, place: int, stamp: str | None, outcome: dict[str, Any]) -> None:
        """A photo with no `stamp` is tried again by the next run."""
        view = outcome.get("view") and json.dumps(outcome["view"])
        values = [_key(name), place, stamp, json.dumps(outcome["files"]), json.dumps(outcome["row"]), view]
        with self._db:
            self._db.execute("INSERT OR REPLACE INTO photos VALUES (?, ?, ?, ?, ?, ?)", values)

    def reorder(self, names: list[str]) -> None:
        with self._db:
            self._db.executemany("UPDATE photos SET place = ? WHERE name = ?", enumerate(map(_key, names)))

    def rows(self) -> Iterator[dict[str, Any]]:
        return self._column("SELECT row FROM photos ORDER BY place, name")

    def views(self) -> Iterator[dict[str, Any]]:
        return self._column("SELECT view FROM photos WHERE view IS NOT NULL ORDER BY place, name")

    def files(self) -> Iterator[str]:
        return (name for files in self._column("SELECT files FROM photos") for name in files)

    def named(self, text: str) -> list[tuple[str, dict[str, Any]]]:
        """The names and rows of photos whose path ends with `text`, or that the table shows as `text`."""
        found = (
            (name.decode("utf-8", "surrogatepass"), json.loads(row))
            for name, row in self._db.execute("SELECT name, row FROM photos")
        )
        alike = [(name, row) for name, row in found if text == row["photo"] or f"/{name}".endswith(f"/{text}")]
        return [(name, row) for name, row in alike if text in (name, row["photo"])] or alike

    def add_view(self, name: str, view: dict[str, Any]) -> None:
        with self._db:
            self._db.execute("UPDATE photos SET view = ? WHERE name = ?", [json.dumps(view), _key(name)])

    def _column(self, query: str) -> Iterator[Any]:
        return (json.loads(value) for (value,) in self._db.execute(query))


def _key(name: str) -> bytes:
    return name.encode("utf-8", "surrogatepass")  # A file's name need not be valid text.


@contextmanager
def open_journal(folder: Path) -> Iterator[Journal]:
    path = folder / JOURNAL
    try:
        with closing(sqlite3.connect(path, timeout=0, check_same_thread=False)) as connection:
            # The lock lasts until we close or die. Held so, the log needs none of the shared memory
            # that network drives lack.
            connection.executescript(
                "PRAGMA locking_mode=EXCLUSIVE; PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL"
            )
            if connection.execute("PRAGMA user_version").fetchone()[0] > FORMAT_VERSION:
                raise InputError(f"{folder}: was written by a newer cupdisc. Upgrade cupdisc.")
            connection.executescript(f"{SCHEMA} PRAGMA user_version={FORMAT_VERSION}")
            yield Journal(connection)
    except sqlite3.DatabaseError as error:
        if error.sqlite_errorcode == sqlite3.SQLITE_BUSY:
            raise InputError(f"{folder}: another run is using it. Wait for that, or choose another --out.") from error
        raise InputError(
            f"{path}: {error}. If the disk is full, make room and run the same command to carry on. "
            "If the file is damaged, choose another --out."
        ) from error
