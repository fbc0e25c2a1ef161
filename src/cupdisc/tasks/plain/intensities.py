"""Raw values, of any depth and sign, seen through one window, so that equal values look alike in every picture."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from cupdisc.errors import InputError
from cupdisc.images.photo import Photo, PhotoLike
from cupdisc.images.raw import Raw, read_raw
from cupdisc.parallel import in_parallel

MOST_SAMPLED = 500

type Range = tuple[float, float]


def windowed(source: PhotoLike, window: Range | None, least_side: int | None = None) -> Photo:
    """Pixels stay fractional, as 256 levels are too few for deep pictures. With no `window`, a picture has its own."""
    if isinstance(source, Photo):
        return source
    raw = read_raw(source, least_side)
    low, high = window or _range(raw)
    levels = np.nan_to_num((raw.values.astype(np.float32) - low) * np.float32(255 / (high - low or 1))).clip(0, 255)
    pixels: Any = cv2.cvtColor(levels, cv2.COLOR_GRAY2RGB) if levels.ndim == 2 else np.ascontiguousarray(levels)
    return Photo(pixels, raw.height, raw.width, raw.reduction, spacing=raw.spacing)


def common_window(pictures: Sequence[Path]) -> Range | None:
    """What holds the pictures as a whole. None if none can be read, which the data set's check reports."""
    ranges = [found for found in in_parallel(_readable_range, pictures[:: 1 + len(pictures) // MOST_SAMPLED]) if found]
    if not ranges:
        return None
    lows, highs = zip(*ranges, strict=True)
    # One picture with metal in it must not flatten all the others.
    return float(np.percentile(lows, 5, method="lower")), float(np.percentile(highs, 95, method="higher"))


def _readable_range(picture: Path) -> Range | None:
    with suppress(InputError):
        return _range(read_raw(picture))
    return None


def _range(raw: Raw) -> Range:
    """Without hot or dead pixels, which a median removes."""
    if raw.values.dtype == np.uint8:
        return 0, 255
    steady = cv2.medianBlur(np.nan_to_num(raw.values.astype(np.float32), posinf=0, neginf=0), 3)
    return float(steady.min()), float(steady.max())
