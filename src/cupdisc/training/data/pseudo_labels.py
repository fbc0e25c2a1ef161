"""Outlines from a teacher, for photos and structures that no person graded."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from cupdisc.datasets.records import Record
from cupdisc.geometry import Crop, Floats, signed_distances
from cupdisc.inference.model import Model
from cupdisc.inference.outline import Outline
from cupdisc.parallel import in_parallel
from cupdisc.progress import log
from cupdisc.training.data.examples import Cutter, Example
from cupdisc.training.recipe import UngradedPhoto

KEPT_SHARE = 0.85  # Of the photos that the teacher can read, by quality.


def pseudo_labelled(photos: Sequence[UngradedPhoto], teacher: Model, cutter: Cutter) -> list[Example]:
    """The teacher averages many views of a clean photo; the student must then match it on a single spoilt one."""

    def label(ungraded: UngradedPhoto) -> tuple[float, Example] | None:
        photo = teacher.task.read(ungraded.path)
        result = teacher.predict(photo, thorough=True)
        if result.quality is None:
            return None
        crop = result.consensus.crop
        distances = np.array([_distances(result.raters[rater], crop, cutter) for rater in teacher.panel])
        return result.quality, Example(
            Record(ungraded.path, f"ungraded {ungraded.dataset}", {}, task=teacher.task),
            crop,
            cutter.patch(photo, crop),
            cutter.cache.keep(distances),
            dict.fromkeys(teacher.panel, (True,) * len(teacher.structures)),
            model_labelled=True,
        )

    read = sorted(filter(None, in_parallel(label, photos)), key=lambda pair: -pair[0])
    kept = [example for _, example in read[: round(KEPT_SHARE * len(read))]]
    log.info("The teacher labelled %d of %d ungraded photos.", len(kept), len(photos))
    return kept


def filled_in(examples: Sequence[Example], structures: Sequence[int], teacher: Model, cutter: Cutter) -> list[Example]:
    """With the teacher's outlines of `structures` as every rater's, so that tuning does not forget them."""

    def fill(example: Example) -> Example:
        result = teacher.predict(example.record.photo, at=(example.crop.x, example.crop.y))
        if not result.segmentation:
            return example
        distances = example.distances()
        distances[:, structures] = _distances(result.consensus, example.crop, cutter)[structures]
        graded = {
            rater: tuple(own or index in structures for index, own in enumerate(which))
            for rater, which in example.graded.items()
        }
        return replace(example, distances=cutter.cache.keep(distances), graded=graded)

    return list(in_parallel(fill, examples))


def _distances(outline: Outline, crop: Crop, cutter: Cutter) -> Floats:
    side = cutter.distance_side
    return signed_distances(outline.crop.move(outline.logits, cutter.region(crop), 3 * side) > 0, side)
