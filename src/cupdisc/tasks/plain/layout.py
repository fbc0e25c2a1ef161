"""How large the structures are in the training pictures, and whether they keep to a side."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cupdisc.datasets.cases import open_record
from cupdisc.datasets.records import Findings, Record, raters_of
from cupdisc.geometry import Floats
from cupdisc.parallel import in_parallel

MOST_SAMPLED = 150
PLACE_SLACK, HABIT_SLACK = 0.5, 0.08  # In thicknesses: how far a structure, or a rater, may lie to one side.


@dataclass(frozen=True)
class Layout:
    longest_side: float  # Of the median picture.
    thinnest: float  # The median thickness of the thinnest structure, as a share of its picture's longer side.
    symmetric: tuple[bool, bool]  # Along x and along y: whether a mirrored picture's outlines would be as likely.

    @classmethod
    def of(cls, records: Sequence[Record]) -> Layout | None:
        sample = records[:: 1 + len(records) // MOST_SAMPLED]
        raters = raters_of(sample)
        if not (found := [one for one in in_parallel(lambda record: _outlines(record, raters), sample) if one]):
            return None
        outlines = np.ma.masked_invalid([each for _, each in found])
        thickness, places = np.ma.median(outlines[..., 0], (0, 1)).filled(1), outlines[..., 1:]
        middles = places.mean(1, keepdims=True)
        sided = _is_sided(middles, PLACE_SLACK * thickness) | _is_sided(places - middles, HABIT_SLACK * thickness)
        return cls(float(np.median([side for side, _ in found])), float(thickness.min()), tuple((~sided).tolist()))


def _is_sided(offsets: np.ma.MaskedArray, slack: Floats) -> np.ndarray:
    """For x and y: whether any mean of (pictures, raters, S, 2) offsets is beyond both chance and the (S,) `slack`."""
    chance = 3 * offsets.std(0) / np.sqrt(offsets.count(0).clip(1))
    return (np.abs(offsets.mean(0)) > np.maximum(chance, slack[:, None])).filled(False).any((0, 1))


def _outlines(record: Record, raters: Sequence[str]) -> tuple[int, Floats] | None:
    """The longer side, and as shares of it (raters, S, 3) thickness and x and y from the middle. NaN where absent."""
    if not (case := open_record(record, Findings())):
        return None
    outlines, middle = np.full((len(raters), len(case.task.structures), 3), np.nan), np.array(case.shape[::-1]) / 2
    for rater, grading in case.gradings.items():
        levels, crop = grading.levels
        for index, one in enumerate(levels):
            if (one > 0).any():
                centre = np.argwhere(one > 0).mean(0)[::-1] + 0.5 + (crop.left, crop.top)
                outlines[raters.index(rater), index] = 2 * one.max() + 1, *(centre - middle)
    return max(case.shape), outlines / max(case.shape)
