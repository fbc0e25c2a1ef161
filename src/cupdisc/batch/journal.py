"""A run's memory: one SQLite file in its folder. Its tables and pages are written from it."""

import json
import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from cupdisc.batch.migrations import migrate
from cupdisc.batch.orders import Written
from cupdisc.errors import InputError
from cupdisc.files import JOURNAL, absolute, as_text, relocated

FORMAT_VERSION = 2
EARLIER = "earlier"
SECONDS_TO_WAIT = 2  # For another process to finish a short read or write.


def _cell(column: str) -> str:
    """The SQL for a column of a photo's row."""
    path = f"$.{json.dumps(column)}".replace("'", "''")
    return f"coalesce(json_extract(reading, '{path}'), json_extract(about, '{path}'))"


SCHEMA = [
    "CREATE TABLE run (options TEXT, tables TEXT)",
    "CREATE TABLE photos (id INTEGER PRIMARY KEY AUTOINCREMENT, path BLOB, name BLOB, place INTEGER,"
    " about TEXT, told TEXT, stamp TEXT, files TEXT, reading TEXT, basis TEXT)",
    "CREATE TABLE views (id INTEGER PRIMARY KEY, view TEXT)",
    "CREATE TABLE flags (id INTEGER PRIMARY KEY, cells TEXT)",
    "CREATE INDEX by_place ON photos (place)",
    f"CREATE INDEX by_quality ON photos ({_cell('quality')})",
    f"CREATE INDEX by_status ON photos ({_cell('status')}, {_cell('quality')})",
]
AS_JSON = ("about", "told", "stamp", "files", "reading", "basis")
ASKED = "place IS NOT NULL AND reading IS NOT NULL"


@dataclass
class Record:
    """All that a run knows of one photo."""

    path: str  # Absolute, as of the last run; `Journal.locate` says where it is now.
    name: str  # Its path under the run's root, which its files mirror.
    place: int | None  # In the table. None once it is no longer asked for.
    about: dict[str, Any]  # The cells that the user gave.
    told: list[Any]  # The eye and the scale that `reading` was made with.
    stamp: list[Any] | None = None  # The photo's size, CRC and time. None if it is to be tried again.
    files: list[Written] = field(default_factory=list)
    reading: dict[str, Any] | None = None  # The cells that came from the photo. None until it is done.
    basis: dict[str, Any] | None = None  # What restates `reading` for another eye or scale.
    id: int | None = None  # It lasts when the photo is renamed or the run moves, and is never used again.

    def file(self, written: Written) -> str:
        """Where one of its `files` is in the run's folder."""
        folder, suffix = written[:2]
        return f"{'' if self.place is not None else f'{EARLIER}/{self.id}/'}{folder}/{self.name}{suffix}"

    @property
    def mask(self) -> str:
        return next((self.file(written) for written in self.files if written[0] == "masks"), "")

    @property
    def row(self) -> dict[str, Any]:
        row = self.about | (self.reading or {}) | {"mask": as_text(self.mask)}
        return with_eye_source(row, self.about)


def with_eye_source(row: dict[str, Any], about: Mapping[str, Any]) -> dict[str, Any]:
    """A reading knows only that an eye was given, and the user's cells say where."""
    if "eye_source" in about:
        row["eye_source"] = row.get("eye") and (about["eye_source"] or row["eye_source"] or "dicom")
    return row


class Journal:
    """Changes last once they are made inside `with journal:`."""

    def __init__(self, connection: sqlite3.Connection, folder: Path) -> None:
        self._db, self.folder = connection, absolute(folder)

    def __enter__(self) -> None:
        self._db.__enter__()

    def __exit__(self, *error: Any) -> None:
        self._db.__exit__(*error)

    @property
    def options(self) -> dict[str, Any]:
        """The last run's `orders.Options`. Empty before the first."""
        return json.loads(self._db.execute("SELECT options FROM run").fetchone()[0])

    @options.setter
    def options(self, options: dict[str, Any]) -> None:
        self._db.execute("UPDATE run SET options = ?", [json.dumps(options)])

    @property
    def tables(self) -> dict[str, Any]:
        """By file name: what `edits` needs to tell our tables from a person's."""
        return json.loads(self._db.execute("SELECT tables FROM run").fetchone()[0])

    @tables.setter
    def tables(self, tables: dict[str, Any]) -> None:
        self._db.execute("UPDATE run SET tables = ?", [json.dumps(tables)])

    @property
    def flags(self) -> dict[int, dict[str, str]]:
        """By id: the status and reason of rows that were at odds with others when the results were last written."""
        return {id: json.loads(cells) for id, cells in self._db.execute("SELECT * FROM flags")}

    @flags.setter
    def flags(self, flags: dict[int, dict[str, str]]) -> None:
        self._db.execute("DELETE FROM flags")
        self._db.executemany("INSERT INTO flags VALUES (?, ?)", ((id, json.dumps(one)) for id, one in flags.items()))

    def locate(self, path: str) -> Path:
        """A path that the last run knew, which may since have moved together with its folder."""
        moved = relocated(path, self.options["out"], self.folder)
        return moved if moved.exists() else Path(path)

    def clear(self) -> None:
        """Forget every reading. The photos keep their ids."""
        self._db.execute("UPDATE photos SET stamp = NULL, files = '[]', reading = NULL, basis = NULL")
        self._db.execute("DELETE FROM views")

    def save(self, record: Record) -> None:
        content = [None if (value := getattr(record, key)) is None else json.dumps(value) for key in AS_JSON]
        values = [record.id, _bytes(record.path), _bytes(record.name), record.place, *content]
        record.id = self._db.execute("INSERT OR REPLACE INTO photos VALUES (?,?,?,?,?,?,?,?,?,?)", values).lastrowid

    def record(self, id: int) -> Record:
        return _record(self._db.execute("SELECT * FROM photos WHERE id = ?", [id]).fetchone())

    def index(self) -> list[tuple[int, str, str, int | None]]:
        """The id, path, name and place of every photo."""
        found = self._db.execute("SELECT id, path, name, place FROM photos ORDER BY place IS NULL DESC, id")
        return [(id, _text(path), _text(name), place) for id, path, name, place in found]

    def records(self) -> Iterator[Record]:
        """The finished photos that the last run was given, in its order."""
        return map(_record, self._db.execute(f"SELECT * FROM photos WHERE {ASKED} ORDER BY place"))

    def earlier(self) -> Iterator[Record]:
        return map(_record, self._db.execute("SELECT * FROM photos WHERE place IS NULL AND reading IS NOT NULL"))

    def ids(self, sort: str | None = None, descending: bool = False, /, **equal: object) -> list[int]:
        """Those of `records` whose cells are `equal`, by a column, with empty cells first. Page with `record`."""
        where = "".join(f" AND {_cell(column)} = ?" for column in equal)
        order = f"{_cell(sort) if sort else 'place'} {'DESC' if descending else ''}"
        query = f"SELECT id FROM photos WHERE {ASKED}{where} ORDER BY {order}"
        return [id for (id,) in self._db.execute(query, list(equal.values()))]

    def cells(self, *columns: str) -> list[tuple[Any, ...]]:
        """The id and these cells of each of `records`."""
        cells = ", ".join(["id", *map(_cell, columns)])
        return self._db.execute(f"SELECT {cells} FROM photos WHERE {ASKED} ORDER BY place").fetchall()

    def views(self) -> Iterator[tuple[Record, dict[str, Any]]]:
        query = f"SELECT photos.*, view FROM views CROSS JOIN photos USING (id) WHERE {ASKED} ORDER BY place"
        return ((_record(found[:-1]), json.loads(found[-1])) for found in self._db.execute(query))

    def set_view(self, record: Record, view: dict[str, Any] | None) -> None:
        self._db.execute("DELETE FROM views WHERE id = ?", [record.id])
        if view:
            self._db.execute("INSERT INTO views VALUES (?, ?)", [record.id, json.dumps(view)])


def _record(found: tuple[Any, ...]) -> Record:
    id, path, name, place, *content = found
    values = {key: value and json.loads(value) for key, value in zip(AS_JSON, content, strict=True)}
    return Record(_text(path), _text(name), place, **values, id=id)


def _bytes(name: str) -> bytes:
    return name.encode("utf-8", "surrogatepass")  # A file's name need not be valid text.


def _text(name: bytes) -> str:
    return name.decode("utf-8", "surrogatepass")


@contextmanager
def open_journal(folder: Path, shared: bool = False) -> Iterator[Journal]:
    """It keeps all other processes out, unless `shared`: then each waits only while another writes."""
    path = folder / JOURNAL
    try:
        with closing(sqlite3.connect(path, timeout=SECONDS_TO_WAIT, check_same_thread=False)) as connection:
            if not shared:
                # The lock lasts until we close or die. Held so, the log needs none of the shared memory
                # that network drives lack.
                connection.executescript(
                    "PRAGMA locking_mode=EXCLUSIVE; PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL"
                )
            _bring_up_to_date(connection, folder)
            yield Journal(connection, folder)
            if not shared:
                connection.execute("PRAGMA journal_mode=DELETE")  # Nor does sharing it in this mode.
    except sqlite3.DatabaseError as error:
        if error.sqlite_errorcode == sqlite3.SQLITE_BUSY:
            raise InputError(f"{folder}: another run is using it. Wait for that, or choose another --out.") from error
        raise InputError(
            f"{path}: {error}. If the disk is full, make room and run the same command to carry on. "
            "If the file is damaged, choose another --out."
        ) from error


def _bring_up_to_date(connection: sqlite3.Connection, folder: Path) -> None:
    def version() -> int:
        return connection.execute("PRAGMA user_version").fetchone()[0]

    if version() > FORMAT_VERSION:
        raise InputError(f"{folder}: was written by a newer cupdisc. Upgrade cupdisc.")
    if version() < FORMAT_VERSION:
        with connection:
            connection.execute("BEGIN IMMEDIATE")
            if version() < FORMAT_VERSION:  # Another process may have got there first.
                migrate(connection, folder, SCHEMA)
                connection.execute(f"PRAGMA user_version={FORMAT_VERSION}")
