"""A photo's raw values as 8-bit RGB."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from cupdisc.errors import InputError
from cupdisc.geometry import Pixels

WHITES = (1, 2**8 - 1, 2**10 - 1, 2**12 - 1, 2**14 - 1, 2**16 - 1)
OVERSHOOT = 0.1  # Resampling and sharpening push floats this share past black and white.
SAMPLED_SIDE = 256


def to_rgb(values: NDArray[Any], name: str = "The array") -> Pixels:
    """(height, width) or (height, width, 3) values, scaled by the fewest bits that hold all but stray pixels."""
    if values.dtype != np.uint8:
        slack = OVERSHOOT if values.dtype.kind == "f" else 0
        values = values if values.dtype == np.uint16 else np.nan_to_num(values.astype(np.float32))
        low, high = _range(values)
        white = next((top for top in WHITES if high <= (1 + slack) * top), None)
        if white is None or low < -OVERSHOOT * white:
            raise InputError(f"{name} has values from {low:g} to {high:g}. Give 0 to 1, 0 to 255, or 12 or 16 bits.")
        values = cv2.convertScaleAbs(values.clip(0, white), alpha=255 / white)
    return cv2.cvtColor(values, cv2.COLOR_GRAY2RGB) if values.ndim == 2 else np.ascontiguousarray(values)


def _range(values: NDArray[Any]) -> tuple[float, float]:
    """Without a sensor's hot or dead pixels and lines, which a median removes."""
    stride = max(1, min(values.shape[:2]) // SAMPLED_SIDE)
    steady = cv2.medianBlur(np.ascontiguousarray(values[::stride, ::stride]), 5)[2:-2, 2:-2]
    return float(steady.min(initial=0)), float(steady.max(initial=0))
