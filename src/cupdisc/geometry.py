"""Squares, polygons and level sets. Pixel (row, column) covers [column, column + 1) by [row, row + 1)."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from typing import Any, NamedTuple

import contourpy
import cv2
import numpy as np
from numpy.typing import NDArray

type Floats = NDArray[np.floating[Any]]
type Mask = NDArray[np.bool_]
type Pixels = NDArray[np.uint8]
type Window = tuple[slice, slice]  # Rows and columns of a photo.

LEAST_POINTS = 120  # Of a ring.
TRACING = {
    "corner_mask": False,
    "line_type": contourpy.LineType.Separate,
    "fill_type": contourpy.FillType.OuterOffset,
    "quad_as_tri": False,
    "z_interp": contourpy.ZInterp.Linear,
}


@dataclass(frozen=True)
class Crop:
    """A square of a photo, in the photo's pixels. It may reach past the photo's edge."""

    x: float  # Of the centre.
    y: float
    side: float

    @property
    def left(self) -> float:
        return self.x - self.side / 2

    @property
    def top(self) -> float:
        return self.y - self.side / 2

    def widened(self, factor: float) -> Crop:
        return Crop(self.x, self.y, self.side * factor)

    def rescaled(self, factor: float) -> Crop:
        """The same square on a photo `factor` times as large."""
        return Crop(self.x * factor, self.y * factor, self.side * factor)

    def to_photo(self, inner: Crop, size: float) -> Crop:
        """Where a square on this crop's `size` by `size` picture lies on the photo."""
        scaled = inner.rescaled(self.side / size)
        return Crop(self.left + scaled.x, self.top + scaled.y, scaled.side)

    def from_photo(self, outer: Crop, size: float) -> Crop:
        """The inverse of `to_photo`."""
        return Crop(outer.x - self.left, outer.y - self.top, outer.side).rescaled(size / self.side)

    def cut(self, image: NDArray[Any], size: int, most_samples: int = 3) -> NDArray[Any]:
        """This square of `image` at `size` by `size`, black where it leaves the image."""
        # Averaging a few samples a pixel stops aliasing at a cost that does not grow with the photo.
        fine = size * min(max(round(self.side / size), 1), most_samples)
        step = self.side / fine
        to_image = np.array([[step, 0, self.left + step / 2 - 0.5], [0, step, self.top + step / 2 - 0.5]])
        sampled = cv2.warpAffine(image, to_image, (fine, fine), flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP)
        return sampled if fine == size else cv2.resize(sampled, (size, size), interpolation=cv2.INTER_AREA)

    def window(self, height: int, width: int) -> Window:
        """The rows and columns of a photo that this square touches."""
        return _span(self.top, self.side, height), _span(self.left, self.side, width)

    def window_inside(self, maps: Floats, height: int, width: int) -> Window:
        """The part of `window` in which any of this square's (S, n, n) `maps` can reach zero."""
        cell, whole = self.side / maps.shape[-1], self.window(height, width)
        rows, columns = (
            _span(start + cells.start * cell, (cells.stop - cells.start) * cell, limit.stop)
            for start, cells, limit in zip((self.top, self.left), window_of(maps.max(0) >= 0, 1), whole, strict=True)
        )
        return rows, columns

    def move(self, maps: Floats, target: Crop, size: int) -> Floats:
        """This square's (..., n, n) `maps` as seen in `target` at `size` by `size`. Edge values carry on outside."""
        return self._sample(maps, target.side / size, (target.top, size), (target.left, size))

    def paste(self, maps: Floats, window: Window) -> Floats:
        """This square's `maps` on the photo's own pixels in `window`."""
        return self._sample(maps, 1, *((span.start, span.stop - span.start) for span in window))

    def _sample(self, maps: Floats, step: float, rows: tuple[float, int], columns: tuple[float, int]) -> Floats:
        """On a grid of cells of `step` pixels, given by where its rows and columns start, and how many they are."""
        size, scale = maps.shape[-1], maps.shape[-1] / self.side
        down = _interpolation((rows[0] - self.top) * scale, step * scale, rows[1], size)
        across = _interpolation((columns[0] - self.left) * scale, step * scale, columns[1], size)
        return down @ (maps.reshape(-1, size) @ across.T).reshape(*maps.shape[:-1], len(across))


def _span(start: float, length: float, limit: int) -> slice:
    return slice(min(max(math.floor(start), 0), limit), min(max(math.ceil(start + length), 0), limit))


def _interpolation(start: float, step: float, count: int, size: int) -> Floats:
    """The (count, size) matrix that interpolates linearly between cell centres. `start` and `step` are in cells."""
    positions = np.arange(count, dtype=np.float32)[:, None] * np.float32(step) + np.float32(start + step / 2 - 0.5)
    distances = np.minimum(np.maximum(positions, 0), size - 1) - np.arange(size, dtype=np.float32)
    return np.maximum(1 - np.abs(distances, out=distances), 0)


def bounding_square(mask: Mask) -> Crop:
    """The square on a non-empty mask's centre whose side is the mean of its width and height."""
    left, top, width, height = cv2.boundingRect(mask.view(np.uint8))
    return Crop(left + width / 2, top + height / 2, (width + height) / 2)


def median_square(squares: Iterable[Crop]) -> Crop:
    return Crop(*np.median([(square.x, square.y, square.side) for square in squares], 0).tolist())


def window_of(mask: Mask, margin: int = 0) -> Window:
    """The rows and columns that hold all of a mask, within its picture. One pixel if it is empty."""
    left, top, width, height = cv2.boundingRect(mask.view(np.uint8))
    return (
        _span(top - margin, max(height, 1) + 2 * margin, mask.shape[0]),
        _span(left - margin, max(width, 1) + 2 * margin, mask.shape[1]),
    )


def enclosing(windows: Iterable[Window]) -> Window:
    rows, columns = (
        slice(min(s.start for s in spans), max(s.stop for s in spans)) for spans in zip(*windows, strict=True)
    )
    return rows, columns


def reframe(maps: NDArray[Any], source: Window, target: Window) -> NDArray[Any]:
    """(..., rows, columns) `maps` that fill one window, as seen through another, with zeros where they do not reach."""
    moved = np.zeros((*maps.shape[:-2], *(span.stop - span.start for span in target)), maps.dtype)
    shared = [
        (max(a.start, b.start), max(a.start, b.start, min(a.stop, b.stop))) for a, b in zip(source, target, strict=True)
    ]
    into, out_of = (
        tuple(slice(start - span.start, stop - span.start) for (start, stop), span in zip(shared, window, strict=True))
        for window in (target, source)
    )
    moved[..., into[0], into[1]] = maps[..., out_of[0], out_of[1]]
    return moved


def fill_polygon(points: Floats, height: int, width: int) -> tuple[Mask, Window]:
    """The pixels of a photo whose centres lie inside (n, 2) x and y: a square from 10 to 20 fills 100 of them."""
    low, high = points.min(0), points.max(0)
    rows, columns = _span(low[1], high[1] - low[1], height), _span(low[0], high[0] - low[0], width)
    (x0, y0), (x1, y1) = points.T, np.roll(points, -1, 0).T
    ys = np.arange(rows.start, rows.stop)[:, None] + 0.5
    row, edge = np.nonzero((y0 <= ys) != (y1 <= ys))
    xs = x0[edge] + (ys[row, 0] - y0[edge]) * (x1 - x0)[edge] / (y1 - y0)[edge]
    # Each crossing winds the pixels to its right; winding, unlike parity, fills where a hand overshot its start.
    windings = np.zeros((len(ys), columns.stop - columns.start + 1), np.int16)
    first = np.ceil(xs - 0.5 - columns.start).clip(0, windings.shape[1] - 1).astype(int)
    np.add.at(windings, (row, first), np.sign(y1 - y0)[edge].astype(np.int16))
    return windings.cumsum(1, dtype=np.int16)[:, :-1] != 0, (rows, columns)


def ellipse(x: float, y: float, across: float, down: float, degrees: float = 0) -> Floats:
    """The polygon of an ellipse with these radii, turned clockwise on the photo."""
    around = np.linspace(0, 2 * np.pi, 180, endpoint=False)
    points = (across * np.cos(around) + 1j * down * np.sin(around)) * np.exp(1j * np.radians(degrees))
    return np.column_stack([x + points.real, y + points.imag])


def extent(levels: Floats) -> tuple[Floats, Floats]:
    """Top and bottom, between pixels, of where (..., rows, columns) `levels` are positive. Equal if nowhere."""
    profiles = np.maximum.reduce(levels, -1)
    ends = np.array([_ends(profile) for profile in profiles.reshape(-1, levels.shape[-2]).tolist()])
    return ends[:, 0].reshape(levels.shape[:-2]), ends[:, 1].reshape(levels.shape[:-2])


def _ends(profile: list[float]) -> tuple[float, float]:
    """Plain Python: on a few short rows, it is quicker than the dozen array operations that it would take."""
    if max(profile) <= 0:
        return 0.0, 0.0
    return _first_crossing(profile), len(profile) - _first_crossing(profile[::-1])


def _first_crossing(profile: list[float]) -> float:
    for place, level in enumerate(profile):
        if level > 0:
            return place + 0.5 - level / (level - profile[place - 1]) if place else 0.0
    return 0.0


class Piece(NamedTuple):
    """A connected part of a shape. Each ring is (n, 2) x and y, and does not repeat its first point."""

    outline: Floats
    holes: list[Floats]

    @property
    def area(self) -> float:
        return polygon_area(self.outline) - sum(map(polygon_area, self.holes))


def level_pieces(levels: Floats) -> list[Piece]:
    """Every piece, largest first, of where (rows, columns) `levels` are positive, traced between the cells."""
    pieces = [Piece(outline, holes) for outline, *holes in _traced(levels)]
    return sorted(pieces, key=lambda piece: -piece.area) if len(pieces) > 1 else pieces


def _traced(levels: Floats) -> Iterator[list[Floats]]:
    rows, columns = window_of(levels > 0, margin=1)
    padded = cv2.copyMakeBorder(levels[rows, columns].astype(float), 1, 1, 1, 1, cv2.BORDER_REPLICATE)
    xs, ys = _grid(columns.stop - columns.start), _grid(rows.stop - rows.start)
    grid = np.empty((2, *padded.shape))
    grid[0], grid[1] = xs + columns.start, ys[:, None] + rows.start
    # Not through `contour_generator`, which imports masked arrays and doubles the time. The stubs lack this call.
    serial: Any = contourpy.SerialContourGenerator
    tracer = serial(*grid, padded, np.zeros(padded.shape, bool), **TRACING)
    for points, starts in zip(*tracer.filled(0, np.inf), strict=True):
        yield [points[start : stop - 1] for start, stop in pairwise(starts.tolist())]


@lru_cache(maxsize=256)
def _grid(cells: int) -> Floats:
    """Edge values carry on for the half cell up to the map's border, so that a piece that it cuts ends on it."""
    return np.arange(-0.5, cells + 1).clip(0, cells)


def level_area(levels: Floats) -> float:
    """In cells, of where `levels` are positive."""
    return float(sum(piece.area for piece in level_pieces(levels)))


def polygon_area(points: Floats) -> float:
    return float(cv2.contourArea(points.astype(np.float32)))


def evenly_spaced(ring: Floats, count: int) -> Floats:
    """`count` points at equal steps along a closed ring of x and y."""
    closed = np.concatenate([ring, ring[:1]]).astype(float, order="C").view(complex)[:, 0]  # As x + iy.
    along = np.zeros(len(closed))
    np.abs(closed[1:] - closed[:-1]).cumsum(out=along[1:])
    return np.interp(np.arange(count) * (along[-1] / count), along, closed).view(float).reshape(count, 2)


def rings(levels: Floats, crop: Crop) -> list[Floats]:
    """(n, 2) x and y on the photo, round every piece and hole of a map over `crop`. The largest piece comes first."""
    traced = (ring for piece in level_pieces(levels) for ring in (piece.outline, *piece.holes))
    spaced = (evenly_spaced(ring, min(max(len(ring), LEAST_POINTS), 2 * LEAST_POINTS)) for ring in traced)
    return [ring * (crop.side / len(levels)) + (crop.left, crop.top) for ring in spaced]


def contour(levels: Floats, crop: Crop) -> Floats:
    """The first of the `rings`, or (0, 2) if the map is nowhere positive."""
    return next(iter(rings(levels, crop)), np.empty((0, 2)))


def signed_distances(masks: Mask, side: int) -> Floats:
    """From (S, n, n) masks, at `side` by `side`, in widths of the whole square."""
    return np.stack([_shrunk_distance(mask, side) for mask in masks]) / np.float32(masks.shape[-1])


def _shrunk_distance(mask: Mask, side: int) -> Floats:
    """Averaging wears small shapes away, so the level is moved to where the area is the mask's again."""
    small, area = cv2.resize(signed_distance(mask), (side, side), interpolation=cv2.INTER_AREA), np.count_nonzero(mask)
    return small - np.partition(cv2.resize(small, mask.shape), -area, None)[-area] if 0 < area < mask.size else small


def signed_distance(mask: Mask) -> Floats:
    """Pixels to the mask's outline: positive inside, and minus the picture's size where there is no outline."""
    inside, outside = (
        cv2.distanceTransform(region.view(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_5) for region in (mask, ~mask)
    )
    # The outline runs half a pixel from the centres on either side of it.
    return np.clip(np.where(mask, inside - 0.5, 0.5 - outside), -max(mask.shape), max(mask.shape))


def filled(mask: Mask, largest_only: bool = False) -> Mask:
    """The mask with its holes filled, or only its largest connected part."""
    region = np.zeros(mask.shape, np.uint8)
    contours, _ = cv2.findContours(mask.astype(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    if largest_only and len(contours) > 1:
        contours = [max(contours, key=cv2.contourArea)]
    if contours:
        cv2.drawContours(region, contours, -1, (1,), cv2.FILLED)
    return region.view(np.bool_)


def sigmoid(logits: Floats) -> Floats:
    return 0.5 + 0.5 * np.tanh(logits / 2)
