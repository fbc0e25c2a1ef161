"""How raters differ from each other, and which photos they should discuss."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np

from cupdisc.datasets import consistency
from cupdisc.datasets.checks import survey
from cupdisc.datasets.records import Findings, Record
from cupdisc.errors import InputError
from cupdisc.evaluation.agreement import Effects, icc, linked_groups, rater_effects
from cupdisc.evaluation.readings import MODEL, Readings, readings_of
from cupdisc.evaluation.traced import Traced
from cupdisc.geometry import Floats
from cupdisc.inference.model import Model
from cupdisc.panels import shown_names
from cupdisc.task import Task


class Dispute(NamedTuple):
    row: dict[str, Any]
    record: Record
    raters: list[str]  # The people whose own outlines it has.
    model: Traced | None


@dataclass(frozen=True)
class RaterStudy:
    task: Task
    datasets: list[str]
    names: dict[str, str]  # As shown, by full name.
    raters: list[dict[str, Any]]  # raters.csv
    pairs: list[dict[str, Any]]  # pairs.csv
    disputes: list[Dispute]  # The most disputed first.
    groups: list[dict[str, Any]]  # Each with its raters, and their ICC by quantity.
    # By quantity and rater: their values, and the mean of the others', on shared photos.
    beside_the_others: dict[str, dict[str, tuple[Floats, Floats]]]
    around: dict[str, Floats]  # By rater: (S, places) bias in the study's profile.
    warnings: list[str]

    @property
    def adjudicate(self) -> list[dict[str, Any]]:
        """adjudicate.csv"""
        return [{"rank": rank} | dispute.row for rank, dispute in enumerate(self.disputes, 1)]


def study_raters(records: Sequence[Record], findings: Findings, model: Model | None) -> RaterStudy:
    photos = survey(records, findings, lambda case: readings_of(case, model), model.task.least_side if model else 1)
    findings.settle()
    task, untouched = photos[0].record.task, Counter(rater for photo in photos for rater in photo.untouched)
    people = sorted({rater for photo in photos for rater in photo.values}.union(untouched) - {MODEL})
    if len(people) + bool(model) < 2:
        raise InputError("There are fewer than two raters, so there is nobody to compare. Add raters, or --model.")
    raters = people + [MODEL] * bool(model)
    names = dict(zip(raters, [*shown_names(people), MODEL], strict=False))
    measures = [*task.study().measures, *(f"{name}_area" for name in task.structures)]
    table = _table([photo.values for photo in photos], raters, (len(measures),))
    effects = {measure: _effects(table[..., index], len(people)) for index, measure in enumerate(measures)}
    linked = _groups(table[:, : len(people)])
    groups = [[names[people[index]] for index in group] for group in linked]
    warnings = [
        f"These groups of raters share no photo, so they cannot be compared: {'; '.join(map(', '.join, groups))}."
    ]
    findings.warnings += warnings * (len(groups) > 1)
    warnings = [*findings.warnings, *(f"{text} They are left out here." for text in consistency.untouched(records))]
    findings.settle()
    rows = [
        {"rater": names[rater], "photos": sum(rater in photo.values for photo in photos)}
        | _biases(effects, index, task)
        | _mean_dice(_overlaps_of(rater, photos), task)
        | {"group": next((number for number, group in enumerate(linked, 1) if index in group), None)}
        | {"expertness": _expertness(rater, photos), "untouched": untouched[rater]}
        for index, rater in enumerate(raters)
    ]
    tables = {name: table[..., measures.index(name)] for name in task.quantities}
    disputes = filter(None, (_dispute(photo, names, with_model=len(people) < 2) for photo in photos))
    return RaterStudy(
        task,
        list(dict.fromkeys(photo.record.dataset for photo in photos)),
        names,
        rows,
        _pairs(photos, names, task),
        sorted(disputes, key=lambda dispute: -dispute.row["disagreement"]),
        [
            {
                "raters": shown,
                "icc": {name: icc(own[:, group]) for name, own in tables.items()},
            }
            for group, shown in zip(linked, groups, strict=True)
        ],
        {
            name: {names[rater]: _beside_the_others(own, index, len(people)) for index, rater in enumerate(raters)}
            for name, own in tables.items()
        },
        dict(zip(names.values(), _profile_biases(photos, raters, len(people), task), strict=True)),
        warnings,
    )


def _table(photos: Sequence[Mapping[str, Floats]], raters: Sequence[str], shape: tuple[int, ...]) -> Floats:
    """(photos, raters, *shape), with NaN for gaps."""
    gap = np.full(shape, np.nan)
    return np.array([[photo.get(rater, gap) for rater in raters] for photo in photos])


def _groups(table: Floats) -> list[list[int]]:
    """By the first measure that anybody graded. One with no outline of their own is in none."""
    present = ~np.isnan(table)
    groups = linked_groups(present[..., present.any((0, 1)).argmax()])
    return [group for group in groups if present[:, group].any()]


def _effects(table: Floats, people: int) -> Effects:
    """The model is measured against the people's mean, and has no part in it."""
    ours = rater_effects(table[:, :people])
    if table.shape[1] == people:
        return ours
    debiased = table[:, :people] - np.nan_to_num(ours.bias)
    pair = rater_effects(np.column_stack([_mean_of(debiased), table[:, people]]))
    return Effects(np.append(ours.bias, 2 * pair.bias[1]), np.append(ours.margin, 2 * pair.margin[1]), ours.groups)


def _profile_biases(photos: Sequence[Readings], raters: Sequence[str], people: int, task: Task) -> Floats:
    """(raters, S, places)."""
    shape = next((own.shape for photo in photos for own in photo.profiles.values()), (len(task.structures), 0))
    table, biases = _table([photo.profiles for photo in photos], raters, shape), np.empty((len(raters), *shape))
    for structure, place in np.ndindex(shape):
        biases[:, structure, place] = _effects(table[..., structure, place], people).bias
    return biases


def _mean_of(table: Floats) -> Floats:
    """Of each row's known values."""
    counts = np.count_nonzero(~np.isnan(table), 1)
    return np.nansum(table, 1) / np.where(counts, counts, np.nan)


def _beside_the_others(values: Floats, rater: int, people: int) -> tuple[Floats, Floats]:
    others = _mean_of(np.where(np.arange(people) == rater, np.nan, values[:, :people]))
    both = ~np.isnan(values[:, rater] + others)
    return values[both, rater], others[both]


def _biases(effects: Mapping[str, Effects], rater: int, task: Task) -> dict[str, float]:
    row: dict[str, float] = {}
    logs = [f"{name}_area" for name in task.structures]
    for measure, fit in effects.items():
        bounds = fit.bias[rater] + np.array([0, -fit.margin[rater], fit.margin[rater]])
        column, shown = ("bias_percent", 100 * np.expm1(bounds)) if measure in logs else ("bias", bounds)
        row |= {
            f"{measure}_{column}{end}": value for end, value in zip(("", "_low", "_high"), shown.tolist(), strict=True)
        }
    return row


def _overlaps_of(rater: str, photos: Iterable[Readings]) -> list[Floats]:
    """A person's are with people."""
    pairs = (item for photo in photos for item in photo.dice.items())
    return [scores for pair, scores in pairs if rater in pair and (rater == MODEL or MODEL not in pair)]


def _expertness(rater: str, photos: Iterable[Readings]) -> float | None:
    shares = [photo.expertness[rater] for photo in photos if rater in photo.expertness]
    return fmean(shares) if shares else None


def _mean_dice(overlaps: Sequence[Floats], task: Task) -> dict[str, float]:
    means = _mean_of(np.reshape(overlaps, (-1, len(task.structures))).T).tolist()
    return {f"dice_{structure}": mean for structure, mean in zip(task.structures, means, strict=True)}


def _pairs(photos: Sequence[Readings], names: Mapping[str, str], task: Task) -> list[dict[str, Any]]:
    overlaps = defaultdict(list)
    for photo in photos:
        for pair, scores in photo.dice.items():
            overlaps[tuple(sorted(names[rater] for rater in pair))].append(scores)
    return [
        {"rater": a, "other": b, "photos": len(scores)} | _mean_dice(scores, task)
        for (a, b), scores in sorted(overlaps.items())
    ]


def _dispute(photo: Readings, names: Mapping[str, str], with_model: bool) -> Dispute | None:
    task = photo.record.task
    if not (overlaps := {pair: scores for pair, scores in photo.dice.items() if with_model or MODEL not in pair}):
        return None
    agreement = {
        rater: np.nanmean([scores for pair, scores in overlaps.items() if rater in pair])
        for rater in dict.fromkeys(rater for pair in overlaps for rater in pair)
    }
    lowest, *others = sorted(agreement, key=agreement.__getitem__)
    row: dict[str, Any] = {
        "photo": str(photo.record.photo),
        "raters": len(agreement),
        "disagreement": 100 - float(np.nanmean(list(overlaps.values()))),
        # Of two raters who differ, or of two camps, nobody is the odd one out.
        "outlier": names[lowest] if agreement[lowest] < agreement[others[0]] - 1e-9 else "",
    }
    for index, name in enumerate(task.quantities):
        values = [value for rater in agreement if not np.isnan(value := float(photo.values[rater][index]))]
        row |= {f"{name}_lowest": min(values, default=None), f"{name}_highest": max(values, default=None)}
    people = [rater for rater in photo.values if rater != MODEL]
    return Dispute(row | _mean_dice(list(overlaps.values()), task), photo.record, people, photo.model)
