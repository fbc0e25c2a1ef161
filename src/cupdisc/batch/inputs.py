"""The pictures that files, folders and tables stand for."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from cupdisc.errors import InputError, raise_all
from cupdisc.files import absolute, common_folder, visible_files
from cupdisc.images.photo import PHOTO_SUFFIXES, is_photo_file
from cupdisc.measure.measurements import eye_named
from cupdisc.progress import log
from cupdisc.tables import TABLE_SUFFIXES, Row, read_file_list


class Entry(NamedTuple):
    path: str  # Absolute.
    shown: str  # As the user gave it.
    patient: str = ""
    eye: str = ""
    visit: str = ""
    mm_per_pixel: float | None = None


def find_pictures(inputs: Sequence[Path], column: str = "photo") -> tuple[list[Entry], Path]:
    """Each picture once, and the folder that holds them all. A table lists them under `column`."""
    found: dict[str, Entry] = {}
    folders: set[str] = set()
    problems: list[str] = []
    for given in inputs:
        if given.is_dir():
            folders.add(str(absolute(given)))
        for entry in _entries(given, column, problems):
            folders.add(os.path.dirname(entry.path))  # noqa: PTH120 (it is run for every photo)
            earlier = found.setdefault(entry.path, entry)
            if any(ours and theirs and ours != theirs for ours, theirs in zip(entry[2:], earlier[2:], strict=True)):
                problems.append(f"{given}: {entry.shown} is listed twice with different details. Make them agree.")
            elif earlier is not entry:
                found[entry.path] = Entry._make(old or new for old, new in zip(earlier, entry, strict=True))
    raise_all(problems)
    if not found:
        raise InputError(f"{', '.join(map(str, inputs))}: holds no {column}s. Give JPEG, PNG, TIFF or DICOM files.")
    return list(found.values()), common_folder(folders)


def _entries(given: Path, column: str, problems: list[str]) -> Iterator[Entry]:
    if given.is_dir():
        yield from _walk(given)
    elif given.suffix.lower() in TABLE_SUFFIXES:
        for row in read_file_list(given, column):
            try:
                yield _listed(row, column)
            except InputError as error:
                problems.append(f"{row}: {error}")
    elif given.exists() or given.suffix.lower() in PHOTO_SUFFIXES:
        yield Entry(str(absolute(given)), given.as_posix())
    else:
        problems.append(f"{given}: there is no such file or folder. Check the path and its drive.")


def _walk(folder: Path) -> Iterator[Entry]:
    skipped: Counter[str] = Counter()
    for path in visible_files(folder):
        if is_photo_file(path):
            yield Entry(str(absolute(path)), path.as_posix())
        else:
            skipped[path.suffix.lower() or "no extension"] += 1
    if skipped:
        kinds = ", ".join(kind for kind, _ in skipped.most_common(5))
        log.info("%s: passed over %d files that are not photos (%s).", folder, skipped.total(), kinds)


def _listed(row: Row, column: str) -> Entry:
    if not row[column]:
        raise InputError(f"The {column} is empty. Fill it in, or delete the row.")
    patient, eye, visit, scale = map(row.known, ("patient", "eye", "visit", "mm_per_pixel"))
    return Entry(str(row.path(column)), row[column], patient, eye_named(eye), visit, _scale(scale))


def _scale(text: str) -> float | None:
    try:
        scale = float(text.replace(",", ".")) if text else None
    except ValueError:
        scale = 0
    if scale is not None and not 0 < scale < 0.2:
        raise InputError(f"mm_per_pixel is {text!r}. Give millimetres, such as 0.0065, or leave it empty.")
    return scale
