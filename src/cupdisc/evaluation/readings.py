"""What a study of raters keeps of one photo."""

from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from cupdisc.datasets.cases import Case
from cupdisc.datasets.grading import Grading
from cupdisc.datasets.records import Record
from cupdisc.evaluation.traced import Traced
from cupdisc.geometry import Floats
from cupdisc.inference.model import Model
from cupdisc.inference.result import Result
from cupdisc.metrics import dice

MODEL = "(model)"


@dataclass(frozen=True)
class Readings:
    record: Record
    values: dict[str, Floats]  # By rater: the study's measures, then the log of each structure's area.
    profiles: dict[str, Floats]
    dice: dict[tuple[str, str], Floats]  # By pair of raters, for each structure. NaN unless both graded it.
    expertness: dict[str, float]  # By rater, where 1 is an equal share.
    untouched: list[str]  # Raters who gave a model's outline back as it was. They have no other entry.
    model: Traced | None


def readings_of(case: Case, model: Model | None) -> Readings:
    untouched = [rater for rater in case.gradings if rater in case.record.untouched]
    gradings = {
        rater: grading for rater, grading in case.gradings.items() if rater not in (*untouched, case.record.adjudicator)
    }
    expertness, outline = {}, None
    if model and (result := model.predict(case.photo_for(model.task))).segmentation:
        outline = Traced.of_outline(result.consensus)
        expertness = (
            _shares(model.predict(case.photo_for(model.task), drawn=gradings), gradings) if len(gradings) > 1 else {}
        )
        gradings[MODEL] = _as_drawn(result)
    # Those left out stay for the place that they mark, which a photo with no other outline would lack.
    case, study = replace(case, gradings=case.gradings | gradings), case.task.study()
    values = {
        rater: np.array([*map(study.measure(case, rater).get, study.measures), *_log_areas(grading)], float)
        for rater, grading in gradings.items()
    }
    profiles, window = {rater: study.profile(case, rater) for rater in gradings}, case.window
    masks = {rater: grading.on(window) for rater, grading in gradings.items()}
    overlaps: dict[tuple[str, str], Floats] = {
        (a, b): np.where(both, list(map(dice, masks[a], masks[b], strict=True)), np.nan)
        for a, b in combinations(gradings, 2)
        if (both := np.logical_and(gradings[a].graded, gradings[b].graded)).any()
    }
    return Readings(case.record, values, profiles, overlaps, expertness, untouched, outline)


def _log_areas(grading: Grading) -> Floats:
    areas = np.count_nonzero(grading.masks, (1, 2))
    return np.log(np.where(areas, areas, np.nan))


def _as_drawn(result: Result) -> Grading:
    window = result.consensus.crop.window(*result.shape)
    return Grading.of_masks(result.consensus.inside(window), window=window)


def _shares(result: Result, gradings: dict[str, Grading]) -> dict[str, float]:
    """Where structures nest, on the innermost: raters differ most there."""
    if not result.segmentation:
        return {}
    shares: dict[str, list[float]] = {}
    for index, name in list(enumerate(result.task.structures))[-1 if result.task.nested else 0 :]:
        weights = {rater: own[name] for rater, own in result.expertness.items() if gradings[rater].graded[index]}
        if len(weights) > 1 and (total := sum(weights.values())):
            for rater, weight in weights.items():
                shares.setdefault(rater, []).append(weight * len(weights) / total)
    return {rater: float(np.mean(own)) for rater, own in shares.items()}
