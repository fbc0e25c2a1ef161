"""A run's files, told from those that a person has edited. Only our own are ever replaced or removed."""

import codecs
import os
import shutil
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from cupdisc.batch.journal import EARLIER, Journal, Record
from cupdisc.batch.orders import BY_STRUCTURE, EXPORTS, Written
from cupdisc.batch.tabulation import Row
from cupdisc.errors import InputError, raise_all
from cupdisc.files import checksum, replacing, write_text
from cupdisc.tables import appending, write_table


def is_untouched(out: Path, record: Record, written: Written) -> bool:
    path = path_of(out, record, written)
    return path.is_file() and checksum(path.read_bytes()) == written[2:]


def remove_untouched(out: Path, record: Record) -> None:
    for written in record.files:
        if is_untouched(out, record, written):
            path_of(out, record, written).unlink()


def move_files(out: Path, before: Record, after: Record) -> None:
    for written in before.files:
        source, target = path_of(out, before, written), path_of(out, after, written)
        if source.is_file() and not os.path.lexists(target):
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.move(source, target)
            _prune(source.parent)


def remove_all(out: Path, names: set[str]) -> None:
    """Whatever was written for photos of these names, edited or not, even by a run that was cut short."""
    for folder in (*EXPORTS, *(export + BY_STRUCTURE for export in EXPORTS), EARLIER):
        for path in list((out / folder).rglob("*.*")):
            parts = path.relative_to(out).with_suffix("").parts
            if path.is_file() and any("/".join(parts[start:]) in names for start in range(1, len(parts))):
                path.unlink()
                _prune(path.parent)


def _prune(folder: Path) -> None:
    with suppress(OSError):
        os.removedirs(folder)  # It stops at the first that is not empty, and the run's holds the journal.


def path_of(out: Path, record: Record, written: Written) -> Path:
    name = Path(record.file(written))
    if name.anchor or ".." in name.parts:  # A run folder may have come from anyone.
        raise InputError(f"{out}: its journal names {name}, which is outside it. Choose another --out.")
    return out / name


def check_tables(journal: Journal, names: Iterable[str]) -> None:
    """Stop if a person has edited any of these tables."""
    known, edited = journal.tables, []
    for name in names:
        path, ours = journal.folder / name, known.get(name, {})
        if not path.is_file() or checksum(content := path.read_bytes()) in ours.get("checksums", []):
            continue
        if ours.get("growing") and _only_rows_of(journal, ours["growing"], content):
            known[name] = {"checksums": [checksum(content)]}
        else:
            edited.append(
                f"{path}: has been edited, and this run would replace it. Rename or move it, then run the same "
                "command. (--overwrite would discard it, and measure every photo again.)"
            )
    raise_all(edited)
    with journal:
        journal.tables = known


def _only_rows_of(journal: Journal, columns: Sequence[str], content: bytes) -> bool:
    """Whether a table that was growing says nothing that the journal does not. Its last line may be cut short."""
    with TemporaryDirectory(dir=journal.folder) as folder:
        write_table(whole := Path(folder, "whole.csv"), columns, (record.row for record in journal.records()))
        ours = set(whole.read_bytes().removeprefix(codecs.BOM_UTF8).split(b"\n"))
    *lines, last = content.removeprefix(codecs.BOM_UTF8).split(b"\n")
    return ours.issuperset(lines) and any(line.startswith(last) for line in ours)


def write_our_table(journal: Journal, name: str, columns: Sequence[str], rows: Iterable[Row]) -> None:
    with _ours(journal, name) as temporary:
        write_table(temporary, columns, rows)


@contextmanager
def growing_table(
    journal: Journal, name: str, columns: Sequence[str], rows: Iterable[Row]
) -> Iterator[Callable[[Row], None]]:
    """Write the first `rows`, and yield a function that adds another."""
    with _ours(journal, name, list(columns)) as temporary:
        write_table(temporary, columns, rows)
    (whole,) = journal.tables[name]["checksums"]

    def add(row: Row) -> None:
        whole[:] = checksum(append(row), whole)

    with appending(journal.folder / name, columns) as append:
        yield add
    _note(journal, name, {"checksums": [whole], "growing": list(columns)})


def write_our_text(journal: Journal, name: str, text: str) -> None:
    with _ours(journal, name) as temporary:
        write_text(temporary, text)


@contextmanager
def _ours(journal: Journal, name: str, growing: list[str] | None = None) -> Iterator[Path]:
    with replacing(journal.folder / name) as temporary:
        yield temporary
        new = checksum(temporary.read_bytes())
        # Noted first, beside the old one, so that the table is known for ours whenever we are cut short.
        _note(journal, name, {"checksums": [*journal.tables.get(name, {}).get("checksums", []), new]})
    _note(journal, name, {"checksums": [new], "growing": growing})


def _note(journal: Journal, name: str, facts: dict[str, Any]) -> None:
    with journal:
        journal.tables |= {name: facts}
