"""How the fundus is trained: on crops around the disc, through many cameras, after a locator."""

import string
from collections.abc import Mapping, Sequence
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator
from torch import Tensor

from cupdisc.datasets.cases import Case
from cupdisc.geometry import Crop, Floats, Pixels
from cupdisc.images.photo import Photo
from cupdisc.inference.runtime import Graph
from cupdisc.tasks.fundus.cameras import another_camera
from cupdisc.tasks.fundus.framing import EXTRA_PASSES
from cupdisc.tasks.fundus.locator.network import LocatorNetwork
from cupdisc.tasks.fundus.locator.photos import TrainingPhoto, with_labels
from cupdisc.tasks.fundus.locator.search import Locator
from cupdisc.tasks.fundus.locator.training import discs_found, train_locator
from cupdisc.tasks.fundus.locator.views import VIEW_SIZE
from cupdisc.training.augmentation.warps import affine, plain_places, wobble
from cupdisc.training.data.examples import Example, spread_sample
from cupdisc.training.loop import Session
from cupdisc.training.recipe import Locating, Recipe, Ungraded

CROP_DIAMETERS = 1.6  # The width of the network's crop.
LARGE_CUP = 0.65
GOOD_LOCATOR = 95  # Percent of the training discs found.


class FundusRecipe(Recipe):
    margin = 2.5 / CROP_DIAMETERS
    framing = {"crop_diameters": CROP_DIAMETERS, "view_size": VIEW_SIZE, "extra_passes": len(EXTRA_PASSES)}  # noqa: RUF012

    def crop(self, case: Case) -> Crop:
        return case.square.widened(CROP_DIAMETERS)

    def emphasis(self, case: Case) -> float:
        """Large cups are rare, and are the ones that matter."""
        ratios = [case.quantities(rater)["vcdr"] for rater, grading in case.gradings.items() if grading.graded[1]]
        return 1.5 if ratios and np.mean(ratios) >= LARGE_CUP else 1

    def warp(self, size: int, flips: tuple[bool, bool], rng: Generator) -> Floats:
        places = affine(plain_places(size), rng, turn=0.25, zoom=0.15, stretch=0.055, shift=0.03, flips=flips)
        places = wobble(places, rng, 0.0075)
        if rng.random() < 0.5:
            # Swell or shrink the disc's inside, so that the network cannot get by on the usual cup size.
            inward = np.maximum(0, 1 - (2 * CROP_DIAMETERS) ** 2 * (places[..., 0] ** 2 + places[..., 1] ** 2))
            places *= cv2.merge([1 + np.float32(rng.uniform(-0.45, 0.3)) * inward] * 2)
        return places

    def recolour(self, picture: Pixels, rng: Generator) -> Pixels:
        picture = another_camera(picture, rng)
        return _captioned(picture, rng) if rng.random() < 0.03 else picture

    def locating(self, pretrained: bool) -> Locating:
        return DiscLocating(LocatorNetwork(pretrained))


def _captioned(picture: Pixels, rng: Generator) -> Pixels:
    """Screenshots and teaching files have text across them."""
    text = "".join(rng.choice(list(string.ascii_letters + string.digits + " " * 12), 24))
    ink, start = (255 * rng.integers(2, size=3)).tolist(), (rng.uniform(-0.5, 0.5), rng.uniform(0.2, 0.9))
    corner, scale = [int(share * len(picture)) for share in start], rng.uniform(0.3, 1)
    return cv2.putText(picture, text, corner, cv2.FONT_HERSHEY_SIMPLEX, scale, ink, 1 + (scale > 0.7), cv2.LINE_AA)


class DiscLocating(Locating):
    network: LocatorNetwork

    def start_from(self, stored: Mapping[str, Tensor]) -> None:
        self.network.start_from(stored)

    def suits(self, examples: Sequence[Example]) -> bool:
        return discs_found(self.network, _graded(spread_sample(examples, 200))) >= GOOD_LOCATOR

    def fit(
        self,
        session: Session,
        training: Sequence[Example],
        watched: Sequence[Example],
        ungraded: Ungraded,
        steps: int,
        deadline: float | None,
    ) -> None:
        train_locator(
            self.network,
            _graded(training),
            with_labels(ungraded),
            session.cache,
            session.accelerator,
            session.checkpoint,
            session.seed,
            steps=steps,
            deadline=deadline,
            watched=_graded(watched),
        )

    def as_onnx(self) -> bytes:
        return self.network.as_onnx()

    def crop(self, graph: Graph, photo: Photo) -> Crop | None:
        found = Locator(graph, VIEW_SIZE).find(photo)
        return found.disc.widened(CROP_DIAMETERS) if found else None


def _graded(examples: Sequence[Example]) -> list[TrainingPhoto]:
    return [
        TrainingPhoto(Path(one.record.photo), one.record.dataset, one.crop.widened(1 / CROP_DIAMETERS), one.record.eye)
        for one in examples
    ]
