"""A data set written out as polygons, for graders to correct in LabelMe or CVAT."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import cv2
import numpy as np

from cupdisc.datasets.annotations import cvat, labelme
from cupdisc.datasets.annotations.seal import sealed
from cupdisc.datasets.cases import Case
from cupdisc.datasets.checks import survey
from cupdisc.datasets.grading import Grading
from cupdisc.datasets.layouts.predicted import MODEL
from cupdisc.datasets.manifest import relative
from cupdisc.datasets.records import Findings, Record
from cupdisc.datasets.writing import photo_names
from cupdisc.files import as_folder_name
from cupdisc.geometry import Floats, Piece, evenly_spaced, level_pieces
from cupdisc.panels import own_name
from cupdisc.task import Task

CORNERS = 24  # Of a solid structure: few enough for a grader to drag.
SLACK = 0.15  # In pixels. Any other keeps every pixel, as none has its centre this near an outline.


def write_polygons(records: Sequence[Record], out: Path, tool: str) -> Path:
    """A LabelMe folder or a CVAT file for each rater."""
    names, by_rater = photo_names(records), defaultdict(list)

    def outline(case: Case) -> None:
        for rater, grading in case.everyone.items():
            by_model = own_name(rater) == MODEL or rater in case.record.untouched
            polygons = [(name, sealed(ring) if by_model else ring) for name, ring in _polygons(grading, case.task)]
            by_rater[as_folder_name(own_name(rater))].append((case.record.photo, case.shape, polygons))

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


def _polygons(grading: Grading, task: Task) -> Iterator[tuple[str, Floats]]:
    levels, crop = grading.levels
    for name, structure in zip(task.structures, levels, strict=True):
        for piece in level_pieces(structure)[: 1 if task.solid else None]:
            corners = evenly_spaced(piece.outline, CORNERS) if task.solid else _with_holes(piece)
            yield name, corners + np.array([crop.left, crop.top])


def _with_holes(piece: Piece) -> Floats:
    """The tools know no holes, so the outline goes in to each by a slit of no width, and round it the other way."""
    corners, *holes = map(_simplified, (piece.outline, *piece.holes))
    for hole in holes:
        nearest = int(np.linalg.norm(corners - hole[0], axis=1).argmin())
        start, end = corners[nearest].round(), hole[0].round()
        slit = np.array([start, [end[0], start[1]], end])  # Between the pixels, so that it cuts none.
        corners = np.concatenate([corners[: nearest + 1], slit, hole, hole[:1], slit[::-1], corners[nearest:]])
    return corners


def _simplified(ring: Floats) -> Floats:
    return cv2.approxPolyDP(ring.astype(np.float32), SLACK, closed=True)[:, 0].astype(float)
