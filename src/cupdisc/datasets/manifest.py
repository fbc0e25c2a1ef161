"""The manifest: a table with a row for each photo and rater, or with a column a rater."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from cupdisc.datasets.records import SPLITS, Choices, Findings, Record, Source
from cupdisc.datasets.sources import LabelImage, MaskPair
from cupdisc.errors import InputError
from cupdisc.files import absolute
from cupdisc.images.painted import MASK_SUFFIXES
from cupdisc.panels import own_name
from cupdisc.people import eye_named, id_named, loosely
from cupdisc.people.visits import Visits
from cupdisc.tables import Row, read_file_list, write_table
from cupdisc.tables.headings import listed

ABOUT_THE_PHOTO = ("split", "patient", "eye", "visit", "diagnosis")
OUTLINE_COLUMNS = ("mask", "disc", "cup")
SPLIT_SPELLINGS = {"training": "train", "valid": "val", "validation": "val", "dev": "val", "testing": "test"}
UNGRADABLE = ("ungradable", "ungradeable")
NOT_GRADED = ("", "ungraded", "not graded")
NO_CUP_WORDS = ("none", "no cup", "absent")
WIDE_COLUMN = re.compile(
    r"(?:(?P<before>mask|disc|cup)[ _.-]+)?(?P<rater>.+?)(?:[ _.-]+(?P<after>mask|disc|cup))?", re.I
)


def read_manifests(paths: Sequence[Path], choices: Choices, findings: Findings) -> list[Record]:
    by_photo: dict[tuple[str, Path], list[Row]] = defaultdict(list)
    for path in paths:
        for row in _long_form(path, findings):
            if not row["photo"] or (not row["rater"] and any(map(row.known, OUTLINE_COLUMNS))):
                findings.errors.append(
                    f"{row}: the {'rater' if row['photo'] else 'photo'} is empty. Fill it in, or delete the row."
                )
            else:
                by_photo[absolute(path).parent.name, row.path("photo")].append(row)
    return [_record(dataset, photo, rows, choices, findings) for (dataset, photo), rows in by_photo.items()]


def _long_form(path: Path, findings: Findings) -> Iterator[Row]:
    rows = read_file_list(path, "photo")
    if not rows:
        raise InputError(f"{path}: has no rows below its header. Add a row for each photo and rater.")
    headings = rows[0].headings
    wide = {} if headings.keys() & {"mask", "disc"} else _raters_columns(rows)
    used = ["rater", *OUTLINE_COLUMNS, *(column for columns in wide.values() for column in columns.values())]
    for row in with_details_read(rows, used, findings):
        if not wide:
            yield row.with_cells(rater=id_named(row["rater"]) if "rater" in headings else "rater")
        for rater, columns in wide.items():
            yield row.with_cells(rater=rater, **{part: row[column] for part, column in columns.items()})


def _raters_columns(rows: Sequence[Row]) -> dict[str, dict[str, str]]:
    """In a wide table: by rater, the columns of their mask, or of their disc and cup."""
    headings = rows[0].headings
    of_masks = {column for row in rows for column, cell in row.cells.items() if cell.lower().endswith(MASK_SUFFIXES)}
    raters: dict[str, dict[str, str]] = defaultdict(dict)
    for column, heading in headings.items():
        if column in of_masks and column != "photo" and (named := WIDE_COLUMN.fullmatch(heading)):
            raters[id_named(named["rater"])][(named["before"] or named["after"] or "mask").lower()] = column
    if not raters or "rater" in headings:
        raise InputError(
            f"{rows[0].table}: found no masks. "
            "Give the columns photo, rater and mask, or a column of masks for each rater."
        )
    return raters


def with_details_read(rows: Sequence[Row], used: Sequence[str], findings: Findings) -> Iterator[Row]:
    """One table's rows, with each detail in its one spelling. Any column but those and the `used` is noted."""
    headings = rows[0].headings if rows else {}
    understood = {"", "photo", *ABOUT_THE_PHOTO, *used}
    if others := [name for column, name in headings.items() if column not in understood]:
        findings.notes.append(
            f"{rows[0].table}: passed over the columns {listed(others)}. "
            "If one holds the patient or the split, name it so."
        )
    visits = Visits((row["visit"] for row in rows), headings.get("visit", ""))
    for row in rows:
        try:
            details = _details(row, visits)
        except InputError as error:
            findings.errors.append(f"{row}: {error}")
            details = dict.fromkeys(ABOUT_THE_PHOTO, "")
        yield row.with_cells(**details)


def _details(row: Row, visits: Visits) -> dict[str, str]:
    split = row.known("split").lower()
    if (split := SPLIT_SPELLINGS.get(split, split)) not in ("", *SPLITS):
        raise InputError(
            f"the split is {row['split']!r}. Write train, val or test, or rename the column {row.headings['split']}."
        )
    return {
        "split": split,
        "patient": id_named(row.known("patient")),
        "eye": eye_named(row.known("eye")),
        "visit": visits.named(row.known("visit")),
        "diagnosis": row.known("diagnosis"),
    }


def _record(dataset: str, photo: Path, rows: list[Row], choices: Choices, findings: Findings) -> Record:
    verdicts: dict[str, Source | None] = {}
    about: dict[str, str] = {}
    for row in rows:
        outline = (row.known("mask") or row.known("disc")).lower()
        if outline not in NOT_GRADED:
            source = None if outline in UNGRADABLE else _source(row, choices)
            if verdicts.setdefault(f"{dataset}/{row['rater']}", source) != source:
                findings.errors.append(
                    f"{row}: {row['rater']} has a second, different mask for {row['photo']}. Keep one."
                )
        elif row["cup"].lower().endswith(MASK_SUFFIXES):
            findings.errors.append(f"{row}: has a cup but no disc. Add the disc's mask.")
        try:
            add_details(about, row)
        except InputError as error:
            findings.errors.append(f"{row}: {error}")
    sources = {rater: source for rater, source in verdicts.items() if source}
    ungradable = tuple(rater for rater in verdicts if rater not in sources)
    return Record(photo, dataset, sources, ungradable, origin=str(rows[0]), **about)


def _source(row: Row, choices: Choices) -> Source:
    cup = row.known("cup").lower()
    cup_ungraded = cup in (*UNGRADABLE, "ungraded", "not graded")
    if row.known("mask"):
        return LabelImage(row.path("mask"), cup_graded=not cup_ungraded)
    if cup_ungraded or cup in NO_CUP_WORDS:
        return MaskPair(row.path("disc"), None, "ungraded" if cup_ungraded else "none")
    return MaskPair(row.path("disc"), None if cup in NOT_GRADED else row.path("cup"), choices.missing_cup)


def add_details(about: dict[str, str], row: Row) -> None:
    """From a row of `with_details_read`."""
    for column in ABOUT_THE_PHOTO:
        if (value := row[column]) and loosely(about.setdefault(column, value)) != loosely(value):
            raise InputError(
                f"the {column} is {value!r}, but {about[column]!r} in an earlier row of this photo. Make them agree."
            )


def write_manifest(records: Iterable[Record], path: Path) -> None:
    """For records whose outlines are in mask files."""
    folder, rows = absolute(path).parent, []
    for record in records:
        about = {"photo": relative(record.photo, folder)} | {
            column: getattr(record, column) for column in ABOUT_THE_PHOTO
        }
        outlines = {rater: _cells(source, folder) for rater, source in record.sources.items()}
        outlines |= {rater: {"mask": UNGRADABLE[0]} for rater in record.ungradable}
        rows += [about | {"rater": own_name(rater)} | cells for rater, cells in outlines.items()]
    optional = (column for column in ("disc", "cup", *ABOUT_THE_PHOTO) if any(row.get(column) for row in rows))
    write_table(path, ["photo", "rater", "mask", *optional], rows)


def _cells(source: Source, folder: Path) -> dict[str, str]:
    assert isinstance(source, LabelImage)
    return {"mask": relative(source.path, folder), "cup": "" if source.cup_graded else "ungraded"}


def relative(path: Path, folder: Path) -> str:
    path, folder = absolute(path), absolute(folder)
    if path.drive != folder.drive:
        return path.as_posix()
    name = os.path.relpath(path, folder)
    if (folder / name).resolve() != path.resolve():  # Out of a linked folder, `..` leads elsewhere.
        return relative(path, folder.resolve())
    return Path(name).as_posix()
