"""Each photo, cut down once to what the locator's training needs."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cupdisc.geometry import Crop, Floats
from cupdisc.images.photo import Photo, as_photo
from cupdisc.parallel import in_parallel
from cupdisc.tasks.fundus.data.synthetic import SyntheticEye
from cupdisc.tasks.fundus.locator.photos import TrainingPhoto
from cupdisc.training.data.cache import Cache, Load

FIELD_SIZE = 448
CLOSE_UP = 0.3  # A disc that takes more of a picture's side than this leaves no room for the fovea.
SYNTHETIC_EYES = 24


@dataclass(frozen=True)
class Example:
    """Places are shares of the field's side, with points as x + iy."""

    field: Load  # The whole photo without its margins.
    dataset: str
    disc: Crop | None
    eye: str = ""
    fovea: complex | None = None
    weight: float = 1  # How often it is shown, against others of its data set.


def prepare(photos: Sequence[TrainingPhoto], cache: Cache) -> list[Example]:
    return list(in_parallel(lambda known: _example(as_photo(known.path, FIELD_SIZE), known, cache), photos))


def _example(photo: Photo, known: TrainingPhoto, cache: Cache) -> Example:
    field, square = photo.field(FIELD_SIZE)
    fovea = complex(known.fovea[0] - square.left, known.fovea[1] - square.top) / square.side if known.fovea else None
    return Example(cache.keep(field), known.dataset, known.disc and square.from_photo(known.disc, 1), known.eye, fovea)


def synthetic_examples(cache: Cache) -> list[Example]:
    """So that any model can read the eyes of `cupdisc synth`."""
    rng, examples = np.random.default_rng(0), []
    for eye in [SyntheticEye.random(rng) for _ in range(SYNTHETIC_EYES)]:
        field, square = Photo.of(eye.photo(rng)).field(FIELD_SIZE)
        disc = square.from_photo(Crop(eye.x, eye.y, (eye.height + eye.width) / 2), 1)
        examples.append(Example(cache.keep(field), "", disc, weight=0.3))
    return examples


def sampling_shares(examples: Sequence[Example]) -> Floats:
    """Small data sets count for more, and ready-made crops, which offer few views, for less."""
    sizes = Counter(example.dataset for example in examples)
    weights = np.array(
        [
            example.weight
            * sizes[example.dataset] ** -0.5
            / (3 if example.disc and example.disc.side > CLOSE_UP else 1)
            for example in examples
        ]
    )
    return weights / weights.sum()
