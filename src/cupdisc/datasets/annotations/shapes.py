"""What a grader drew on one photo, whichever tool it was drawn in."""

import json
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from cupdisc.datasets.annotations.seal import is_sealed
from cupdisc.datasets.grading import Patch
from cupdisc.errors import InputError
from cupdisc.files import MAX_UNPACKED_BYTES
from cupdisc.geometry import Floats, fill_polygon

# Called with the photo's height and width once that size is known to be right.
type Paint = Callable[[int, int], Patch]


UNNAMED = ""


@dataclass
class Shape:
    label: str
    paint: Paint | None  # None for a kind of shape that encloses no outline.

    def __post_init__(self) -> None:
        self.label = UNNAMED if self.label is None else str(self.label)  # JSON may hold anything.

    @property
    def untouched(self) -> bool:
        """Whether it is a model's polygon, just as `convert` wrote it."""
        with suppress(ValueError, TypeError):
            return isinstance(self.paint, Polygon) and is_sealed(self.paint.corners)
        return False


@dataclass
class Annotated:
    file: Path  # The export.
    photo: str  # As the tool named it.
    shapes: Sequence[Shape]
    size: tuple[int, int] | None = None  # Height and width, where the tool says.
    rater: str = ""  # Where the tool says.
    tags: Sequence[str] = ()  # What was said of the whole photo: tags, flags and choices.
    other_name: str = ""  # What else the photo may be called, where the tool's own name for it can mislead.
    if_both: str = ""  # The fix, should the two names be those of two photos.
    beside: bool = False  # The names are paths from the export's own folder.
    as_stored: bool = False  # The tool does not turn a photo as its EXIF tag says.

    def __post_init__(self) -> None:
        self.photo = str(self.photo or "")
        self.size = (int(self.size[0]), int(self.size[1])) if self.size and all(self.size) else None


@dataclass(frozen=True, eq=False)
class Polygon:
    points: Floats | Sequence[Any]

    @property
    def corners(self) -> Floats:
        """Not checked before: a shape that is none of the structures may be anything."""
        corners = np.array(self.points, float).reshape(-1, 2)
        if len(corners) < 3 or not np.isfinite(corners).all():
            raise ValueError("a polygon needs three corners")
        return corners

    def __call__(self, height: int, width: int) -> Patch:
        return fill_polygon(self.corners, height, width)


def box_at(top: int, left: int, rows: int, columns: int, height: int, width: int) -> tuple[slice, slice]:
    """The window of a brush mask, which must lie on the photo, give or take a pixel."""
    if min(top, left) < 0 or top + rows > height + 1 or left + columns > width + 1:
        raise ValueError("a brush mask reaches outside the photo")
    return slice(top, top + rows), slice(left, left + columns)


def read_export(path: Path) -> bytes:
    if path.stat().st_size > MAX_UNPACKED_BYTES:
        raise InputError(f"{path}: larger than the limit of {MAX_UNPACKED_BYTES // 10**6} MB. Export it in parts.")
    return path.read_bytes()


def read_json(path: Path) -> Any:
    return json.loads(read_export(path))
