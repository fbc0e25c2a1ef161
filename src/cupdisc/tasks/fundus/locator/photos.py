"""The photos that the locator learns from."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from cupdisc.batch.inputs import find_pictures
from cupdisc.errors import InputError
from cupdisc.geometry import Crop
from cupdisc.images.fingerprint import Seen, fingerprint
from cupdisc.parallel import in_parallel
from cupdisc.people import eye_named
from cupdisc.tables import TABLE_SUFFIXES, Row, read_file_list


@dataclass(frozen=True)
class TrainingPhoto:
    """A photo and what is known of it, in its own pixels. An ungraded one has no `disc`."""

    path: Path
    dataset: str
    disc: Crop | None = None
    eye: str = ""
    fovea: tuple[float, float] | None = None


def read_ungraded(sources: Sequence[Path]) -> tuple[list[TrainingPhoto], list[Path]]:
    """The photos to train on in folders and tables, and those that a table's `split` holds out.

    A table has the column `photo`, and may have `split`, `eye`, `fovea_x` and `fovea_y`. Nothing else of it is read.
    """
    photos, held_out = [], []
    for source in sources:
        if source.suffix.lower() not in TABLE_SUFFIXES:
            entries, folder = find_pictures([source])
            photos += [TrainingPhoto(Path(entry.path), folder.name) for entry in entries]
            continue
        for row in read_file_list(source, "photo"):
            if row.known("split").lower() in ("", "train"):
                photos.append(_listed(row, source.absolute().parent.name))
            else:
                held_out.append(row.path("photo"))
    return photos, held_out


def _listed(row: Row, dataset: str) -> TrainingPhoto:
    try:
        return TrainingPhoto(row.path("photo"), dataset, eye=eye_named(row.known("eye")), fovea=_fovea(row))
    except InputError as error:
        raise InputError(f"{row}: {error}") from error


def _fovea(row: Row) -> tuple[float, float] | None:
    cells = row.known("fovea_x"), row.known("fovea_y")
    try:
        x, y = (float(cell.replace(",", ".")) for cell in cells)
    except ValueError:
        x = y = math.nan
    if any(cells) and not math.isfinite(x + y):
        raise InputError(f"The fovea is at {cells}. Give fovea_x and fovea_y in pixels, or leave both empty.")
    return (x, y) if x > 0 and y > 0 else None  # Some data sets put a fovea that cannot be seen at 0, 0.


def without_copies(photos: Sequence[TrainingPhoto], held_out: Iterable[Path]) -> list[TrainingPhoto]:
    """Public data sets share photos under other names and sizes, and a held-out one must not be trained on."""
    seen = Seen(in_parallel(fingerprint, held_out))
    fingerprints = in_parallel(fingerprint, [photo.path for photo in photos])
    return [photo for photo, own in zip(photos, fingerprints, strict=True) if own not in seen]
