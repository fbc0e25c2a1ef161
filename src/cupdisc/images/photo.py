"""Photos as upright 8-bit RGB, whatever they were saved as."""

from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from cupdisc.geometry import Crop, Pixels, Window, reframe
from cupdisc.images.depth import to_rgb
from cupdisc.images.header import Header
from cupdisc.images.raw import PictureLike, read_raw


@dataclass(frozen=True, eq=False)
class Photo:
    """An upright photo. Positions are always in its full size, even when it was decoded smaller."""

    pixels: Pixels  # (height / reduction, width / reduction, 3), RGB.
    height: int
    width: int
    reduction: int = 1
    eye: str = ""  # "left" or "right", where the file says.
    spacing: tuple[float, float] | None = None  # Millimetres a pixel, across and down, where the file says.
    orientation: str = "LF"  # Where its right and its bottom point: to the patient's Left, Right, Head or Feet.
    source: PictureLike | None = None  # Of one that was decoded smaller.

    @classmethod
    def of(cls, pixels: Pixels) -> Photo:
        return cls(np.ascontiguousarray(pixels), pixels.shape[0], pixels.shape[1])

    @property
    def header(self) -> Header:
        return Header(self.eye, self.spacing, self.orientation)

    @property
    def square(self) -> Crop:
        """The square that holds the whole photo, padded by whole pixels."""
        side = max(self.height, self.width)
        return Crop(side / 2 - (side - self.width) // 2, side / 2 - (side - self.height) // 2, side)

    def in_full(self) -> Photo:
        return self if self.source is None else as_photo(self.source)

    def cut(self, crop: Crop, size: int) -> Pixels:
        return crop.rescaled(1 / self.reduction).cut(self.pixels, size)

    def within(self, window: Window) -> Pixels:
        """The pixels in a window, at full size; black where the window leaves it."""
        whole = (slice(0, self.height), slice(0, self.width))
        return np.ascontiguousarray(np.moveaxis(reframe(np.moveaxis(self.in_full().pixels, 2, 0), whole, window), 0, 2))

    def field(self, size: int, before: float = 0.5) -> tuple[Pixels, Crop]:
        """The photo without its plain margins at `size` by `size`, and where that square lies.

        `before` is the share of the square's black padding that goes above or to the left.
        """
        stride = max(1, min(self.pixels.shape[:2]) // 128)
        grey = cv2.cvtColor(_every(stride, self.pixels), cv2.COLOR_RGB2GRAY)
        rows, columns = (slice(span.start * stride, span.stop * stride) for span in _busy_window(grey))
        inner = self.pixels[rows, columns]
        height, width = inner.shape[:2]
        side = max(width, height)
        square = Crop(side / 2 - before * (side - width), side / 2 - before * (side - height), side)
        on_photo = Crop(columns.start + square.x, rows.start + square.y, square.side)
        # Two samples a pixel are enough to find a disc, at under half the cost of three.
        return square.cut(inner, size, most_samples=2), on_photo.rescaled(self.reduction)


type PhotoLike = PictureLike | Photo


def _every(stride: int, pixels: Pixels) -> NDArray[Any]:
    """`pixels[::stride, ::stride]`, which numpy is slow to copy."""
    size = tuple(-(-side // stride) for side in pixels.shape[1::-1])
    return cv2.warpAffine(pixels, np.eye(2, 3) * stride, size, flags=cv2.INTER_NEAREST | cv2.WARP_INVERSE_MAP)


def _busy_window(grey: Pixels) -> Window:
    """What is left after peeling off lines of one colour; twice, for a black frame inside white padding."""
    top, left, (bottom, right) = 0, 0, grey.shape
    for _ in range(2):
        inner = grey[top:bottom, left:right]
        highs, lows = ([extreme.reduce(inner, axis) for axis in (1, 0)] for extreme in (np.maximum, np.minimum))
        plain = max(3, int(highs[0].max() - lows[0].min()) // 40)
        rows, columns = ((high - low > plain).nonzero()[0] for high, low in zip(highs, lows, strict=True))
        if len(rows) and len(columns):
            top, bottom = top + int(rows[0]), top + int(rows[-1]) + 1
            left, right = left + int(columns[0]), left + int(columns[-1]) + 1
    return slice(top, bottom), slice(left, right)


def as_photo(source: PhotoLike, least_side: int | None = None) -> Photo:
    """Read a path, a PIL image or an array. A JPEG may be decoded smaller, down to `least_side` pixels."""
    if isinstance(source, Photo):
        return source
    raw = read_raw(source, least_side)
    pixels, reduced = to_rgb(raw.values, raw.name), source if raw.reduction > 1 else None
    return Photo(pixels, raw.height, raw.width, raw.reduction, raw.eye, raw.spacing, raw.orientation, reduced)
