"""How plain structures are trained: on whole pictures, at the least size that keeps the thinnest one's detail."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.random import Generator

from cupdisc.datasets.cases import Case
from cupdisc.datasets.records import Record
from cupdisc.geometry import Crop, Floats, Pixels
from cupdisc.tasks.plain.layout import Layout
from cupdisc.training.augmentation.warps import affine, plain_places
from cupdisc.training.recipe import Recipe
from cupdisc.training.settings import Settings

WANTED_THICKNESS = 18  # In the network's pixels, for the thinnest structure.
LEAST_SIZE, MOST_SIZE = 96, 512
WIDTHS = (96, 64, 48, 32, 16)  # Down to cells of two pixels.


class PlainRecipe(Recipe):
    def fitted(self, settings: Settings, records: Sequence[Record]) -> Settings:
        if not (layout := Layout.of(records)):  # The data set's check says why.
            return settings
        pixels = min(WANTED_THICKNESS / layout.thinnest, layout.longest_side)
        size, shape = 32 * math.ceil(min(max(pixels, LEAST_SIZE), MOST_SIZE) / 32), settings.shape
        widths = shape.widths if len(shape.widths) == len(WIDTHS) else WIDTHS
        shape = replace(shape, size=size, widths=widths, separable=False, presence=True, detail=True, standardise=False)
        return replace(settings, shape=shape, flips=layout.symmetric)

    def crop(self, case: Case) -> Crop:
        return case.photo.square

    def warp(self, size: int, flips: tuple[bool, bool], rng: Generator) -> Floats:
        # People often centre what they want outlined, and the network should be able to see that.
        shift, turn = 0.03 * (rng.random() < 0.25), 1 if all(flips) else 0.15
        return affine(plain_places(size), rng, turn=turn, zoom=0.1, stretch=0.03, shift=shift, flips=flips)

    def recolour(self, picture: Pixels, rng: Generator) -> Pixels:
        """Gently, and in step with the picture's own contrast, as values may have units."""
        mean, spread = float(picture.mean()), float(picture[::4, ::4].std())
        noise = rng.standard_normal((*picture.shape[:2], 1), np.float32) * rng.uniform(0, 0.03)
        changed = (picture - mean) * rng.normal(1, 0.05) + mean + spread * (noise + rng.normal(0, 0.05))
        return changed.astype(picture.dtype)
