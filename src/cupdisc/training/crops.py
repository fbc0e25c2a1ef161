"""Training batches for the segmenter: discs moved, turned and reshaped, with every rater's outline."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

from cupdisc.geometry import STRUCTURES, Floats, Pixels
from cupdisc.nn.architecture import Architecture
from cupdisc.nn.losses import mean_where, outline_loss
from cupdisc.nn.self_fusion import vote
from cupdisc.training.cameras import another_camera, smooth_noise
from cupdisc.training.examples import PATCH_DIAMETERS, Example

CROP_DIAMETERS = 1.6  # The width of the network's crop.
EDGE_SOFTNESS = 0.012  # In disc diameters. A soft edge places the outline between the grid's cells.


class Batch(NamedTuple):
    pictures: Tensor  # (B, 3, size, size), 0..255.
    drawn: Tensor  # (B, M, S, h, w), 0..1; meaningless where not graded.
    graded: Tensor  # (B, M, S), 0 or 1.
    label: Tensor  # (B, S, h, w), 0..1: the raters' outlines merged by an ordinary fusion.
    unlabelled: Tensor | None = None  # Pictures from the camera to adapt to.

    @property
    def all_pictures(self) -> Tensor:
        return self.pictures if self.unlabelled is None else torch.cat([self.pictures, self.unlabelled])

    def mean(self, losses: Tensor) -> Tensor:
        """Of (B, S) losses, over the structures that somebody graded."""
        return mean_where(losses, self.graded.amax(1))

    def rater_loss(self, logits: Tensor) -> Tensor:
        """Of (B, M, S, h, w) logits, where graded. A photo counts once, however many graded it."""
        exists = self.graded > 0
        shares = (self.graded / self.graded.sum(1, keepdim=True))[exists]
        return mean_where(outline_loss(logits[exists], self.drawn[exists]), shares)


def as_tensor(pictures: Sequence[Pixels]) -> Tensor:
    return torch.from_numpy(np.stack(pictures)).permute(0, 3, 1, 2).float()


def crop_batch(examples: Sequence[Example], raters: Sequence[str], shape: Architecture, rng: Generator | None) -> Batch:
    """Without `rng`, the plain crops."""
    pictures, fused = [], []
    drawn = torch.zeros(len(examples), len(raters), len(STRUCTURES), shape.grid, shape.grid)
    graded = torch.zeros(drawn.shape[:3])
    for index, example in enumerate(examples):
        picture, places = _crop(example.patch(), shape.size, rng)
        pictures.append(picture)
        cells = cv2.resize(places, (shape.grid, shape.grid), interpolation=cv2.INTER_AREA)
        outlines = [soft_outlines(distances, cells) for distances in example.distances()]
        fused += outlines[len(example.cups_graded) :]
        for (rater, cup_graded), outline in zip(example.cups_graded.items(), outlines, strict=False):
            if rater in raters:
                drawn[index, raters.index(rater)] = outline
                graded[index, raters.index(rater)] = torch.tensor([1, cup_graded])
    label = torch.stack(fused) if fused else vote(drawn, torch.ones(1), graded).sigmoid()
    return Batch(as_tensor(pictures), drawn, graded, label)


def unlabelled_batch(patches: Sequence[Pixels], size: int, rng: Generator) -> Tensor:
    return as_tensor([_crop(patch, size, rng)[0] for patch in patches])


def _crop(patch: Pixels, size: int, rng: Generator | None) -> tuple[Pixels, Floats]:
    places = _random_places(size, rng) if rng else plain_places(size)
    picture = _look_up(patch, places, cv2.BORDER_CONSTANT)
    return another_camera(picture, rng) if rng else picture, places


def soft_outlines(distances: Floats, cells: Floats) -> Tensor:
    moved = np.stack([_look_up(distance, cells, cv2.BORDER_REPLICATE) for distance in distances])
    return torch.from_numpy(moved / EDGE_SOFTNESS).sigmoid()


def plain_places(size: int) -> Floats:
    """(size, size, 2): each pixel's x and y from the disc's centre, in disc diameters."""
    line = ((np.arange(size, dtype=np.float32) + 0.5) / size - 0.5) * CROP_DIAMETERS
    return np.stack(np.meshgrid(line, line), -1)


def _random_places(size: int, rng: Generator) -> Floats:
    angle = rng.normal(0, 0.25)
    turn = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    stretch = np.exp(rng.uniform(-0.13, 0.13) + rng.normal(0, 0.04, 2)) * rng.choice([-1, 1], 2)
    places = cv2.transform(plain_places(size), np.column_stack([turn * stretch, rng.normal(0, 0.045, 2)]))
    places += 0.012 * smooth_noise(rng, size, 5, 2)
    if rng.random() < 0.5:
        # Swell or shrink the disc's inside, so that the network cannot get by on the usual cup size.
        inward = np.maximum(0, 1 - 4 * (places[..., 0] ** 2 + places[..., 1] ** 2))
        places *= cv2.merge([1 + np.float32(rng.uniform(-0.45, 0.3)) * inward] * 2)
    return places


def _look_up(patch: np.ndarray, places: Floats, border: int) -> np.ndarray:
    pixels = places * np.float32(len(patch) / PATCH_DIAMETERS) + np.float32(len(patch) / 2 - 0.5)
    return cv2.remap(patch, pixels, None, cv2.INTER_LINEAR, borderMode=border)
