"""One rater's outlines of one photo, in memory."""

import hashlib
import math
from dataclasses import dataclass, replace

import cv2
import numpy as np

from cupdisc.errors import InputError, NothingDrawnError
from cupdisc.geometry import (
    Crop,
    Floats,
    Mask,
    Pixels,
    Window,
    bounding_square,
    enclosing,
    filled,
    reframe,
    signed_distance,
    signed_distances,
    window_of,
)
from cupdisc.images.masks import to_labels
from cupdisc.measure.contours import contours
from cupdisc.measure.ratio import vcdr_of_masks

Patch = tuple[Mask, Window]  # A mask that fills only this window of its photo.
MOST_SPILL = 0.25


def whole_disc(disc: Mask, cup: Mask) -> Mask:
    """A disc may be stored as its rim: a ring, or crescents that hold the cup between them where it breaks through."""
    whole = filled(disc)
    if whole.any() and 2 * np.count_nonzero(cup & ~whole) > np.count_nonzero(cup):
        hull = np.zeros(whole.shape, np.uint8)
        cv2.fillConvexPoly(hull, cv2.convexHull(cv2.findNonZero(whole.view(np.uint8))), (1,))
        if 2 * np.count_nonzero(cup & ~whole & (hull > 0)) > np.count_nonzero(cup):
            return filled(whole | cup)
    return whole


def on_one_window(disc: Patch, cup: Patch | None) -> tuple[Mask, Mask, Window]:
    window = enclosing(patch[1] for patch in (disc, cup) if patch and (patch is disc or patch[0].any()))
    return reframe(*disc, window), reframe(*(cup or NO_CUP), window), window


@dataclass(frozen=True, eq=False)
class Grading:
    """An empty cup that was graded means "no cup"; one that was not graded says nothing."""

    masks: Mask  # (2, rows, columns): the disc and, inside it, the cup.
    window: Window  # Where `masks` lie on the photo.
    cup_graded: bool = True
    spill: float = 0.0  # The share of the drawn cup that lay outside the disc, and was cut off.

    @classmethod
    def of(cls, disc: Patch, cup: Patch | None, where: object) -> "Grading":
        """With `cup` None, the cup was not graded. Errors name `where`."""
        outer, inner, window = on_one_window(disc, cup)
        whole, inner = whole_disc(outer, inner), filled(inner)
        spill = float(np.count_nonzero(inner & ~whole) / (np.count_nonzero(inner) or 1))
        if spill > MOST_SPILL and whole.any():
            swapped = np.count_nonzero(whole & inner) > 0.9 * np.count_nonzero(whole)
            fix = "The disc and the cup seem swapped; swap them back." if swapped else "Draw the cup inside the disc."
            raise InputError(f"{where}: {spill:.0%} of the cup lies outside its disc. {fix}")
        return replace(cls.as_painted(whole, whole & inner, window, where), cup_graded=cup is not None, spill=spill)

    @classmethod
    def as_painted(cls, disc: Mask, cup: Mask, window: Window, where: object) -> "Grading":
        """With nothing mended or refused but the want of a disc, as another tool's prediction is scored."""
        if not disc.any():
            raise NothingDrawnError(f"{where}: no disc is drawn. Outline it; or mark it ungradable, or leave it out.")
        rows, columns = (
            slice(outer.start + tight.start, outer.start + tight.stop)
            for outer, tight in zip(window, window_of(disc | cup), strict=True)
        )
        return cls(reframe(np.stack([disc, cup]), window, (rows, columns)), (rows, columns))

    @property
    def graded(self) -> tuple[bool, ...]:
        return True, self.cup_graded

    def distances(self, crop: Crop, side: int) -> Floats:
        """(S, side, side) signed distances over a square of the photo, in its widths."""
        fine = side * min(math.ceil(1.5 * crop.side / side), 4)
        inside = [self.from_window(crop).cut(255 * mask.astype(np.uint8), fine) > 127 for mask in self.masks]
        return signed_distances(np.array(inside), side)

    def on(self, window: Window) -> Mask:
        return reframe(self.masks, self.window, window)

    def labels(self, shape: tuple[int, int]) -> Pixels:
        labels = np.zeros(shape, np.uint8)
        labels[self.window] = to_labels(self.masks)
        return labels

    @property
    def square(self) -> Crop:
        """Around the disc, on the photo."""
        square = bounding_square(self.masks[0])
        return Crop(self.window[1].start + square.x, self.window[0].start + square.y, square.side)

    def from_window(self, crop: Crop) -> Crop:
        """A square of the photo, in the coordinates of `masks`."""
        return Crop(crop.x - self.window[1].start, crop.y - self.window[0].start, crop.side)

    @property
    def levels(self) -> tuple[Floats, Crop]:
        """(2, n, n) signed distances, pixel for pixel, and the square of the photo that they cover."""
        rows, columns = self.window
        side = max(self.masks.shape[1:]) + 4
        square = (slice(rows.start - 2, rows.start - 2 + side), slice(columns.start - 2, columns.start - 2 + side))
        crop = Crop(square[1].start + side / 2, square[0].start + side / 2, side)
        return np.stack([signed_distance(mask) for mask in self.on(square)]), crop

    @property
    def contours(self) -> dict[str, Floats]:
        return contours(*self.levels)

    @property
    def vcdr(self) -> float:
        return vcdr_of_masks(self.masks) if self.cup_graded else float("nan")

    @property
    def digest(self) -> str:
        return hashlib.sha256(
            repr((self.window, self.cup_graded)).encode() + np.packbits(self.masks).tobytes()
        ).hexdigest()


NO_CUP: Patch = (np.zeros((0, 0), bool), (slice(0, 0), slice(0, 0)))
