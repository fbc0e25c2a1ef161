"""A data set written out as a manifest with masks."""

import os
import shutil
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from cupdisc.datasets.cases import Case
from cupdisc.datasets.checks import survey
from cupdisc.datasets.grading import Grading, whole_picture
from cupdisc.datasets.manifest import write_manifest
from cupdisc.datasets.records import Dataset, Findings, Missing, Record, Source
from cupdisc.datasets.sources import LabelImage, MaskFiles
from cupdisc.files import as_folder_name, common_folder, name_under, write_json
from cupdisc.images.masks import from_labels, to_labels, write_labels
from cupdisc.panels import own_name
from cupdisc.task import Task

TASK_FILE = "task.json"
TEMPORARY = "cupdisc-arrays-"  # The start of the name of a folder that will not last.


def photo_names(records: Sequence[Record]) -> dict[Path, str]:
    root = common_folder(os.fspath(record.photo.parent) for record in records)
    return {record.photo: name_under(root, record.photo) for record in records}


def files_read(dataset: Dataset, *others: str | Path | None) -> list[Path]:
    """Every table, folder, photo and outline of a data set, with any `others`: what no result may be written over."""
    sources = (source for record in dataset.records for source in record.sources.values())
    values = (value for source in sources for value in getattr(source, "files", vars(source).values()))
    outlines = (value for value in values if isinstance(value, Path))
    photos = (record.photo for record in dataset.records)
    return [*dataset.inputs, *map(Path, filter(None, others)), *outlines, *photos]


def pending(out: Path) -> Path:
    """Where files wait until `write_masks` has read everything, so that a fault leaves earlier results whole."""
    return out / ".pending"


def write_task(task: Task, folder: Path) -> None:
    """So that the data set in this folder needs no --structures."""
    write_json(folder / TASK_FILE, {"task": task.for_card()})


def save_grading(
    grading: Grading, shape: tuple[int, int], task: Task, folder: Path, name: str, bound_for: Path | None = None
) -> Source:
    """As `NAME.png`; or, if no label image could hold its structures, as `NAME.masks/STRUCTURE.png` for each.

    `bound_for` is the folder that the files will be moved to.
    """
    count, home = len(task.structures), bound_for or folder
    held = from_labels(to_labels(grading.masks), count, task.nested) == grading.masks
    if held[list(grading.graded)].all():
        write_labels(grading.labels(shape), folder / f"{name}.png")
        return LabelImage(home / f"{name}.png", tuple(index for index in range(count) if not grading.graded[index]))
    parts: list[Path | Missing] = []
    for structure, mask, graded in zip(task.structures, grading.on(whole_picture(shape)), grading.graded, strict=True):
        file = Path(f"{name}.masks", f"{as_folder_name(structure)}.png")
        if graded:
            write_labels(mask.astype(np.uint8), folder / file)
        parts.append(home / file if graded else "ungraded")
    return MaskFiles(tuple(parts))


def write_masks(
    records: Sequence[Record],
    out: Path,
    regrade: Callable[[Case], dict[str, Grading]],
    least_side: int | None,
    findings: Findings | None = None,
    merged: bool = False,
) -> Path:
    """Write each photo's gradings, as `regrade` gives them, and their manifest. Photos that will last stay put.

    Without `findings`, the data set's warnings are taken to have been given. Where the gradings are `merged`, nothing
    is kept of the raters.
    """
    names = photo_names(records)

    def write(case: Case) -> tuple[Path, Record]:
        sources = {}
        for rater, grading in regrade(case).items():
            name = f"masks/{as_folder_name(own_name(rater))}/{names[case.record.photo]}"
            sources[rater] = save_grading(grading, case.shape, case.task, pending(out), name, out)
        photo = case.record.photo
        if any(part.startswith(TEMPORARY) for part in photo.parts):
            (pending(out) / "photos").mkdir(parents=True, exist_ok=True)
            shutil.copy(photo, pending(out) / "photos")
            photo = out / "photos" / photo.name
        return case.record.photo, replace(case.record, photo=photo, sources=sources)

    shutil.rmtree(pending(out), ignore_errors=True)
    try:
        found = findings or Findings()
        written = dict(survey(records, found, write, least_side, overruled=not merged))
        (findings or Findings(found.errors)).settle()
        for file in filter(Path.is_file, list(pending(out).rglob("*"))):
            path = out / file.relative_to(pending(out))
            path.parent.mkdir(parents=True, exist_ok=True)
            file.replace(path)
    finally:
        shutil.rmtree(pending(out), ignore_errors=True)
    records = [written.get(record.photo, replace(record, sources={})) for record in records]
    if merged:
        records = [replace(record, ungradable=(), adjudicator="") for record in records]
    write_manifest(records, out / "manifest.csv")
    write_task(records[0].task, out)
    return out / "manifest.csv"
