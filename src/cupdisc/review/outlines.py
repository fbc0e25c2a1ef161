"""Masks as rings that a person can reshape, and back. Rings that come back untouched give the very same masks."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import cv2
import numpy as np

from cupdisc.datasets.grading import Grading, Patch
from cupdisc.errors import InputError
from cupdisc.geometry import Floats, Mask, enclosing, evenly_spaced, fill_polygon, level_pieces, polygon_area, reframe
from cupdisc.task import Task

MARGIN = 0.03  # It keeps a ring off the pixels' centres by more than rounding moves it.
MOST_BLUR = 4.0  # In pixels.
SKETCH_POINTS = 64


@dataclass(frozen=True)
class Ring:
    points: list[tuple[float, float]]  # x and y on the photo.
    hole: bool = False


@dataclass(frozen=True)
class Origin:
    """Where an outline started."""

    name: str = "nothing"  # Or "model", "fusion", or a rater.
    digest: str = ""  # Of the masks that it started as, if those were a model's.

    def is_untouched(self, grading: Grading) -> bool:
        """Whether all that was graded is still as the model drew it."""
        pairs = zip(self.digest.split(), digests(grading).split(), grading.graded, strict=False)
        return bool(self.digest) and all(then == now for then, now, graded in pairs if graded)


@dataclass(frozen=True)
class Outline:
    rings: list[list[Ring]]  # For each structure, painted in order.
    graded: list[bool]
    origin: Origin = field(default_factory=Origin)


def digests(grading: Grading) -> str:
    """A word for each structure."""
    return " ".join(Grading.drawn([(mask, grading.window)]).digest[:16] for mask in grading.masks)


def traced(grading: Grading, origin: Origin, sketch: bool = False) -> Outline:
    """A `sketch` has few points, and is only to look at."""
    corner = (grading.window[1].start, grading.window[0].start)
    rings = [
        [
            Ring(((evenly_spaced(ring, SKETCH_POINTS) if sketch else ring) + corner).round(2).tolist(), hole)
            for ring, hole in _rings(mask)
        ]
        for mask in grading.masks
    ]
    return Outline(rings, list(grading.graded), origin)


def _rings(mask: Mask) -> list[tuple[Floats, bool]]:
    """Smooth, yet with each pixel's centre on its own side. The largest come first, so that islands follow holes."""
    blur = min(0.8 + math.sqrt(np.count_nonzero(mask)) / 20, MOST_BLUR)
    pad = math.ceil(4 * blur)
    padded = np.pad(mask, pad)
    once = cv2.GaussianBlur(padded.astype(np.float32), (0, 0), blur)
    soft = 2 * once - cv2.GaussianBlur(once, (0, 0), blur) - 0.5  # A plain blur would shrink every curve.
    pieces = level_pieces(np.where(padded, np.maximum(soft, MARGIN), np.minimum(soft, -MARGIN)))
    rings = ((ring - pad, ring is not piece.outline) for piece in pieces for ring in (piece.outline, *piece.holes))
    return sorted(rings, key=lambda ring: -polygon_area(ring[0]))


def painted(outline: Outline, shape: tuple[int, int], task: Task) -> Grading:
    """On a photo of this height and width. A nested structure is cut to the one before, where that is drawn."""
    if not len(outline.rings) == len(outline.graded) == len(task.structures):
        raise InputError(f"The outline is not of {', '.join(task.structures)}. Load the page again.")
    patches: list[Patch | None] = []
    for rings, graded in zip(outline.rings, outline.graded, strict=True):
        mask, window = _filled(rings, shape)
        if task.nested and patches and (outer := patches[-1]) and outer[0].any():
            mask &= reframe(*outer, window)
        patches.append((mask, window) if graded else None)
    return Grading.drawn(patches)


def _filled(rings: Sequence[Ring], shape: tuple[int, int]) -> Patch:
    fills = [(*fill_polygon(np.array(ring.points), *shape), ring.hole) for ring in rings if len(ring.points) > 2]
    window = enclosing([own for _, own, _ in fills] or [(slice(0, 0), slice(0, 0))])
    mask = np.zeros([span.stop - span.start for span in window], bool)
    for inside, (rows, columns), hole in fills:
        top, left = rows.start - window[0].start, columns.start - window[1].start
        mask[top : top + inside.shape[0], left : left + inside.shape[1]][inside] = not hole
    return mask, window


def finished(grading: Grading, task: Task) -> Grading:
    """As the task would read it from a file. Raises InputError if it is not fit to save."""
    for name, mask in zip(task.structures[: task.required], grading.masks, strict=False):
        if not mask.any():
            raise InputError(f"No {name} is drawn. Outline it, or set the photo aside.")
    if not any(grading.graded):
        raise InputError("Nothing is graded. Outline something, or set the photo aside.")
    patches = [
        (mask, grading.window) if graded else None for mask, graded in zip(grading.masks, grading.graded, strict=True)
    ]
    return task.labelling().grading(patches, "The outline")
