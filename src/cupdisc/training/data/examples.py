"""Each photo, cut down once to what training needs."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cupdisc.datasets.cases import Case
from cupdisc.datasets.checks import survey
from cupdisc.datasets.records import Findings, Record
from cupdisc.fusion import PLAIN_FUSIONS
from cupdisc.geometry import Crop, Floats
from cupdisc.images.fingerprint import fingerprint
from cupdisc.images.photo import Photo
from cupdisc.nn.architecture import Architecture
from cupdisc.training.data.cache import Cache, Load
from cupdisc.training.recipe import Recipe

MODEL_LABELLED_SHARE = 0.25


@dataclass(frozen=True)
class Example:
    record: Record
    crop: Crop  # What the network should see of the photo.
    patch: Load  # The photo over that crop and its margin.
    # (outlines, S, n, n) signed distances over the patch, in its widths: the raters' in the order of `graded`, and
    # then their fusion's or their adjudicator's, unless that is the majority.
    distances: Load
    graded: dict[str, tuple[bool, ...]]  # Which structures, by rater.
    emphasis: float = 1
    fingerprint: str = ""  # Of the photo.
    digest: str = ""  # Of the outlines.
    adjudicated: bool = False
    model_labelled: bool = False


@dataclass(frozen=True)
class Cutter:
    """Cuts patches that have as much detail as the network can use."""

    recipe: Recipe
    shape: Architecture
    cache: Cache

    def region(self, crop: Crop) -> Crop:
        return crop.widened(self.recipe.margin)

    def _side(self, across_the_crop: int) -> int:
        """A margin is there for zooming, which wants more detail."""
        return round(across_the_crop * self.recipe.margin**1.55)

    @property
    def distance_side(self) -> int:
        return self._side(self.shape.grid)

    def patch(self, photo: Photo, crop: Crop) -> Load:
        return self.cache.keep(photo.cut(self.region(crop), self._side(self.shape.size)))

    def example(self, case: Case, label: str) -> Example:
        crop, gradings = self.recipe.crop(case), case.gradings.values()
        fused = [] if label == "majority" and not case.adjudicated else [case.reference(PLAIN_FUSIONS[label])]
        distances = [grading.distances(self.region(crop), self.distance_side) for grading in (*gradings, *fused)]
        return Example(
            record=case.record,
            crop=crop,
            patch=self.patch(case.photo, crop),
            distances=self.cache.keep(np.array(distances)),
            graded={rater: tuple(grading.graded) for rater, grading in case.gradings.items()},
            emphasis=self.recipe.emphasis(case),
            fingerprint=fingerprint(case.record.photo),
            digest="".join(grading.digest[:8] for grading in (*gradings, *fused)),
            adjudicated=case.adjudicated is not None,
        )


def prepare(records: Sequence[Record], findings: Findings, cutter: Cutter, label: str = "majority") -> list[Example]:
    """Check every photo and outline while caching it, and stop with all the problems found."""
    examples = survey(records, findings, lambda case: cutter.example(case, label))
    findings.settle()
    return examples


def spread_sample[Item](items: Sequence[Item], most: int) -> Sequence[Item]:
    return [items[index] for index in np.linspace(0, len(items) - 1, min(most, len(items)), dtype=int)]


def sampling_shares(examples: Sequence[Example]) -> Floats:
    """How often to show each example: small data sets and many raters count for more."""
    sizes = Counter(example.record.dataset for example in examples)
    weights = np.array([sizes[one.record.dataset] ** -0.5 * len(one.graded) ** 0.25 * one.emphasis for one in examples])
    pseudo = np.array([example.model_labelled for example in examples])
    if pseudo.any():
        weights[pseudo] *= (
            MODEL_LABELLED_SHARE / (1 - MODEL_LABELLED_SHARE) * weights[~pseudo].sum() / weights[pseudo].sum()
        )
    return weights / weights.sum()
