"""One photo's scores, in the photo's own pixels. docs/evaluation.md defines each."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from statistics import fmean

import numpy as np

from cupdisc.datasets.cases import Case
from cupdisc.datasets.grading import Grading
from cupdisc.fusion import Fusion, majority
from cupdisc.geometry import Crop, Floats, Mask, Window, enclosing, reframe, sigmoid, window_of
from cupdisc.inference.result import Result
from cupdisc.metrics import (
    SETTLED,
    boundary_distance,
    calibration_error,
    dice,
    energy_distance,
    soft_dice,
    unsure_share,
)
from cupdisc.task import Bounds

type Scores = dict[str, float]


@dataclass(frozen=True, eq=False)
class Drawn:
    """One structure, as those who graded it drew it."""

    name: str
    index: int
    raters: list[str]
    masks: Mask  # (raters, rows, columns).
    reference: Mask
    window: Window

    def on(self, window: Window) -> Drawn:
        masks, reference = (reframe(own, self.window, window) for own in (self.masks, self.reference))
        return replace(self, masks=masks, reference=reference, window=window)

    def tightened(self) -> Drawn:
        inner = window_of(self.masks.any(0) | self.reference)
        rows, columns = (slice(a.start + b.start, a.start + b.stop) for a, b in zip(self.window, inner, strict=True))
        return self.on((rows, columns))

    @cached_property
    def votes(self) -> np.ndarray:
        return self.masks.sum(0, dtype=np.uint16)

    def consensus_scores(self, chances: Floats) -> Scores:
        inside = chances >= 0.5
        scores = {"dice": dice(inside, self.reference), "boundary_px": boundary_distance(inside, self.reference)}
        return self.named(scores | {"unsure_share": unsure_share(chances)})

    def rater_scores(self, chances: Floats) -> Scores:
        """`chances` holds a prediction for each rater."""
        inside, predicted, shares = chances >= 0.5, chances.mean(0), self.votes / len(self.masks)
        each = {f"{rater}:dice": dice(*pair) for rater, *pair in zip(self.raters, inside, self.masks, strict=True)}
        together = {
            "soft_dice": soft_dice(predicted, shares),
            "rater_dice": fmean(each.values()),
            "energy_distance": energy_distance(inside, self.masks),
            "calibration_error": calibration_error(predicted, shares),
        }
        return self.named(each | together)

    def named(self, scores: Scores) -> Scores:
        return {f"{kind}_{self.name}": value for kind, value in scores.items()}


class Truth:
    """What the raters drew on one photo, and their reference."""

    def __init__(self, case: Case, fusion: Fusion = majority) -> None:
        reference = case.reference(fusion)
        self.case, self.quantities, self.structures = case, reference.quantities(case.task), []
        window = case.window if reference.empty else enclosing([case.window, reference.window])
        masks, merged = {rater: grading.on(window) for rater, grading in case.everyone.items()}, reference.on(window)
        for index, name in enumerate(case.task.structures):
            voters, anyone = (
                [rater for rater in own if own[rater].graded[index]] for own in (case.gradings, case.everyone)
            )
            if raters := voters or anyone:
                drawn = np.stack([masks[rater][index] for rater in raters])
                self.structures.append(Drawn(name, index, raters, drawn, merged[index], window).tightened())
        each = [case.quantities(rater) for rater in case.gradings]
        values = {name: [own[name] for own in each if own[name] == own[name]] for name in case.task.quantities}
        # Of each rater who graded the quantity, or else of the adjudicator.
        self.values = {name: values[name] or [true] for name, true in self.quantities.items() if true == true}

    @cached_property
    def peers(self) -> Scores:
        """The human yardstick: each rater against the majority of the others."""
        return {
            f"peer_dice_{drawn.name}": fmean(
                dice(own, 2 * (drawn.votes - own) >= len(drawn.masks) - 1) for own in drawn.masks
            )
            for drawn in self.structures
            if len(drawn.masks) > 1
        }

    def of_result(self, result: Result, steps: Sequence[int]) -> list[Scores]:
        """After each of these recurrences. The consensus stands in for a rater whom the model does not know."""
        outlines, heads = [result.recurrences[step] for step in steps], [result.raters_at(step) for step in steps]
        scores: list[Scores] = [{} for _ in steps]
        for drawn in self.structures:
            consensus = np.stack([outline.logits[drawn.index] for outline in outlines])
            raters = np.array(
                [
                    [own.get(rater, outline).logits[drawn.index] for rater in drawn.raters]
                    for own, outline in zip(heads, outlines, strict=True)
                ]
            )
            crop = outlines[0].crop
            reach = _reach(np.maximum(consensus.max(0), raters.max((0, 1))), crop, result.shape)
            wide = drawn.on(enclosing([drawn.window, *reach]))
            for logits, scorer in ((consensus, wide.consensus_scores), (raters, wide.rater_scores)):
                for own, found in zip(scores, _each_step(scorer, logits, crop, wide.window), strict=True):
                    own |= found
        intervals = [*[{}] * (len(steps) - 1), result.intervals]
        return [
            own | self._quantity_scores(outline.quantities, bounds)
            for own, outline, bounds in zip(scores, outlines, intervals, strict=True)
        ]

    def of_mask(self, grading: Grading) -> Scores:
        scores: Scores = {}
        for drawn in self.structures:
            wide = drawn.on(enclosing([drawn.window, grading.window]))
            chances = grading.on(wide.window)[drawn.index].astype(np.float32)
            scores |= wide.consensus_scores(chances) | wide.rater_scores(np.broadcast_to(chances, wide.masks.shape))
        return scores | self._quantity_scores(grading.quantities(self.case.task), {})

    def of_refusal(self) -> Scores:
        """No Dice, and no errors to measure."""
        scores: Scores = {}
        for drawn in self.structures:
            kinds = ["dice", "soft_dice", "rater_dice", *(f"{rater}:dice" for rater in drawn.raters)]
            scores |= drawn.named(dict.fromkeys(kinds, 0.0))
        return scores | {f"{name}_coverage": 0.0 for name in self.values}

    def _quantity_scores(self, ours: Mapping[str, float], intervals: Bounds) -> Scores:
        scores: Scores = {}
        for name, values in self.values.items():
            value, true = ours[name], self.quantities[name]
            scores |= {name: value, f"{name}_reference": true}
            scores |= {f"{name}_error": abs(value - true), f"{name}_bias": value - true}
            if name in intervals:
                low, high = intervals[name]
                scores |= {f"{name}_coverage": fmean(low <= own <= high for own in values), f"{name}_width": high - low}
        return scores


def _reach(logits: Floats, crop: Crop, shape: tuple[int, int]) -> list[Window]:
    """The part of the photo outside which these chances are too low to change any score, if there is one."""
    if not (open_to_doubt := sigmoid(logits) > SETTLED).any():
        return []
    cell, cells = crop.side / len(logits), window_of(open_to_doubt, margin=1)
    rows, columns = (
        slice(*np.clip([np.floor(start + span.start * cell), np.ceil(start + span.stop * cell)], 0, end).astype(int))
        for span, start, end in zip(cells, (crop.top, crop.left), shape, strict=True)
    )
    return [(rows, columns)]


def _each_step(scorer: Callable[[Floats], Scores], steps: Floats, crop: Crop, window: Window) -> Iterator[Scores]:
    """A recurrence that changed nothing is not scored again."""
    for step, logits in enumerate(steps):
        if not (step and np.allclose(logits, steps[step - 1], rtol=0, atol=1e-4)):
            scores = scorer(sigmoid(crop.paste(logits, window)))
        yield scores
