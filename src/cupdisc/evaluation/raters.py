"""How raters differ from each other, and which photos they should discuss."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from statistics import fmean
from typing import Any

import numpy as np

from cupdisc.datasets.cases import Case, open_record
from cupdisc.datasets.checks import survey
from cupdisc.datasets.grading import Grading
from cupdisc.datasets.records import Findings, Record
from cupdisc.errors import InputError
from cupdisc.evaluation.agreement import Effects, icc, rater_effects
from cupdisc.evaluation.pictures import case_view
from cupdisc.geometry import STRUCTURES, Floats
from cupdisc.inference.model import Model
from cupdisc.inference.result import Result
from cupdisc.measure.contours import RAYS, radii
from cupdisc.metrics import dice
from cupdisc.panels import shown_names

MODEL = "(model)"
HOURS = 12
MOST_SHOWN = 24
MEASURES = ("vcdr", "acdr", "disc_area", "cup_area")  # Areas are fitted as logs, and reported in percent.


@dataclass(frozen=True)
class Readings:
    """What is kept of one photo."""

    record: Record
    values: dict[str, Floats]  # By rater: MEASURES, then each structure's radius at each hour, in disc diameters.
    dice: dict[tuple[str, str], Floats]  # By pair of raters: disc and cup.
    say: dict[str, float]  # By rater: the learned weight on the cup, where 1 is an equal share.


@dataclass(frozen=True)
class RaterStudy:
    raters: list[dict[str, Any]]  # raters.csv
    adjudicate: list[dict[str, Any]]  # adjudicate.csv
    pairs: list[dict[str, Any]]  # pairs.csv
    groups: list[dict[str, Any]]  # Each with its raters and their ICC.
    ratios: dict[str, tuple[Floats, Floats]]  # By rater: theirs, and the mean of the others', on shared photos.
    around: dict[str, Floats]  # By rater: (2, HOURS) bias in the outlines' radii.
    views: list[dict[str, Any]]


def study_raters(records: Sequence[Record], findings: Findings, model: Model | None) -> RaterStudy:
    photos = survey(records, findings, lambda case: _readings(case, model), least_side=1)
    findings.settle()
    people = sorted({rater for photo in photos for rater in photo.values} - {MODEL})
    if len(people) < 2 and not model:
        raise InputError(f"The only rater is {people[0]}, so there is nobody to compare. Add raters, or --model.")
    raters = people + [MODEL] * bool(model)
    names = dict(zip(raters, [*shown_names(people), MODEL], strict=False))
    gap = np.full(len(MEASURES) + 2 * HOURS, np.nan)
    table = np.array([[photo.values.get(rater, gap) for rater in raters] for photo in photos])
    effects = [_effects(column, len(people)) for column in np.moveaxis(table, 2, 0)]
    linked = effects[MEASURES.index("disc_area" if np.isnan(table[:, : len(people), 0]).all() else "vcdr")].groups
    groups = [{"raters": [names[people[index]] for index in group], "icc": icc(table[:, group, 0])} for group in linked]
    shared = [
        photo for photo in photos if sum(MODEL not in pair for pair in photo.dice) or (photo.dice and len(people) < 2)
    ]
    ranked = sorted(((_dispute(photo, names), photo) for photo in shared), key=lambda pair: -pair[0]["disagreement"])
    return RaterStudy(
        [_rater_row(index, rater, names[rater], photos, effects, linked) for index, rater in enumerate(raters)],
        [{"rank": rank} | row for rank, (row, _) in enumerate(ranked, 1)],
        _pairs(photos, names),
        groups,
        {names[rater]: _beside_the_others(table[..., 0], index, len(people)) for index, rater in enumerate(raters)},
        {
            names[rater]: np.reshape([fit.bias[index] for fit in effects[len(MEASURES) :]], (2, HOURS))
            for index, rater in enumerate(raters)
        },
        [view for row, photo in ranked[:MOST_SHOWN] if (view := _view(row, photo.record, model))],
    )


def _drawn_by(result: Result) -> dict[str, Grading]:
    if not result.segmentation:
        return {}
    window = result.segmentation.crop.window(*result.shape)
    disc, cup = result.consensus.inside(window)
    return {MODEL: Grading.of((disc, window), (cup, window), MODEL)}


def _readings(case: Case, model: Model | None) -> Readings:
    square, say = case.square, {}
    if model:
        result = model.predict(case.record.photo)
        case, say = replace(case, gradings=case.gradings | _drawn_by(result)), _say(result)
    drawings, values = case.drawings(case.window), {}
    for rater, grading in case.gradings.items():
        levels, crop = grading.levels
        centre = np.array([square.x - crop.left, square.y - crop.top])
        reach = np.array([radii(structure, centre) for structure in levels]) / square.side
        # Left eyes are mirrored, so that nasal and temporal line up where the eye is known.
        hours = reach[:, :: -1 if case.record.eye == "left" else 1].reshape(2, HOURS, RAYS // HOURS).mean(2)
        disc, cup = grading.masks.sum((1, 2)).astype(float)
        if not grading.cup_graded:
            cup = hours[1] = np.nan
        values[rater] = np.array([grading.vcdr, cup / disc, np.log(disc), np.log(cup or np.nan), *hours.ravel()])
    overlaps = {
        (drawings.raters[a], drawings.raters[b]): np.where(
            drawings.graded[a] & drawings.graded[b], list(map(dice, drawings.masks[a], drawings.masks[b])), np.nan
        )
        for a, b in combinations(range(len(values)), 2)
    }
    return Readings(case.record, values, overlaps, say)


def _say(result: Result) -> dict[str, float]:
    if not result.segmentation:
        return {}
    weights, chances = result.segmentation.weights[:, 1], result.segmentation.consensus[-1, 1]
    on_the_edge = np.average((weights / weights.mean(0)).reshape(len(weights), -1), 1, np.exp(-np.abs(chances)).ravel())
    return {rater: float(say) for rater, say in zip(result.rater_names, on_the_edge, strict=True)}


def _effects(table: Floats, people: int) -> Effects:
    """The model is measured against the people's mean, and has no part in it."""
    ours = rater_effects(table[:, :people])
    if table.shape[1] == people:
        return ours
    debiased = table[:, :people] - np.nan_to_num(ours.bias)
    pair = rater_effects(np.column_stack([_mean_of(debiased), table[:, people]]))
    return Effects(np.append(ours.bias, 2 * pair.bias[1]), np.append(ours.margin, 2 * pair.margin[1]), ours.groups)


def _mean_of(table: Floats) -> Floats:
    return np.ma.masked_invalid(table).mean(1).filled(np.nan)


def _beside_the_others(ratios: Floats, rater: int, people: int) -> tuple[Floats, Floats]:
    others = _mean_of(np.where(np.arange(people) == rater, np.nan, ratios[:, :people]))
    both = ~np.isnan(ratios[:, rater] + others)
    return ratios[both, rater], others[both]


def _rater_row(
    index: int, rater: str, name: str, photos: Sequence[Readings], effects: Sequence[Effects], linked: list[list[int]]
) -> dict[str, Any]:
    row: dict[str, Any] = {"rater": name, "photos": sum(rater in photo.values for photo in photos)}
    for measure, fit in zip(MEASURES, effects, strict=False):
        bounds = fit.bias[index] + np.array([0, -fit.margin[index], fit.margin[index]])
        column, shown = (
            (f"{measure}_bias_percent", 100 * np.expm1(bounds)) if "area" in measure else (f"{measure}_bias", bounds)
        )
        row |= dict(zip((column, f"{column}_low", f"{column}_high"), shown.tolist(), strict=True))
    overlaps = [
        scores
        for photo in photos
        for pair, scores in photo.dice.items()
        if rater in pair and (rater == MODEL or MODEL not in pair)
    ]
    says = [photo.say[rater] for photo in photos if rater in photo.say]
    group = next((number for number, members in enumerate(linked, 1) if index in members), None)
    return row | _mean_dice(overlaps) | {"group": group, "expertness": fmean(says) if says else None}


def _mean_dice(overlaps: Sequence[Floats]) -> dict[str, float]:
    means = _mean_of(np.reshape(overlaps, (-1, 2)).T).tolist() if overlaps else [np.nan] * 2
    return {f"dice_{structure}": mean for structure, mean in zip(STRUCTURES, means, strict=True)}


def _pairs(photos: Sequence[Readings], names: dict[str, str]) -> list[dict[str, Any]]:
    overlaps = defaultdict(list)
    for photo in photos:
        for pair, scores in photo.dice.items():
            overlaps[tuple(sorted(names[rater] for rater in pair))].append(scores)
    return [
        {"rater": a, "other": b, "photos": len(scores)} | _mean_dice(scores)
        for (a, b), scores in sorted(overlaps.items())
    ]


def _dispute(photo: Readings, names: dict[str, str]) -> dict[str, Any]:
    overlaps = {pair: scores for pair, scores in photo.dice.items() if MODEL not in pair} or photo.dice
    agreement = {
        rater: np.nanmean([scores for pair, scores in overlaps.items() if rater in pair])
        for rater in dict.fromkeys(rater for pair in overlaps for rater in pair)
    }
    ratios = [ratio for rater in agreement if not np.isnan(ratio := float(photo.values[rater][0]))]
    return {
        "photo": str(photo.record.photo),
        "raters": len(agreement),
        "disagreement": 100 - float(np.nanmean(list(overlaps.values()))),
        # Of two raters who differ, neither is the odd one out.
        "outlier": names[min(agreement, key=lambda rater: agreement[rater])] if len(agreement) > 2 else "",
        "vcdr_lowest": min(ratios, default=None),
        "vcdr_highest": max(ratios, default=None),
    } | _mean_dice(list(overlaps.values()))


def _view(row: dict[str, Any], record: Record, model: Model | None) -> dict[str, Any] | None:
    case, result = open_record(record, Findings(), least_side=700), model and model.predict(record.photo)
    caption = f"Disagreement {row['disagreement']:.0f}." + (f" Outlier: {row['outlier']}." if row["outlier"] else "")
    ours = result.consensus.contours if result and result.segmentation else None
    return case_view(case, caption, ours) if case else None
