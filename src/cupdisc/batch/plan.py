"""Bringing a run's journal and folder into line with what this command was given."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from cupdisc.batch.edits import is_untouched, move_files, remove_all
from cupdisc.batch.inputs import Entry
from cupdisc.batch.journal import Journal, Record
from cupdisc.batch.orders import Options
from cupdisc.errors import InputError
from cupdisc.files import as_text, checksum, folded, name_under, relocated
from cupdisc.task import Task

MUST_MATCH = {"model_identity": "model", "panel": "panel", "exports": "exports"}


def check_options(journal: Journal, options: Options) -> None:
    earlier = journal.options
    ours: Mapping[str, object] = options
    if earlier and (differs := [name for key, name in MUST_MATCH.items() if earlier[key] != ours[key]]):
        raise InputError(
            f"{journal.folder}: holds a run with a different {' and '.join(differs)}. "
            f"Choose another --out, or add --overwrite."
        )


def plan(journal: Journal, task: Task, entries: Sequence[Entry], options: Options, overwrite: bool) -> list[int]:
    """Give each entry its record, and its files the names that a fresh run would. Returns the ids that are due."""
    out, root = journal.folder, Path(options["root"])
    columns = task.tabulation().columns
    names = [name_under(root, entry.path) for entry in entries]
    ids = _recognise(journal, entries, names)
    if overwrite:
        remove_all(out, {*names, *(name for _, _, name, _ in journal.index())})
        with journal:
            journal.clear()
    _set_aside(journal, {id: name for id, name in zip(ids, names, strict=True) if id})
    due = []
    with journal:
        for place, (entry, name, id) in enumerate(zip(entries, names, ids, strict=True)):
            about, told = entry.about(columns) | {"photo": as_text(entry.shown)}, [entry.eye, entry.mm_per_pixel]
            before = journal.record(id) if id else Record(entry.path, name, None, about, told)
            record = replace(before, path=entry.path, name=name, place=place, about=about)
            if before.place is None:
                move_files(out, before, record)
            done = _bring_up_to_date(out, task, record, told)
            if record != before:
                journal.save(record)
            if not done and record.id:
                due.append(record.id)
        journal.options = dict(options)
    return due


def _recognise(journal: Journal, entries: Sequence[Entry], names: Sequence[str]) -> list[int | None]:
    """Each entry's id: by its path, by where that has moved with the run's folder, or by its name and content."""
    index, then = journal.index(), journal.options.get("out")
    ids: list[int | None] = [None] * len(entries)
    paths = [entry.path for entry in entries]

    def claim(keys: Iterable[str], known: Mapping[str, int], fits: Callable[[Path, int], bool] | None = None) -> None:
        taken = set(ids)
        for place, key in enumerate(keys):
            id = None if ids[place] else known.get(key)
            if id and id not in taken and (fits is None or fits(Path(paths[place]), id)):
                ids[place] = id
                taken.add(id)

    known = {path: id for id, path, _, _ in index}
    claim(paths, known)
    if then and then != str(journal.folder):
        known = {str(relocated(path, then, journal.folder)): id for path, id in known.items()}
        claim(paths, known)
    if index and None in ids:
        # With its drive gone, a photo's path is spelt as it was typed.
        claim(map(folded, paths), {folded(path): id for path, id in known.items()}, lambda path, _: not path.exists())
        claim(names, {name: id for id, _, name, _ in index}, lambda path, id: holds_the_photo(path, journal.record(id)))
    return ids


def _set_aside(journal: Journal, names: Mapping[int, str]) -> None:
    """Move the files of photos that lose their place, or their name, to where no other's can be."""
    moved = journal.options.get("out") != str(journal.folder)
    with journal:
        for id, path, name, place in journal.index():
            if names.get(id) != name and (place is not None or moved):
                before = journal.record(id)
                record = replace(before, place=None, path=path if id in names else str(journal.locate(path)))
                move_files(journal.folder, before, record)
                journal.save(record)


def _bring_up_to_date(out: Path, task: Task, record: Record, told: list[Any]) -> bool:
    """False if that takes reading the photo. A finished one that cannot be reached just now keeps its row."""
    same, record.told = record.told == told, told
    if record.stamp is None:
        return False
    size, crc, time = record.stamp
    try:
        facts = Path(record.path).stat()
    except OSError:
        facts = None
    if not same:
        record.reading = None if facts else _restated(out, task, record, *told)
    if facts and (size, time) != (facts.st_size, facts.st_mtime_ns):
        record.stamp = [size, crc, facts.st_mtime_ns]
        record.reading = record.reading if holds_the_photo(Path(record.path), record) else None
    if record.reading is None:
        record.stamp = None
        return False
    return not facts or (crc is not None and all(is_untouched(out, record, written) for written in record.files))


def _restated(out: Path, task: Task, record: Record, eye: str, mm_per_pixel: float | None) -> dict[str, Any] | None:
    from cupdisc.batch.stored import stored_mask  # It loads the readers of masks, which are seldom needed.

    reading, basis = record.reading, record.basis
    if reading and basis:
        return task.tabulation().restated(reading, basis, eye, mm_per_pixel, lambda: stored_mask(out, record, task))
    return reading | {"eye": eye} if reading and "eye" in reading else reading  # It was refused.


def holds_the_photo(path: Path, record: Record) -> bool:
    """Whether this file is the one that was read, whatever its date. Format 1 kept only sizes."""
    size, crc, _ = record.stamp or [None] * 3
    try:
        return path.stat().st_size == size and crc in (None, checksum(path.read_bytes())[1])
    except OSError:
        return False
