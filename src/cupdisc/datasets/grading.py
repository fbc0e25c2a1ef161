"""One rater's outlines of one photo, in memory."""

import hashlib
import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cupdisc.geometry import (
    Crop,
    Floats,
    Mask,
    Pixels,
    Window,
    bounding_square,
    enclosing,
    reframe,
    rings,
    signed_distance,
    signed_distances,
    window_of,
)
from cupdisc.images.masks import to_labels
from cupdisc.task import Task

type Patch = tuple[Mask, Window]  # A mask that fills only this window of its photo.
ABSENT: Patch = (np.zeros((0, 0), bool), (slice(0, 0), slice(0, 0)))


def whole_picture(shape: Sequence[int]) -> Window:
    return slice(0, shape[-2]), slice(0, shape[-1])


def stacked(patches: Sequence[Patch | None]) -> tuple[Mask, Window]:
    """(S, rows, columns) masks, on one window that holds all that is drawn."""
    window = enclosing([patch[1] for patch in patches if patch and patch[0].any()] or [whole_picture((1, 1))])
    return np.stack([reframe(*(patch or ABSENT), window) for patch in patches]), window


@dataclass(frozen=True, eq=False)
class Grading:
    """An empty structure that was graded means that there is none; one that was not graded says nothing."""

    masks: Mask  # (S, rows, columns). Where structures nest, each includes those inside it.
    window: Window  # Where `masks` lie on the photo.
    graded: tuple[bool, ...]  # For each structure.
    spill: float = 0.0  # The share of a nested structure that was drawn outside the one before it.

    @classmethod
    def drawn(cls, patches: Sequence[Patch | None], spill: float = 0.0) -> Grading:
        """Each structure as it is, with nothing mended or refused. None is one that was not graded."""
        masks, window = stacked(patches)
        tight = window_of(np.logical_or.reduce(masks))
        rows, columns = (slice(a.start + b.start, a.start + b.stop) for a, b in zip(window, tight, strict=True))
        return cls(masks[:, tight[0], tight[1]].copy(), (rows, columns), tuple(map(bool, patches)), spill)

    @classmethod
    def of_masks(cls, masks: Mask, graded: Sequence[bool] | None = None, window: Window | None = None) -> Grading:
        """From (S, H, W) masks of the whole photo, or of a `window` of it."""
        window, graded = window or whole_picture(masks.shape), [True] * len(masks) if graded is None else graded
        return cls.drawn([(mask, window) if known else None for mask, known in zip(masks, graded, strict=True)])

    @property
    def empty(self) -> bool:
        return not self.masks.any()

    def distances(self, crop: Crop, side: int) -> Floats:
        """(S, side, side) signed distances over a square of the photo, in its widths."""
        fine = side * min(math.ceil(1.5 * crop.side / side), 4)
        inside = [self.from_window(crop).cut(255 * mask.astype(np.uint8), fine) > 127 for mask in self.masks]
        return signed_distances(np.array(inside), side)

    def on(self, window: Window) -> Mask:
        return reframe(self.masks, self.window, window)

    def labels(self, shape: tuple[int, int]) -> Pixels:
        return reframe(to_labels(self.masks), self.window, whole_picture(shape))

    @property
    def square(self) -> Crop:
        """Around all that is drawn, on the photo."""
        square = bounding_square(np.logical_or.reduce(self.masks) | self.empty)
        return Crop(self.window[1].start + square.x, self.window[0].start + square.y, square.side)

    def from_window(self, crop: Crop) -> Crop:
        """A square of the photo, in the coordinates of `masks`."""
        return Crop(crop.x - self.window[1].start, crop.y - self.window[0].start, crop.side)

    @property
    def levels(self) -> tuple[Floats, Crop]:
        """(S, n, n) signed distances, pixel for pixel, and the square of the photo that they cover."""
        rows, columns = self.window
        side = max(self.masks.shape[1:]) + 4
        square = (slice(rows.start - 2, rows.start - 2 + side), slice(columns.start - 2, columns.start - 2 + side))
        crop = Crop(square[1].start + side / 2, square[0].start + side / 2, side)
        return np.stack([signed_distance(mask) for mask in self.on(square)]), crop

    @property
    def rings(self) -> list[list[Floats]]:
        """For each structure: (n, 2) x and y on the photo, round every piece and hole."""
        levels, crop = self.levels
        return [rings(structure, crop) for structure in levels]

    def quantities(self, task: Task) -> dict[str, float]:
        """The task's quantities in whole pixels. NaN for any that depends on a structure that was not graded."""
        values = task.quantify(self.masks - 0.5, 1)
        if not all(self.graded):
            everywhere = self.masks | ~np.array(self.graded)[:, None, None]
            values = np.where(values == task.quantify(everywhere - 0.5, 1), values, np.nan)
        return dict(zip(task.quantities, values.tolist(), strict=True))

    @property
    def digest(self) -> str:
        return hashlib.sha256(repr((self.window, self.graded)).encode() + np.packbits(self.masks).tobytes()).hexdigest()
