"""How plain structures are trained: on whole pictures, at the least size that keeps the smallest structure's detail."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.random import Generator

from cupdisc.datasets.cases import Case, open_record
from cupdisc.datasets.records import Findings, Record
from cupdisc.geometry import Crop, Floats, Pixels
from cupdisc.nn.architecture import Architecture
from cupdisc.parallel import in_parallel
from cupdisc.training.augmentation.warps import affine, plain_places
from cupdisc.training.recipe import Recipe

MOST_SAMPLED = 100
WANTED_THICKNESS = 12  # In cells, for the thinnest structure.
LEAST_SIZE, MOST_SIZE = 96, 512
WIDTHS = (96, 64, 32, 24, 12, 8)


class PlainRecipe(Recipe):
    def architecture(self, shape: Architecture, records: Sequence[Record]) -> Architecture:
        sample = records[:: 1 + len(records) // MOST_SAMPLED]
        cases = [found for found in in_parallel(_sizes, sample) if found]
        if not cases:  # The data set's check says why.
            return shape
        longest = float(np.median([side for side, _ in cases]))
        shares = np.ma.masked_equal([thickness for _, each in cases for thickness in each], 0)
        cells = min(WANTED_THICKNESS / float(np.ma.median(shares, 0).filled(1).min()), longest)
        size = 32 * math.ceil(min(max(cells, LEAST_SIZE), MOST_SIZE) / 32)
        widths = (*shape.widths, shape.widths[-1] // 2) if len(shape.widths) == len(WIDTHS) - 1 else WIDTHS
        return replace(
            shape, size=size, widths=widths, separable=False, presence=True, positional=True, standardise=False
        )

    def crop(self, case: Case) -> Crop:
        return case.photo.square

    def warp(self, size: int, rng: Generator) -> Floats:
        # People often centre what they want outlined, and the network should be able to see that.
        shift = 0.03 * (rng.random() < 0.25)
        return affine(plain_places(size), rng, turn=0.25, zoom=0.12, stretch=0.03, shift=shift, flips=(False, False))

    def recolour(self, picture: Pixels, rng: Generator) -> Pixels:
        """Gently, and in step with the picture's own contrast, as values may have units."""
        mean, spread = picture.mean(), picture[::4, ::4].std()
        noise = rng.standard_normal((*picture.shape[:2], 1), np.float32) * rng.uniform(0, 0.05)
        return ((picture - mean) * rng.normal(1, 0.05) + mean + spread * (noise + rng.normal(0, 0.05))).astype(
            np.float32
        )


def _sizes(record: Record) -> tuple[int, list[Floats]] | None:
    """The picture's longer side, and for each rater each structure's thickness as a share of it: 0 if absent."""
    if not (case := open_record(record, Findings())):
        return None
    side = max(case.shape)
    return side, [2 * np.maximum(one.levels[0].max((1, 2)), 0) / side for one in case.gradings.values()]
