"""Examples as batches of crops, each with every rater's outline."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

from cupdisc.geometry import Floats, Pixels
from cupdisc.inference.evidence import EDGE_SOFTNESS
from cupdisc.nn.architecture import Architecture
from cupdisc.nn.self_fusion import vote
from cupdisc.training.augmentation.warps import look_up, plain_places
from cupdisc.training.data.batch import Batch
from cupdisc.training.data.examples import Example
from cupdisc.training.recipe import Recipe


@dataclass(frozen=True)
class Crops:
    """Given an `rng`, they are augmented."""

    recipe: Recipe
    shape: Architecture
    raters: Sequence[str]
    flips: tuple[bool, bool]

    def batch(self, examples: Sequence[Example], rng: Generator | None) -> Batch:
        pictures, labels, grid = [], [], self.shape.grid
        structures = len(next(iter(examples[0].graded.values())))
        drawn = torch.zeros(len(examples), len(self.raters), structures, grid, grid)
        graded = torch.zeros(drawn.shape[:3])
        for index, example in enumerate(examples):
            picture, places = self._crop(example.patch(), rng)
            outlines = self._outlines(example.distances(), places)
            which = torch.tensor(list(example.graded.values()), dtype=torch.float32)
            for rater, outline, own in zip(example.graded, outlines, which, strict=False):
                if rater in self.raters:
                    drawn[index, self.raters.index(rater)], graded[index, self.raters.index(rater)] = outline, own
            fused = len(outlines) > len(which) or len(which) == 1
            pictures.append(picture)
            labels.append(outlines[-1] if fused else vote(outlines[None], which[None, ..., None, None])[0])
        flags = torch.tensor([(not example.model_labelled, example.adjudicated) for example in examples]).float()
        return Batch(as_tensor(pictures), drawn, graded, torch.stack(labels), *flags.T)

    def pictures(self, patches: Sequence[Pixels], rng: Generator | None) -> Tensor:
        return as_tensor([self._crop(patch, rng)[0] for patch in patches])

    def _crop(self, patch: Pixels, rng: Generator | None) -> tuple[Pixels, Floats]:
        places = self.recipe.warp(self.shape.size, self.flips, rng) if rng else plain_places(self.shape.size)
        picture = look_up(patch, self.recipe.margin, places)
        return self.recipe.recolour(picture, rng) if rng else picture, places

    def _outlines(self, distances: Floats, places: Floats) -> Tensor:
        grid, margin = self.shape.grid, self.recipe.margin
        cells = cv2.resize(places, (grid, grid), interpolation=cv2.INTER_AREA)
        scale = margin * grid / EDGE_SOFTNESS
        moved = [[look_up(one, margin, cells, outside=-10 / scale) for one in outline] for outline in distances]
        return (torch.from_numpy(np.array(moved)) * scale).sigmoid()


def as_tensor(pictures: Sequence[Pixels]) -> Tensor:
    return torch.from_numpy(np.stack(pictures)).permute(0, 3, 1, 2).float()
