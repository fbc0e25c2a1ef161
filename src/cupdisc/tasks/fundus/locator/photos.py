"""The photos that the locator learns from."""

import math
from dataclasses import dataclass
from pathlib import Path

from cupdisc.errors import InputError
from cupdisc.geometry import Crop
from cupdisc.people import eye_named
from cupdisc.tables import TABLE_SUFFIXES, Row, read_file_list
from cupdisc.training.recipe import Ungraded, UngradedPhoto


@dataclass(frozen=True)
class TrainingPhoto:
    """A photo and what is known of it, in its own pixels. An ungraded one has no `disc`."""

    path: Path
    dataset: str
    disc: Crop | None = None
    eye: str = ""
    fovea: tuple[float, float] | None = None


def with_labels(ungraded: Ungraded) -> list[TrainingPhoto]:
    """With the `eye`, `fovea_x` and `fovea_y` that their tables give. Nothing else is read, least of all diagnoses."""
    tables = (source for source in ungraded.sources if source.suffix.lower() in TABLE_SUFFIXES)
    rows = {row.path("photo"): row for table in tables for row in read_file_list(table, "photo")}
    return [_labelled(photo, rows.get(photo.path)) for photo in ungraded.photos]


def _labelled(photo: UngradedPhoto, row: Row | None) -> TrainingPhoto:
    if row is None:
        return TrainingPhoto(photo.path, photo.dataset)
    return TrainingPhoto(photo.path, photo.dataset, eye=eye_named(row.known("eye")), fovea=_fovea(row))


def _fovea(row: Row) -> tuple[float, float] | None:
    cells = row.known("fovea_x"), row.known("fovea_y")
    try:
        x, y = (float(cell.replace(",", ".")) for cell in cells)
    except ValueError:
        x = y = math.nan
    if any(cells) and not math.isfinite(x + y):
        raise InputError(f"{row}: the fovea is at {cells}. Give fovea_x and fovea_y in pixels, or leave both empty.")
    return (x, y) if x > 0 and y > 0 else None  # Some data sets put a fovea that cannot be seen at 0, 0.
