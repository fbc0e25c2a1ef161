"""The pictures that files, folders and tables stand for."""

import math
import os
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path, PurePath
from typing import NamedTuple

from cupdisc.errors import InputError, raise_all
from cupdisc.files import absolute, as_text, common_folder, name_under, visible_files
from cupdisc.images.painted import MASK_SUFFIXES
from cupdisc.images.storage import ARRAY_SUFFIXES, PHOTO_SUFFIXES, is_photo_file
from cupdisc.people import eye_named, id_named, look_alikes, loosely
from cupdisc.people.names import NamePattern
from cupdisc.people.visits import Visits
from cupdisc.progress import log
from cupdisc.tables import TABLE_SUFFIXES, Row, read_file_list
from cupdisc.tables.headings import listed
from cupdisc.tables.rows import Cells

DETAILS = ("patient", "eye", "visit", "mm_per_pixel")


class Entry(NamedTuple):
    path: str  # Absolute.
    shown: str  # As the user gave it.
    patient: str = ""
    eye: str = ""
    visit: str = ""
    mm_per_pixel: float | None = None
    eye_source: str = ""  # "table" or "name", where there is an eye.
    own: Mapping[str, str] = {}  # The user's other columns, such as age, by their headings.

    def about(self, ours: Collection[str]) -> dict[str, str]:
        """The cells of the photo's row that the user gave, where `ours` are the columns of its task."""
        details = {name: getattr(self, name) for name in ("patient", "eye", "eye_source", "visit") if name in ours}
        return {**self.own, "photo": self.shown, **details}


def own_columns(entries: Iterable[Entry]) -> list[str]:
    return list(dict.fromkeys(column for entry in entries for column in entry.own))


def find_pictures(
    inputs: Sequence[Path], column: str = "photo", names: str | None = None, ours: Collection[str] = DETAILS
) -> tuple[list[Entry], Path]:
    """Each picture once, and the folder that holds them all. A table lists them under `column`.

    `names` is a `NamePattern` for details that no table gives. A user's column among `ours` gains the prefix `given_`.
    """
    pattern = NamePattern(names) if names else None
    found: dict[str, Entry] = {}
    tables: dict[str, Path] = {}  # By picture: the first that named its patient.
    folders: set[str] = set()
    problems: list[str] = []
    for given in inputs:
        if given.is_dir():
            folders.add(str(absolute(given)))
        for entry in _entries(given, column, ours, problems):
            folders.add(os.path.dirname(entry.path))  # noqa: PTH120 (it is run for every photo)
            if entry.patient:
                tables.setdefault(entry.path, given)
            if (earlier := found.setdefault(entry.path, entry)) is not entry:
                if _disagree(earlier, entry):
                    problems.append(f"{given}: {entry.shown} is listed twice with different details. Make them agree.")
                found[entry.path] = _filled(earlier, entry)
    if pattern and found:
        found |= _with_names(list(found.values()), pattern, problems)
        if "eye" not in ours:
            found = {path: _with_own_eye(entry) for path, entry in found.items()}
    raise_all(problems)
    if not found:
        raise InputError(
            f"{', '.join(map(str, inputs))}: holds no {column}s. Give JPEG, PNG, TIFF, DICOM, NIfTI or .npy files."
        )
    found |= _kept_apart(found, tables)
    for warning in look_alikes(entry.patient for entry in found.values()):
        log.warning("%s", warning)
    return list(found.values()), common_folder(folders)


def _disagree(one: Entry, other: Entry) -> bool:
    pairs = ((getattr(one, detail), getattr(other, detail)) for detail in DETAILS)
    return any(ours and theirs and loosely(str(ours)) != loosely(str(theirs)) for ours, theirs in pairs)


def _filled(entry: Entry, other: Entry) -> Entry:
    filled = Entry._make(ours or theirs for ours, theirs in zip(entry, other, strict=True))
    if not (entry.own and other.own):
        return filled
    own = {column: entry.own.get(column) or other.own.get(column, "") for column in (*entry.own, *other.own)}
    return filled._replace(own=own)


def _with_names(entries: list[Entry], pattern: NamePattern, problems: list[str]) -> dict[str, Entry]:
    fits = {entry.path: details for entry in entries if (details := pattern.details(PurePath(as_text(entry.path))))}
    if not fits:
        raise InputError(f"No name fits --names, not even {entries[0].shown}. Mend the pattern.")
    if misfits := [entry.shown for entry in entries if entry.path not in fits]:
        log.warning("%d names do not fit --names, so nothing is taken from them: %s.", len(misfits), listed(misfits))
    visits, named = Visits(details.get("visit", "") for details in fits.values()), {}
    for entry in entries:
        patient, eye, visit = (fits.get(entry.path, {}).get(detail, "") for detail in DETAILS[:3])
        try:
            visit = entry.visit or visits.named(visit)
        except InputError as error:
            problems.append(f"{entry.shown}: {error}")
        if eye and entry.eye not in ("", eye):
            problems.append(f"{entry.shown}: is a {eye} eye by its name, but {entry.eye} by its table. Mend one.")
        named[entry.path] = _filled(entry, Entry("", "", id_named(patient), eye, visit, eye_source=eye and "name"))
    return named


def _with_own_eye(entry: Entry) -> Entry:
    return entry._replace(eye="", own={"eye": entry.eye, **entry.own}) if entry.eye else entry


def _kept_apart(entries: Mapping[str, Entry], tables: Mapping[str, Path]) -> dict[str, Entry]:
    """Each table numbers its own patients, so an id that several use gains its table's name."""
    users = defaultdict(set)
    for path, table in tables.items():
        users[entries[path].patient].add(table)
    if not (shared := [patient for patient in users if len(users[patient]) > 1]):
        return {}
    root = common_folder(str(absolute(table).parent) for table in set(tables.values()))
    log.warning(
        "Several tables have the patients %s, who are kept apart by their table's name. "
        "If they are the same people, join the tables.",
        listed(shared),
    )
    return {
        path: entries[path]._replace(patient=f"{name_under(root, absolute(table))}: {entries[path].patient}")
        for path, table in tables.items()
        if len(users[entries[path].patient]) > 1
    }


def _entries(given: Path, column: str, ours: Collection[str], problems: list[str]) -> Iterator[Entry]:
    if given.is_dir():
        yield from _walk(given, column)
    elif given.suffix.lower() in TABLE_SUFFIXES:
        if rows := read_file_list(given, column):
            yield from _of_table(rows, column, ours, problems)
    elif given.exists() or given.suffix.lower() in PHOTO_SUFFIXES:
        yield Entry(str(absolute(given)), given.as_posix())
    else:
        problems.append(f"{given}: there is no such file or folder. Check the path and its drive.")


def _walk(folder: Path, column: str) -> Iterator[Entry]:
    skipped: Counter[str] = Counter()
    suffixes = (*ARRAY_SUFFIXES, *MASK_SUFFIXES) if column == "mask" else ARRAY_SUFFIXES
    for path in visible_files(folder):
        if is_photo_file(path) or path.name.lower().endswith(suffixes):
            yield Entry(str(absolute(path)), path.as_posix())
        else:
            skipped[path.suffix.lower() or "no extension"] += 1
    if skipped:
        kinds = ", ".join(kind for kind, _ in skipped.most_common(5))
        log.info("%s: passed over %d files that are not photos (%s).", folder, skipped.total(), kinds)


def _of_table(rows: list[Row], column: str, ours: Collection[str], problems: list[str]) -> Iterator[Entry]:
    visits = Visits((row["visit"] for row in rows), rows[0].headings.get("visit", ""))
    own, details = _own_places(rows[0], column, ours), _details(ours)
    for row in rows:
        try:
            yield _listed(row, column, visits, own, details)
        except InputError as error:
            problems.append(f"{row}: {error}")


def _details(ours: Collection[str]) -> list[str]:
    """To a task without eyes, a column of sides is the user's own."""
    return [detail for detail in DETAILS if detail != "eye" or detail in ours]


def _own_places(row: Row, column: str, ours: Collection[str]) -> dict[str, int]:
    assert isinstance(row.cells, Cells)
    places = {}
    for name, heading in row.headings.items():
        if name not in ("", column, *_details(ours)):
            while heading.lower() in ours or heading in places:
                heading = f"given_{heading}"
            places[heading] = row.cells.places[name]
    if places:
        log.info("%s: these columns are only carried through: %s.", row.table, listed(list(places)))
    return places


def _listed(row: Row, column: str, visits: Visits, own: dict[str, int], wanted: list[str]) -> Entry:
    assert isinstance(row.cells, Cells)
    if not row[column]:
        raise InputError(f"The {column} is empty. Fill it in, or delete the row.")
    patient, eye, visit, scale = (row.known(detail) if detail in wanted else "" for detail in DETAILS)
    eye = eye_named(eye)
    details = id_named(patient), eye, visits.named(visit), _scale(scale)
    return Entry(str(row.path(column)), row[column], *details, eye and "table", replace(row.cells, places=own))


def _scale(text: str) -> float | None:
    if not text:
        return None
    with suppress(ValueError):
        if 0 < (scale := float(text.replace(",", ".").removesuffix("mm"))) < math.inf:
            return scale
    raise InputError(f"mm_per_pixel is {text!r}. Give millimetres, such as 0.0065, or leave it empty.")
