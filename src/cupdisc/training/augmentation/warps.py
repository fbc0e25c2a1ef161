"""Geometric augmentation as places: for each pixel of a crop, the x and y to take it from, in widths of the crop.

The picture and its outlines are looked up at the same places, so they cannot part.
"""

from typing import Any

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from cupdisc.geometry import Floats


def plain_places(size: int) -> Floats:
    """(size, size, 2), from the crop's centre."""
    line = (np.arange(size, dtype=np.float32) + 0.5) / size - 0.5
    return np.stack(np.meshgrid(line, line), -1)


def affine(
    places: Floats, rng: Generator, turn: float, zoom: float, stretch: float, shift: float, flips: tuple[bool, bool]
) -> Floats:
    """`turn` is in radians, `zoom` and `stretch` in logs, and `flips` say whether x and y may be reversed."""
    angle = rng.normal(0, turn)
    rotation = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    scales = np.exp(rng.uniform(-zoom, zoom) + rng.normal(0, stretch, 2)) * np.where(flips, rng.choice([-1, 1], 2), 1)
    return cv2.transform(places, np.column_stack([rotation * scales, rng.normal(0, shift, 2)]))


def wobble(places: Floats, rng: Generator, reach: float) -> Floats:
    return places + reach * smooth_noise(rng, len(places), 5, 2)


def smooth_noise(rng: Generator, size: int, knots: int, channels: int) -> Floats:
    """(size, size, channels) gentle hills of unit height."""
    coarse = rng.standard_normal((knots, knots, channels), dtype=np.float32)
    return cv2.resize(coarse, (size, size), interpolation=cv2.INTER_CUBIC).reshape(size, size, channels)


def look_up(patch: NDArray[Any], margin: float, places: Floats, outside: float = 0) -> NDArray[Any]:
    """From a `patch` that is `margin` crops wide, and has the value `outside` beyond that."""
    pixels = places * np.float32(len(patch) / margin) + np.float32(len(patch) / 2 - 0.5)
    return cv2.remap(patch, pixels, None, cv2.INTER_LINEAR, borderValue=(outside,) * 3)
