"""The manifest: a table with a row for each photo and rater, or with a column a rater."""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from cupdisc.datasets.columns import ABOUT_THE_GRADING, ABSENT, LABELS, column_for, outline_columns
from cupdisc.datasets.records import SPLITS, Choices, Findings, Missing, Record, Source
from cupdisc.datasets.sources import LabelImage, MaskFiles
from cupdisc.errors import InputError
from cupdisc.files import absolute
from cupdisc.panels import own_name
from cupdisc.people import eye_named, id_named, loosely
from cupdisc.people.visits import Visits
from cupdisc.tables import Row, read_file_list, write_table
from cupdisc.tables.headings import listed
from cupdisc.task import Task

ABOUT_THE_PHOTO = ("split", "patient", "eye", "visit", "diagnosis")
SPLIT_SPELLINGS = {"training": "train", "valid": "val", "validation": "val", "dev": "val", "testing": "test"}
UNGRADABLE = ("ungradable", "ungradeable")
UNGRADED = ("ungraded", "not graded")
YES, NO = ("yes", "y", "true", "x", "1", "1.0"), ("no", "n", "false", "0", "0.0")


def read_manifests(paths: Sequence[Path], choices: Choices, findings: Findings, task: Task) -> list[Record]:
    by_photo: dict[tuple[str, Path], list[Row]] = defaultdict(list)
    for path in paths:
        for row in _long_form(path, findings, task):
            outlined = any(row.known(_key(index)) for index in range(LABELS, len(task.structures)))
            if not row["photo"] or (not row["rater"] and outlined):
                findings.errors.append(
                    f"{row}: the {'rater' if row['photo'] else 'photo'} is empty. Fill it in, or delete the row."
                )
            else:
                by_photo[absolute(path).parent.name, row.path("photo")].append(row)
    return [_record(dataset, photo, rows, choices, findings, task) for (dataset, photo), rows in by_photo.items()]


def _key(structure: int) -> str:
    """Where a row of the long form has an outline. No heading becomes a name with a space."""
    return f"outline {structure}"


def _long_form(path: Path, findings: Findings, task: Task) -> Iterator[Row]:
    rows = read_file_list(path, "photo")
    if not rows:
        raise InputError(f"{path}: has no rows below its header. Add a row for each photo and rater.")
    raters = outline_columns(rows, task)
    used = [column for columns in raters.values() for column in columns.values()]
    outlines = {row.number: row for row in rows}
    if taken := {column: "" for column in used if column in (*ABOUT_THE_PHOTO, *ABOUT_THE_GRADING)}:
        rows = [row.with_cells(**taken) for row in rows]  # A structure may be called `eye`.
    for row in with_details_read(rows, ["rater", *ABOUT_THE_GRADING, *used], findings):
        named = id_named(row["rater"]) if "rater" in row.headings else "rater"
        for rater, columns in raters.items():
            cells = {_key(index): outlines[row.number][column] for index, column in columns.items()}
            yield row.with_cells(rater=rater or named, **cells)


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


def _record(dataset: str, photo: Path, rows: list[Row], choices: Choices, findings: Findings, task: Task) -> Record:
    verdicts: dict[str, Source | None] = {}
    about: dict[str, Any] = {}
    graded: dict[str, Row] = {}
    for row in rows:
        rater = f"{dataset}/{row['rater']}"
        try:
            add_details(about, row)
        except InputError as error:
            findings.errors.append(f"{row}: {error}")
        try:
            if row.known("untouched").lower() not in ("", *YES, *NO):
                raise InputError(f"untouched is {row['untouched']!r}. Write yes or no.")
            for source in _verdict(row, choices, task):
                if verdicts.setdefault(rater, source) != source:
                    raise InputError(f"{row['rater']} has a second, different mask for {row['photo']}. Keep one.")
                graded |= {rater: row} if source else {}
        except InputError as error:
            findings.errors.append(f"{row}: {error}")
    record = Record(
        photo,
        dataset,
        {rater: source for rater, source in verdicts.items() if source},
        tuple(rater for rater, source in verdicts.items() if not source),
        origin=str(rows[0]),
        started_from={rater: row["started_from"] for rater, row in graded.items() if row.known("started_from")},
        untouched=tuple(rater for rater, row in graded.items() if row["untouched"].lower() in YES),
        task=task,
        **about,
    )
    try:
        return replace(record, adjudicator=_adjudicator(rows, list(verdicts)))
    except InputError as error:
        findings.errors.append(f"{rows[0]}: {error}")
        return record


def _verdict(row: Row, choices: Choices, task: Task) -> Iterator[Source | None]:
    """Its outlines; None if it is ungradable; and nothing at all if it was not graded."""
    names, labels = task.structures, row.known(_key(LABELS)).lower()
    cells = [row.known(_key(index)).lower() for index in range(len(names))]
    needed = [labels] if labels else cells[: task.required or None]
    parts: list[Path | Missing | None] = [
        "ungraded"
        if cell in (*UNGRADED, *UNGRADABLE)
        else "none"
        if cell in (*ABSENT, f"no {name.lower()}")
        else row.path(_key(index))
        if cell
        else choices.missing
        for index, (name, cell) in enumerate(zip(names, cells, strict=True))
    ]
    if set(needed) <= {"", *UNGRADED, *UNGRADABLE}:
        if set(needed) & set(UNGRADABLE):
            yield None
        elif drawn := [name for name, part in zip(names, parts, strict=True) if isinstance(part, Path)]:
            raise InputError(f"has a {drawn[0]} but no {names[0]}. Add the {names[0]}'s mask.")
    elif labels in ABSENT or (len(names) == 1 and labels == f"no {names[0].lower()}"):
        yield MaskFiles(tuple("none" for _ in names))
    elif labels and (task.nested or not all(isinstance(part, Path) for part in parts)):  # It cannot show overlaps.
        ungraded = (index for index, cell in enumerate(cells) if cell in (*UNGRADED, *UNGRADABLE))
        yield LabelImage(row.path(_key(LABELS)), tuple(ungraded))
    else:
        yield MaskFiles(tuple(parts))


def _adjudicator(rows: Sequence[Row], raters: Sequence[str]) -> str:
    """A cell names the rater, or says yes in the rater's own row."""
    known = {loosely(own_name(rater)): rater for rater in raters}
    cells = [(row.known("adjudicator"), row["rater"]) for row in rows if row.known("adjudicator")]
    flags = any(cell.lower() in NO and loosely(cell) not in known for cell, _ in cells)
    if not flags and len(cells) == 1 and cells[0][0] == "1" != cells[0][1] and "1" in known:
        raise InputError("the adjudicator is 1, which could mean yes or the rater 1. Write yes in their own row.")
    named = {
        loosely(own if cell.lower() in YES and (flags or loosely(cell) not in known) else id_named(cell)): cell
        for cell, own in cells
        if not (flags and cell.lower() in NO)
    }
    if len(named) > 1:
        raise InputError(f"{rows[0]['photo']} has {len(named)} adjudicators. Name the one whose outline stands.")
    for name, cell in named.items():
        if name not in known:
            raise InputError(
                f"the adjudicator ({cell}) has no outline of {rows[0]['photo']}. Add it, or clear the cell."
            )
        return known[name]
    return ""


def add_details(about: dict[str, str], row: Row) -> None:
    """From a row of `with_details_read`."""
    for column in ABOUT_THE_PHOTO:
        if (value := row[column]) and loosely(about.setdefault(column, value)) != loosely(value):
            raise InputError(
                f"the {column} is {value!r}, but {about[column]!r} in an earlier row of this photo. Make them agree."
            )


def write_manifest(records: Sequence[Record], path: Path) -> None:
    """For records whose outlines are in mask files."""
    rows = [row for record in records for row in manifest_rows(record, absolute(path).parent)]
    optional = manifest_columns(records[0].task)[3:] if records else []
    write_table(
        path, ["photo", "rater", "mask", *(name for name in optional if any(row.get(name) for row in rows))], rows
    )


def manifest_columns(task: Task) -> list[str]:
    return ["photo", "rater", "mask", *map(column_for, task.structures), *ABOUT_THE_PHOTO, *ABOUT_THE_GRADING]


def manifest_rows(record: Record, folder: Path) -> list[dict[str, str]]:
    """For a manifest in this folder."""
    about = {"photo": relative(record.photo, folder), "adjudicator": own_name(record.adjudicator)}
    about |= {column: getattr(record, column) for column in ABOUT_THE_PHOTO}
    structures = list(map(column_for, record.task.structures))
    outlines = {rater: _cells(source, structures, folder) for rater, source in record.sources.items()}
    outlines |= {rater: {"mask": UNGRADABLE[0]} for rater in record.ungradable}
    return [
        {**about, "rater": own_name(rater), **cells}
        | {"started_from": record.started_from.get(rater, ""), "untouched": "yes" if rater in record.untouched else ""}
        for rater, cells in outlines.items()
    ]


def _cells(source: Source, structures: Sequence[str], folder: Path) -> dict[str, str]:
    if isinstance(source, LabelImage):
        return {"mask": relative(source.path, folder)} | {structures[index]: UNGRADED[0] for index in source.ungraded}
    assert isinstance(source, MaskFiles)
    cells = (relative(part, folder) if isinstance(part, Path) else part or "" for part in source.parts)
    return dict(zip(structures, cells, strict=True))


def relative(path: Path, folder: Path) -> str:
    path, folder = absolute(path), absolute(folder)
    if path.drive != folder.drive:
        return path.as_posix()
    name = os.path.relpath(path, folder)
    if (folder / name).resolve() != path.resolve():  # Out of a linked folder, `..` leads elsewhere.
        return relative(path, folder.resolve())
    return Path(name).as_posix()
