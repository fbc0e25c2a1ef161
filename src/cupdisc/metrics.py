"""Scores of one outline against another, and intervals on their means. Dice is in percent."""

from collections.abc import Sequence
from functools import lru_cache

import cv2
import numpy as np

from cupdisc.geometry import Floats, Mask, window_of

SOFT_LEVELS = (0.1, 0.3, 0.5, 0.7, 0.9)
SETTLED = 0.05
CROSS = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))
RESAMPLES = 2000


def dice(a: Mask, b: Mask) -> float:
    """100 when both are empty."""
    total = np.count_nonzero(a) + np.count_nonzero(b)
    return float(200 * np.count_nonzero(a & b) / total) if total else 100.0


def soft_dice(a: Floats, b: Floats) -> float:
    """The mean Dice of two probability maps over five levels."""
    return float(np.mean([dice(a > level, b > level) for level in SOFT_LEVELS]))


def boundary_distance(a: Mask, b: Mask) -> float:
    """The mean distance in pixels from each outline to the other. NaN if either is absent."""
    if not (a.any() and b.any()):
        return float("nan")
    window = window_of(np.ascontiguousarray(a | b))
    near = (np.ascontiguousarray(mask[window]) for mask in (a, b))
    edges = [mask & (cv2.erode(mask.view(np.uint8), CROSS, borderValue=(0,)) == 0) for mask in near]
    to_a, to_b = (cv2.distanceTransform((~edge).view(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_PRECISE) for edge in edges)
    return float(np.concatenate([to_b[edges[0]], to_a[edges[1]]]).mean())


def energy_distance(ours: Mask, theirs: Mask) -> float:
    """The squared generalised energy distance between two (n, H, W) sets of outlines, with 1 - IoU as the distance."""
    both = np.concatenate([ours, theirs])
    bits = np.packbits(both.reshape(len(both), -1), axis=1)
    words = np.pad(bits, ((0, 0), (0, -bits.shape[1] % 8))).view(np.uint64)
    shared = np.array([np.bitwise_count(own & words).sum(1, dtype=np.int64) for own in words])
    union = shared.diagonal() + shared.diagonal()[:, None] - shared
    apart, n = (union - shared) / np.maximum(union, 1), len(ours)
    return float(2 * apart[:n, n:].mean() - apart[:n, :n].mean() - apart[n:, n:].mean())


def calibration_error(chances: Floats, shares: Floats, bins: int = 10) -> float:
    """The expected gap between a predicted chance and the share of raters inside.

    Pixels on which everyone agrees are left out: with enough background, any model would look calibrated.
    """
    open_to_doubt = (np.maximum(chances, shares) > SETTLED) & (np.minimum(chances, shares) < 1 - SETTLED)
    chances, shares = chances[open_to_doubt], shares[open_to_doubt]
    gaps = np.bincount(np.minimum(chances * bins, bins - 1).astype(int), chances - shares)
    return float(np.abs(gaps).sum() / max(len(chances), 1))


def unsure_share(chances: Floats) -> float:
    """The pixels with a chance between 0.1 and 0.9, over those inside. NaN if none is."""
    return float(np.count_nonzero(np.abs(chances - 0.5) < 0.4) / (np.count_nonzero(chances >= 0.5) or np.nan))


def bootstrap(values: Sequence[float], groups: Sequence[object] | None = None) -> dict[str, float]:
    """The mean with its 95% percentile interval. Values of one group, such as a patient, are resampled together."""
    numbers: dict[object, int] = {}
    labels = [numbers.setdefault(group, len(numbers)) for group in groups or range(len(values))]
    sums, counts = np.bincount(labels, values), np.bincount(labels)
    totals = np.concatenate([times @ np.column_stack([sums, counts]) for times in _resamples(len(sums))])
    low, high = np.percentile(totals[:, 0] / totals[:, 1], [2.5, 97.5])
    return {"mean": float(np.mean(values)), "low": float(low), "high": float(high), "count": len(values)}


@lru_cache(maxsize=2)
def _resamples(groups: int) -> list[np.ndarray]:
    """How often each group is drawn in each resample, in blocks. Every score of a summary uses the same ones."""
    rng = np.random.default_rng(0)
    rows = groups * np.arange(RESAMPLES // 20)[:, None]
    blocks = (rows + rng.integers(groups, size=(len(rows), groups)) for _ in range(20))
    return [np.bincount(block.ravel(), minlength=block.size).reshape(block.shape).astype(np.uint8) for block in blocks]
