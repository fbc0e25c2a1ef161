"""Training batches for the locator: whole photos, close-ups, views that miss the disc, and other things."""

from collections.abc import Sequence

import cv2
import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

from cupdisc.geometry import Crop, Pixels
from cupdisc.training.cameras import another_camera
from cupdisc.training.crops import as_tensor
from cupdisc.training.distractors import add_glare, distractor
from cupdisc.training.examples import FIELD_SIZE, PATCH_DIAMETERS, PATCH_SIZE, Example

VIEW_SIZE = 128
DISC_ON_PATCH = Crop(PATCH_SIZE / 2, PATCH_SIZE / 2, PATCH_SIZE / PATCH_DIAMETERS)


def view_batch(examples: Sequence[Example], rng: Generator) -> tuple[Tensor, Tensor, Tensor]:
    """Pictures, their discs' squares as shares of the side, and whether each has a disc."""
    pictures, discs = zip(*(_view(example, rng) for example in examples), strict=True)
    squares = [(disc.x, disc.y, disc.side) if disc else (0.5, 0.5, 1) for disc in discs]
    present = [disc is not None for disc in discs]
    return as_tensor(pictures), torch.tensor(squares).float(), torch.tensor(present).float()


def _view(example: Example, rng: Generator) -> tuple[Pixels, Crop | None]:
    if rng.random() < 0.12:
        picture, disc = distractor(VIEW_SIZE, rng), None
    else:
        picture, disc = _turned(*_framed(example, rng), rng)
        if rng.random() < 0.25:
            add_glare(picture, rng)
    picture = another_camera(picture, rng)
    picture = _through_aperture(picture, disc, rng) if rng.random() < 0.35 else picture
    return picture, disc if disc and 0 < disc.x < 1 and 0 < disc.y < 1 else None


def _framed(example: Example, rng: Generator) -> tuple[Pixels, Crop]:
    source, disc, kind = example.field(), example.disc, rng.random()
    if kind < 0.45:  # The whole photo.
        x, y = rng.normal(FIELD_SIZE / 2, FIELD_SIZE / 20, 2)
        frame = Crop(x, y, FIELD_SIZE * np.exp(rng.uniform(-0.2, 0.45)))
    elif kind < 0.6:  # A ready-made crop.
        source, disc = example.patch(), DISC_ON_PATCH
        frame = _beside(disc, disc.side * rng.uniform(1.05, PATCH_DIAMETERS), rng.normal(0, 0.06, 2))
    else:  # A narrower field, with the disc anywhere up to its edge, or beyond it.
        side = max(FIELD_SIZE * rng.uniform(0.35, 0.9), 1.5 * disc.side)
        offset = rng.uniform(-0.48, 0.48, 2)
        if kind > 0.82:  # Towards the photo's middle, so that the view is still of retina.
            offset = np.array(
                [np.copysign(0.5 + rng.uniform(0.3, 1) * disc.side / side, FIELD_SIZE / 2 - disc.x), offset[1]]
            )
        frame = _beside(disc, side, offset)
    return frame.cut(source, VIEW_SIZE), frame.from_photo(disc, 1)


def _beside(disc: Crop, side: float, offset: np.ndarray) -> Crop:
    return Crop(disc.x + offset[0] * side, disc.y + offset[1] * side, side)


def _turned(picture: Pixels, disc: Crop, rng: Generator) -> tuple[Pixels, Crop]:
    x, y = disc.x, disc.y
    if rng.random() < 0.5:
        picture, x = picture[:, ::-1], 1 - x
    if rng.random() < 0.5:
        picture, y = picture[::-1], 1 - y
    if rng.random() < 0.2:
        picture, x, y = picture.swapaxes(0, 1), y, x
    return np.ascontiguousarray(picture), Crop(x, y, disc.side)


def _through_aperture(picture: Pixels, disc: Crop | None, rng: Generator) -> Pixels:
    """Give any picture a camera's round field, so that the field alone proves nothing."""
    radius, half_height = rng.uniform(0.46, 0.6), rng.uniform(0.33, 0.7)
    if disc and 0 < disc.x < 1 and 0 < disc.y < 1:
        radius = max(radius, np.hypot(disc.x - 0.5, disc.y - 0.5) + disc.side / 4)
        half_height = max(half_height, abs(disc.y - 0.5) + disc.side / 4)
    line = (np.arange(VIEW_SIZE) + 0.5) / VIEW_SIZE - 0.5
    inside = (np.hypot(line, line[:, None]) < radius) & (np.abs(line[:, None]) < half_height)
    surround = np.full_like(picture, rng.choice([0, 0, 0, 0, 10, 128, 255]))
    return cv2.copyTo(picture, inside.view(np.uint8), surround)
