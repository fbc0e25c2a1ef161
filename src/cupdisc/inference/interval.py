"""The interval that holds a single rater's ratio nine times in ten.

Each rater's ratio is taken to be logistic about that rater's predicted one. The scale is the photo's doubt times a
factor measured on outlines that the network did not train on. The panel is the mixture of its raters.
"""

import math
from collections.abc import Sequence

import numpy as np

from cupdisc.geometry import Floats, sigmoid
from cupdisc.inference.looks import Glance, Look
from cupdisc.measure.ratio import vcdr_of_logits

COVERAGE = 0.9
LOGISTIC_REACH = math.log((1 + COVERAGE) / (1 - COVERAGE))  # In scales, to either side.
CAUTIOUS_NOISE = 1.2  # For too few held-out outlines to say. A model tuned on a few photos is overconfident.
LEAST_DOUBT = 0.02
RATIOS = np.linspace(-0.5, 1.5, 401, dtype=np.float32)


def doubt(first: Glance, second: Glance, look: Look) -> float:
    """In units of the ratio: how soft the cup's edge is, and how far the two glances differ."""
    logits = look.consensus[-1]
    looser = np.array([0, 1], np.float32)[:, None, None]
    wide, narrow, one, other = vcdr_of_logits(np.stack([logits + looser, logits - looser, first.logits, second.logits]))
    return math.hypot((wide - narrow) / 2, one - other, LEAST_DOUBT)


def interval(vcdr: float, ratios: Floats, scales: Floats) -> tuple[float, float]:
    """From the panel's predicted `ratios` and their `scales`. It always holds the consensus, `vcdr`."""
    below = sigmoid((RATIOS[:, None] - ratios) / scales).mean(1)
    low, high = np.interp([(1 - COVERAGE) / 2, (1 + COVERAGE) / 2], below, RATIOS).clip(0, 1)
    return min(float(low), vcdr), max(float(high), vcdr)


def noise_factor(misses: Sequence[float]) -> float:
    """The split-conformal factor, from held-out |true - predicted ratio| / doubt."""
    rank = math.ceil((len(misses) + 1) * COVERAGE)
    if rank > len(misses):
        return max(max(misses, default=0) / LOGISTIC_REACH, CAUTIOUS_NOISE)
    return max(sorted(misses)[rank - 1] / LOGISTIC_REACH, 1e-3)
