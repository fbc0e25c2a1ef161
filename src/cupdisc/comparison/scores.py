"""Every run against every reference, on the same photos."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from cupdisc.comparison.runs import OURS, Run
from cupdisc.datasets.cases import Case
from cupdisc.datasets.checks import survey
from cupdisc.datasets.grading import Grading
from cupdisc.datasets.records import Findings, Record, raters_of
from cupdisc.evaluation.summary import patient_of
from cupdisc.fusion import Fusion, majority
from cupdisc.geometry import Floats, enclosing, sigmoid
from cupdisc.inference.model import Model
from cupdisc.inference.outline import Outline
from cupdisc.inference.result import Result
from cupdisc.metrics import dice, unsure_share

UNSURE = "unsure"
SHOWN = (1, 2)  # How many real outlines the recurrence is given.
TURNS_IN_ALL = 200  # Raters take turns at being shown on each photo, as far as this allows.

type Key = tuple[str, int, str]  # A run's name, a recurrence (-1 for the last), and what it is scored against.


@dataclass(frozen=True)
class Scores:
    photos: list[dict[Key, Floats]]  # By structure, as means over the seeds. NaN where not graded.
    patients: list[object]
    raters: list[str]

    def of(self, key: Key) -> Floats:
        """(photos, S)."""
        gap = np.nan * next(iter(self.photos[0].values()))
        return np.array([photo.get(key, gap) for photo in self.photos])


def shown_keys(count: int) -> tuple[str, str, str]:
    """Against everyone; and against the raters who are not shown, without the outlines and with them."""
    return f"majority, {count} shown", f"all but {count}, none shown", f"all but {count}, {count} shown"


def score_runs(
    models: Mapping[Run, Model], references: Mapping[str, Fusion], records: Sequence[Record], findings: Findings
) -> Scores:
    places, turns = (
        {record.photo: place for place, record in enumerate(records)},
        math.ceil(TURNS_IN_ALL / len(records)),
    )

    def visit(case: Case) -> tuple[dict[Key, Floats], object]:
        truths = {name: case.reference(fusion) for name, fusion in references.items()}
        found: dict[Key, list[Floats]] = defaultdict(list)
        for run, model in models.items():
            result = model.predict(case.photo_for(model.task))
            steps = range(model.card.settings["shape"]["recurrences"] if run.name == OURS else 0)
            scores = [score for step in (-1, *steps) for score in _plain(result, step, case, truths)]
            if run.name == OURS:
                scores += _with_outlines(model, result, case, (-1, *steps), places[case.record.photo] * turns, turns)
            for step, against, values in scores:
                found[run.name, step, against].append(values)
        means = {key: np.ma.masked_invalid(own).mean(0).filled(np.nan) for key, own in found.items()}
        return means, patient_of(case.record)

    scored = survey(records, findings, visit, records[0].task.least_side)
    findings.settle()
    return Scores([photo for photo, _ in scored], [patient for _, patient in scored], raters_of(records))


def _plain(result: Result, step: int, case: Case, truths: Mapping[str, Grading]) -> Iterator[tuple[int, str, Floats]]:
    consensus, heads = _after(result, step), result.raters_at(step)
    for name, truth in {**truths, **case.gradings}.items():
        yield step, name, _dice(heads.get(name, consensus) if name in case.gradings else consensus, truth)
    if consensus:
        chances = sigmoid(consensus.within(consensus.crop.window(*case.shape)))
        yield step, UNSURE, np.array([100 * unsure_share(own) for own in chances])


def _with_outlines(
    model: Model, plain: Result, case: Case, steps: Sequence[int], first: int, turns: int
) -> Iterator[tuple[int, str, Floats]]:
    raters, everyone = list(case.gradings), case.reference(majority)
    for count in (count for count in SHOWN if count < len(raters)):
        for turn in range(first, first + min(turns, len(raters))):
            shown = [raters[(turn + offset) % len(raters)] for offset in range(count)]
            drawn = {rater: case.gradings[rater] for rater in shown}
            informed = model.predict(case.photo_for(model.task), drawn=drawn)
            rest = {rater: grading for rater, grading in case.gradings.items() if rater not in shown}
            others = replace(case, gradings=rest, adjudicated=None).reference(majority)
            for key, result, truth in zip(
                shown_keys(count), (informed, plain, informed), (everyone, others, others), strict=True
            ):
                yield from ((step, key, _dice(_after(result, step), truth)) for step in steps)


def _after(result: Result, step: int) -> Outline | None:
    return result.recurrences[step] if result.segmentation else None


def _dice(outline: Outline | None, truth: Grading) -> Floats:
    """A refused photo scores none."""
    if not outline:
        return np.where(truth.graded, 0.0, np.nan)
    window = enclosing([truth.window, outline.crop.window(*outline.shape)])
    return np.where(truth.graded, list(map(dice, outline.inside(window), truth.on(window), strict=True)), np.nan)
