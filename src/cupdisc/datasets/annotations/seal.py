"""Knowing a model's polygon again after a round through an annotation tool, which keeps nothing but its corners.

The hundredths of its coordinates are a hash of the rest of them, so moving, adding or deleting a corner breaks it.
"""

import hashlib

import numpy as np
from numpy.typing import NDArray

from cupdisc.geometry import Floats


def sealed(corners: Floats) -> Floats:
    """Each within a tenth of a pixel of where it was, and never past a whole pixel to its right or below."""
    tenths = np.maximum(np.ceil(corners * 10 - 1e-6) - 1, 0).astype(np.int64)
    return (10 * tenths + _digits(tenths)) / 100


def is_sealed(corners: Floats) -> bool:
    tenths, digits = np.divmod(np.round(corners * 100).astype(np.int64), 10)
    return bool((digits == _digits(tenths)).all())


def _digits(tenths: NDArray[np.int64]) -> NDArray[np.uint8]:
    digest = hashlib.shake_128(tenths.astype("<i8").tobytes()).digest(tenths.size)
    return np.frombuffer(digest, np.uint8).reshape(tenths.shape) % 10
