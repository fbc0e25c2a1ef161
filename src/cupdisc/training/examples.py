"""Each graded photo, cut down once to what training needs."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from cupdisc.datasets.checks import Case, survey
from cupdisc.datasets.grading import Grading
from cupdisc.datasets.records import Findings, Record
from cupdisc.fusion import PLAIN_FUSIONS
from cupdisc.geometry import Crop, Floats, signed_distance
from cupdisc.images.photo import fingerprint
from cupdisc.training.cache import Cache, Load

PATCH_DIAMETERS = 2.5  # Room to shift, turn and zoom the network's crop.
PATCH_SIZE = 320
DISTANCE_SIZE = 80
FIELD_SIZE = 320
LARGE_CUP = 0.65


@dataclass(frozen=True)
class Example:
    record: Record
    patch: Load  # PATCH_DIAMETERS of the photo around the disc.
    # (outlines, S, n, n) signed distances over the patch, in disc diameters: the raters' in the order of
    # `cups_graded`, and then their fusion's, unless that is the majority.
    distances: Load
    field: Load  # The whole photo without its margins, small.
    cups_graded: dict[str, bool]  # By rater, for those who drew the disc.
    disc: Crop  # The square around the disc, on `field`.
    vcdr: float  # The raters' mean; NaN if none graded the cup.
    fingerprint: str  # Of the photo.
    digest: str  # Of the outlines.


def prepare(records: Sequence[Record], findings: Findings, cache: Cache, label: str = "majority") -> list[Example]:
    """Check every photo and outline while caching it, and stop with all the problems found."""
    examples = survey(records, findings, lambda case: _prepare(case, cache, label))
    findings.settle()
    return examples


def _prepare(case: Case, cache: Cache, label: str) -> Example:
    gradings, disc = case.gradings.values(), case.square
    crop = disc.widened(PATCH_DIAMETERS)
    field, square = case.photo.field(FIELD_SIZE)
    fused = [] if label == "majority" else [case.fused(PLAIN_FUSIONS[label])[0]]
    return Example(
        record=case.record,
        patch=cache.keep(case.photo.cut(crop, PATCH_SIZE)),
        distances=cache.keep(np.array([distances_over(crop, grading) for grading in (*gradings, *fused)])),
        field=cache.keep(field),
        cups_graded={rater: grading.cup_graded for rater, grading in case.gradings.items()},
        disc=square.from_photo(disc, FIELD_SIZE),
        vcdr=float(np.mean([grading.vcdr for grading in gradings if grading.cup_graded] or [np.nan])),
        fingerprint=fingerprint(case.record.photo),
        digest="".join(grading.digest[:8] for grading in gradings),
    )


def distances_over(crop: Crop, grading: Grading) -> Floats:
    inside = (grading.from_window(crop).cut(255 * mask.view(np.uint8), PATCH_SIZE) > 127 for mask in grading.masks)
    small = [
        cv2.resize(signed_distance(mask), (DISTANCE_SIZE, DISTANCE_SIZE), interpolation=cv2.INTER_AREA)
        for mask in inside
    ]
    return np.stack(small) * np.float32(PATCH_DIAMETERS / PATCH_SIZE)


def sampling_shares(examples: Sequence[Example]) -> Floats:
    """How often to show each example: small data sets, many raters and large cups count for more."""
    sizes = Counter(example.record.dataset for example in examples)
    weights = np.array(
        [
            sizes[example.record.dataset] ** -0.5
            * len(example.cups_graded) ** 0.25
            * (1 + (example.vcdr >= LARGE_CUP) / 2)
            for example in examples
        ]
    )
    return weights / weights.sum()
