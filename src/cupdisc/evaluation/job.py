"""Scoring every photo of a data set."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cupdisc.datasets.cases import Case, open_record
from cupdisc.datasets.checks import survey
from cupdisc.datasets.records import Findings, Record, Source
from cupdisc.errors import NothingDrawnError, raise_all
from cupdisc.evaluation.pictures import case_view
from cupdisc.evaluation.scoring import Guess, Scores, Truth, peer_scores, score
from cupdisc.evaluation.summary import by_rater, shrinkage, summarise, without_raters
from cupdisc.fusion import Fusion, majority
from cupdisc.geometry import Floats
from cupdisc.inference.model import Model
from cupdisc.inference.result import Result

WORST_SHOWN = 6


@dataclass(frozen=True)
class Scored:
    record: Record
    status: str
    recurrences: list[Scores]
    peers: Mapping[str, float]
    outline: Mapping[str, Floats]  # Our contours, for the page.

    def row(self) -> dict[str, Any]:
        return {"photo": str(self.record.photo), "status": self.status} | self.recurrences[-1] | dict(self.peers)


Scorer = Callable[[Case], Scored]


@dataclass(frozen=True)
class Evaluation:
    rows: list[dict[str, Any]]  # scores.csv
    summary: dict[str, Any]  # summary.json
    worst: list[dict[str, Any]]  # Views for the page.


def model_scorer(model: Model, fusion: Fusion = majority) -> Scorer:
    return lambda case: score_result(case, model.predict(case.record.photo), fusion)


def score_result(case: Case, result: Result, fusion: Fusion = majority, each_recurrence: bool = True) -> Scored:
    found = result.segmentation
    truth = Truth.of(case, fusion, found.crop.window(*case.shape) if found else None)
    steps = range(len(result.recurrences))[0 if each_recurrence else -1 :]
    scores = [score(Guess.of_result(result, truth, step), truth) for step in steps] or [score(None, truth)]
    return Scored(case.record, result.status, scores, peer_scores(truth), result.consensus.contours if found else {})


def mask_scorer(masks: Mapping[Path, Source], fusion: Fusion) -> Scorer:
    """For another tool's masks. A photo with no mask, or an empty one, counts as refused."""

    def scorer(case: Case) -> Scored:
        source = masks.get(case.record.photo)
        try:
            grading = case.read(source) if source else None
        except NothingDrawnError:
            grading = None
        truth = Truth.of(case, fusion, grading.window if grading else None)
        scores = score(Guess.of_mask(grading, truth) if grading else None, truth)
        scores.pop("vcdr_coverage", None)  # Masks come with no interval.
        return Scored(
            case.record,
            "ok" if grading else "refused",
            [scores],
            peer_scores(truth),
            grading.contours if grading else {},
        )

    return scorer


def evaluate(records: Sequence[Record], findings: Findings, scorer: Scorer, full_photos: bool = False) -> Evaluation:
    """`full_photos` is for a reference that looks at the photo."""
    scored = survey(records, findings, scorer, None if full_photos else 1)
    raise_all(findings.errors)
    rows = [photo.row() for photo in scored]
    patients = [(photo.record.dataset, photo.record.patient or photo.record.photo) for photo in scored]
    final, steps = summarise(rows, patients), max(len(photo.recurrences) for photo in scored)
    # A refused photo has one entry, which stands for every recurrence.
    earlier = [
        summarise([photo.recurrences[step % len(photo.recurrences)] for photo in scored], patients)
        for step in range(steps - 1)
    ]
    summary = {
        "photos": len(rows),
        **{status: sum(row["status"] == status for row in rows) for status in ("review", "refused")},
        "scores": without_raters(final),
        "raters": by_rater(final),
        **shrinkage(rows),
        "recurrences": [without_raters(step) | {"raters": by_rater(step)} for step in (*earlier, final)],
    }
    ranked = sorted(scored, key=lambda photo: photo.row()["dice_disc"] + photo.row().get("dice_cup", 100))
    return Evaluation(rows, summary, [view for photo in ranked[:WORST_SHOWN] if (view := _view(photo))])


def _view(photo: Scored) -> dict[str, Any] | None:
    case, scores = open_record(photo.record, Findings()), photo.recurrences[-1]
    dice = " / ".join(f"{scores[name]:.1f}" for name in ("dice_disc", "dice_cup") if name in scores)
    return case_view(case, f"Dice {dice}, {photo.status}", photo.outline) if case else None
