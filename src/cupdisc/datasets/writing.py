"""A data set written out: as a manifest with masks, or as polygons for graders to correct."""

import os
import shutil
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from cupdisc.datasets.annotations import cvat, labelme
from cupdisc.datasets.cases import Case
from cupdisc.datasets.checks import survey
from cupdisc.datasets.grading import Grading
from cupdisc.datasets.manifest import relative, write_manifest
from cupdisc.datasets.records import Dataset, Findings, Record, Source
from cupdisc.datasets.sources import LabelImage
from cupdisc.files import as_folder_name, common_folder, name_under
from cupdisc.geometry import Floats
from cupdisc.images.masks import write_labels
from cupdisc.panels import own_name

CORNERS = 24  # Few enough for a grader to drag.


def photo_names(records: Sequence[Record]) -> dict[Path, str]:
    root = common_folder(os.fspath(record.photo.parent) for record in records)
    return {record.photo: name_under(root, record.photo) for record in records}


def files_read(dataset: Dataset, *others: str | Path | None) -> list[Path]:
    """Every table, folder, photo and outline of a data set, with any `others`: what no result may be written over."""
    sources = (source for record in dataset.records for source in record.sources.values())
    outlines = (value for source in sources for value in vars(source).values() if isinstance(value, Path))
    photos = (record.photo for record in dataset.records)
    return [*dataset.inputs, *map(Path, filter(None, others)), *outlines, *photos]


def pending(out: Path) -> Path:
    """Where files wait until `write_masks` has read everything, so that a fault leaves earlier results whole."""
    return out / ".pending"


def write_masks(
    records: Sequence[Record],
    out: Path,
    regrade: Callable[[Case], dict[str, Grading]],
    least_side: int | None,
    findings: Findings | None = None,
) -> Path:
    """Write each photo's gradings, as `regrade` gives them, and their manifest. The photos stay where they are.

    Without `findings`, the data set's warnings are taken to have been given.
    """
    names = photo_names(records)

    def write(case: Case) -> Record:
        sources: dict[str, Source] = {}
        for rater, grading in regrade(case).items():
            name = Path("masks", as_folder_name(own_name(rater)), f"{names[case.record.photo]}.png")
            write_labels(grading.labels(case.shape), pending(out) / name)
            sources[rater] = LabelImage(out / name, grading.cup_graded)
        return replace(case.record, sources=sources)

    shutil.rmtree(pending(out), ignore_errors=True)
    try:
        found = findings or Findings()
        written = {record.photo: record for record in survey(records, found, write, least_side)}
        (findings or Findings(found.errors)).settle()
        for file in filter(Path.is_file, list(pending(out).rglob("*"))):
            path = out / file.relative_to(pending(out))
            path.parent.mkdir(parents=True, exist_ok=True)
            file.replace(path)
    finally:
        shutil.rmtree(pending(out), ignore_errors=True)
    write_manifest([written.get(record.photo, replace(record, sources={})) for record in records], out / "manifest.csv")
    return out / "manifest.csv"


def _polygons(grading: Grading) -> dict[str, Floats]:
    outlines = grading.contours
    return {name: points[:: len(points) // CORNERS].astype(float) for name, points in outlines.items() if len(points)}


def write_polygons(records: Sequence[Record], out: Path, tool: str) -> Path:
    """A LabelMe folder or a CVAT file for each rater."""
    names, by_rater = photo_names(records), defaultdict(list)

    def outline(case: Case) -> None:
        for rater, grading in case.gradings.items():
            by_rater[as_folder_name(own_name(rater))].append((case.record.photo, case.shape, _polygons(grading)))

    survey(records, Findings(), outline, least_side=1)
    for rater, photos in by_rater.items():
        photos.sort(key=lambda photo: photo[0])
        if tool == "cvat":
            cvat.write(out / f"{rater}.xml", ((names[photo], size, polygons) for photo, size, polygons in photos))
            continue
        taken = set()
        for photo, size, polygons in photos:
            # LabelMe looks for the photo's stem; a second photo of that stem keeps its extension.
            plain = (out / rater / names[photo]).with_suffix(".json")
            path = plain.with_name(f"{photo.name}.json") if plain in taken else plain
            taken.add(path)
            labelme.write(path, relative(photo, path.parent), size, polygons)
    return out
