"""Scoring every photo of a data set."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from cupdisc.datasets.cases import Case
from cupdisc.datasets.checks import survey
from cupdisc.datasets.records import Findings, Record, Source
from cupdisc.errors import NothingDrawnError, raise_all
from cupdisc.evaluation.scoring import Scores, Truth
from cupdisc.evaluation.summary import by_rater, patient_of, summarise, without_raters
from cupdisc.evaluation.traced import Traced
from cupdisc.fusion import Fusion, majority
from cupdisc.inference.model import Model
from cupdisc.inference.result import Result
from cupdisc.task import Task


@dataclass(frozen=True)
class Scored:
    record: Record
    status: str
    recurrences: list[Scores]  # A refused photo has one entry, which stands for all.
    peers: Scores
    outline: Traced | None = None

    def row(self) -> dict[str, Any]:
        return {"photo": str(self.record.photo), "status": self.status} | self.recurrences[-1] | self.peers

    @property
    def dice(self) -> Scores:
        """By structure, of those that were graded."""
        final = self.recurrences[-1]
        return {name: final[f"dice_{name}"] for name in self.record.task.structures if f"dice_{name}" in final}

    @property
    def shortfall(self) -> float:
        return sum(100 - value for value in self.dice.values())


@dataclass(frozen=True)
class Evaluation:
    photos: Sequence[Scored]
    about: Mapping[str, Any] | None = None  # What was scored, for the head of the summary.

    @property
    def task(self) -> Task:
        return self.photos[0].record.task

    @cached_property
    def rows(self) -> list[dict[str, Any]]:
        """Of `scores.csv`."""
        return self._with_fair_coverage([photo.row() for photo in self.photos])

    @cached_property
    def summary(self) -> dict[str, Any]:
        """What `summary.json` holds."""
        patients = [patient_of(photo.record) for photo in self.photos]
        earlier = (
            self._with_fair_coverage([photo.recurrences[step % len(photo.recurrences)] for photo in self.photos])
            for step in range(max(len(photo.recurrences) for photo in self.photos) - 1)
        )
        steps = [summarise(rows, patients) for rows in (*earlier, self.rows)]
        return {
            **(self.about or {}),
            "photos": len(self.photos),
            **{status: sum(photo.status == status for photo in self.photos) for status in ("review", "refused")},
            "scores": without_raters(steps[-1]),
            "raters": by_rater(steps[-1]),
            **self.task.study().summary(self.rows),
            "recurrences": [without_raters(step) | {"raters": by_rater(step)} for step in steps],
        }

    def _with_fair_coverage(self, rows: list[dict[str, Any]]) -> list[dict[str, Any]]:
        """A refused photo counts as not covered only where the others have an interval."""
        bare = {f"{name}_coverage" for name in self.task.quantities if all(f"{name}_width" not in row for row in rows)}
        return [{key: value for key, value in row.items() if key not in bare} for row in rows]


type Scorer = Callable[[Truth], Scored]


def model_scorer(model: Model, each_recurrence: bool = True) -> Scorer:
    return lambda truth: score_result(truth, model.predict(truth.case.photo_for(model.task)), each_recurrence)


def score_result(truth: Truth, result: Result, each_recurrence: bool = True) -> Scored:
    if not result.segmentation:
        return _refused(truth)
    scores = truth.of_result(result, range(len(result.recurrences))[0 if each_recurrence else -1 :])
    return Scored(truth.case.record, result.status, scores, truth.peers, Traced.of_outline(result.consensus))


def _refused(truth: Truth) -> Scored:
    return Scored(truth.case.record, "refused", [truth.of_refusal()], truth.peers)


def mask_scorer(masks: Mapping[Path, Source]) -> Scorer:
    """For another tool's masks. A photo with no mask, or one without what every picture has, counts as refused."""

    def scorer(truth: Truth) -> Scored:
        case, source = truth.case, masks.get(truth.case.record.photo)
        try:
            grading = case.read(source) if source else None
        except NothingDrawnError:
            grading = None
        if not grading:
            return _refused(truth)
        return Scored(case.record, "ok", [truth.of_mask(grading)], truth.peers, Traced.of_grading(grading, case.task))

    return scorer


def evaluate(
    records: Sequence[Record], findings: Findings, scorers: Sequence[Scorer], fusion: Fusion = majority
) -> list[Evaluation]:
    """Each photo is decoded, and its outlines are read and fused, once for all."""

    def visit(case: Case) -> list[Scored]:
        truth = Truth(case, fusion)
        return [scorer(truth) for scorer in scorers]

    scored = survey(records, findings, visit, records[0].task.least_side)
    raise_all(findings.errors)
    return [Evaluation(photos) for photos in zip(*scored, strict=True)]
