"""One photo's scores, in the photo's own pixels. docs/evaluation.md defines each."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from cupdisc.datasets.cases import Case
from cupdisc.datasets.grading import Grading
from cupdisc.fusion import Drawings, Fusion, majority, needs_picture
from cupdisc.geometry import STRUCTURES, Floats, Mask, Window, enclosing, sigmoid
from cupdisc.inference.result import Result
from cupdisc.measure.ratio import vcdr_of_masks
from cupdisc.metrics import boundary_distance, calibration_error, dice, energy_distance, soft_dice, unsure_share

Scores = dict[str, float]


@dataclass(frozen=True, eq=False)
class Truth:
    """The raters' outlines on a window that holds theirs and ours."""

    window: Window
    drawings: Drawings
    reference: Mask  # (2, rows, columns).
    ratios: list[float]  # Of each rater who graded the cup.

    @classmethod
    def of(cls, case: Case, fusion: Fusion, ours: Window | None) -> "Truth":
        window = enclosing(filter(None, [case.surroundings, ours]))
        drawings = case.drawings(window, with_picture=needs_picture(fusion))
        ratios = [grading.vcdr for grading in case.gradings.values() if grading.cup_graded]
        return cls(window, drawings, fusion(drawings).mask, ratios)

    @property
    def structures(self) -> list[tuple[int, str]]:
        """Those that somebody graded."""
        return [(index, name) for index, name in enumerate(STRUCTURES) if self.drawings.graded[:, index].any()]


@dataclass(frozen=True, eq=False)
class Guess:
    """What is scored, on a `Truth`'s window."""

    chances: Floats  # (2, rows, columns).
    raters: Floats  # (m, 2, rows, columns), for those who graded. The consensus stands in for a rater it does not know.
    vcdr: float
    interval: tuple[float, float] | None = None

    @classmethod
    def of_result(cls, result: Result, truth: Truth, recurrence: int = -1) -> "Guess":
        consensus, heads = result.recurrences[recurrence], result.raters_at(recurrence)
        raters = np.stack([heads.get(rater, consensus).within(truth.window) for rater in truth.drawings.raters])
        last = recurrence in (-1, len(result.recurrences) - 1)
        return cls(
            sigmoid(consensus.within(truth.window)),
            sigmoid(raters),
            consensus.vcdr,
            result.intervals.get("vcdr") if last else None,
        )

    @classmethod
    def of_mask(cls, grading: Grading, truth: Truth) -> "Guess":
        chances = grading.on(truth.window).astype(np.float32)
        return cls(chances, np.stack([chances] * len(truth.drawings.raters)), grading.vcdr)


def score(guess: Guess | None, truth: Truth) -> Scores:
    """A refused photo, with no guess, scores no Dice and no coverage, and has no errors to measure."""
    scores: Scores = {}
    for index, name in truth.structures:
        graders, drawn = truth.drawings.graded[:, index], truth.drawings.structure(index)
        raters = [rater for rater, graded in zip(truth.drawings.raters, graders, strict=True) if graded]
        found = dict.fromkeys(["dice", "soft_dice", "rater_dice", *(f"{rater}:dice" for rater in raters)], 0.0)
        if guess:
            found = _outline_scores(
                guess.chances[index], guess.raters[graders, index], truth.reference[index], drawn, raters
            )
        scores |= {f"{kind}_{name}": value for kind, value in found.items()}
    if truth.ratios:
        scores |= _ratio_scores(guess, truth) if guess else {"vcdr_coverage": 0.0}
    return scores


def _outline_scores(chances: Floats, predicted: Floats, reference: Mask, drawn: Mask, raters: Sequence[str]) -> Scores:
    inside, own = chances >= 0.5, predicted >= 0.5
    mean_predicted, mean_drawn = predicted.mean(0), drawn.sum(0, dtype=np.uint16) / len(drawn)
    each = {f"{rater}:dice": dice(ours, theirs) for rater, ours, theirs in zip(raters, own, drawn, strict=True)}
    return each | {
        "dice": dice(inside, reference),
        "soft_dice": soft_dice(mean_predicted, mean_drawn),
        "rater_dice": float(np.mean(list(each.values()))),
        "boundary_px": boundary_distance(inside, reference),
        "energy_distance": energy_distance(own, drawn),
        "calibration_error": calibration_error(mean_predicted, mean_drawn),
        "unsure_share": unsure_share(chances),
    }


def _ratio_scores(guess: Guess, truth: Truth) -> Scores:
    true = vcdr_of_masks(truth.reference)
    scores = {
        "vcdr": guess.vcdr,
        "vcdr_reference": true,
        "vcdr_error": abs(guess.vcdr - true),
        "vcdr_bias": guess.vcdr - true,
    }
    if guess.interval:
        low, high = guess.interval
        scores |= {
            "vcdr_coverage": float(np.mean([low <= ratio <= high for ratio in truth.ratios])),
            "vcdr_width": high - low,
        }
    return scores


def peer_scores(truth: Truth) -> Mapping[str, float]:
    """The human yardstick: each rater against the majority of the others."""
    drawings = truth.drawings
    others = [majority(drawings.without(rater)).mask for rater in range(len(drawings.masks))]
    return {
        f"peer_dice_{name}": float(
            np.mean([dice(drawings.masks[rater, index], others[rater][index]) for rater in graders])
        )
        for index, name in truth.structures
        if len(graders := np.flatnonzero(drawings.graded[:, index])) > 1
    }
