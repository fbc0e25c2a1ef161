"""The interval that holds a single rater's value nine times in ten.

Each rater's value is taken to be logistic about that rater's predicted one, and the panel is the mixture of its raters.
The scale is the picture's uncertainty times a factor, calibrated on outlines that the network did not train on.
"""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from cupdisc.geometry import Floats, sigmoid

COVERAGE = 0.9
CAUTIOUS_NOISE = 1.2  # For too few held-out patients to say. A model tuned on a few photos is overconfident.
STEPS = np.linspace(0, 1, 401, dtype=np.float32)
FACTORS = np.geomspace(0.03, 30, 160)


def interval(consensus: float, predicted: Floats, scales: Floats | float, most: float) -> tuple[float, float]:
    """From the panel's `predicted` values and their `scales`. It always holds the `consensus`."""
    start, end = (predicted - 4 * scales).min(), (predicted + 4 * scales).max()
    values = start + (end - start) * STEPS
    below = sigmoid((values - predicted[:, None]) / np.reshape(scales, (-1, 1))).sum(0) / len(predicted)
    low, high = np.interp([(1 - COVERAGE) / 2, (1 + COVERAGE) / 2], below, values).tolist()
    low, high = (min(max(end, 0.0), most) for end in (low, high))
    return min(low, consensus), max(high, consensus)


class HeldOut(NamedTuple):
    """One quantity on a picture that the network did not train on."""

    patient: object
    consensus: float
    predicted: Floats  # For each rater of the panel.
    uncertainty: float
    drawn: Floats  # By each rater who graded it.

    def coverage(self, factor: float, most: float) -> float:
        low, high = interval(self.consensus, self.predicted, factor * self.uncertainty, most)
        return float(np.mean((low <= self.drawn) & (self.drawn <= high)))


def noise_factor(pictures: Sequence[HeldOut], most: float) -> float:
    """The least factor at which the intervals cover, with patients as the units of conformal prediction."""
    patients: dict[object, list[HeldOut]] = defaultdict(list)
    for picture in pictures:
        patients[picture.patient].append(picture)

    def covers(factor: float, imagined: int) -> bool:
        each = (np.mean([picture.coverage(factor, most) for picture in own]) for own in patients.values())
        return float(sum(each)) >= COVERAGE * (len(patients) + imagined)

    # The next patient is imagined not to be covered at all. With under nine, no interval could make up for that.
    enough = len(patients) >= COVERAGE * (len(patients) + 1)
    factor = FACTORS[bisect_left(FACTORS[:-1], True, key=lambda factor: covers(factor, enough))]
    return float(factor if enough else max(factor, CAUTIOUS_NOISE))
