"""Every run against every reference, on the same photos."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from cupdisc.comparison.runs import OURS, Run
from cupdisc.datasets.cases import Case, open_record
from cupdisc.datasets.checks import survey
from cupdisc.datasets.records import Findings, Record
from cupdisc.evaluation.pictures import case_view
from cupdisc.fusion import Fusion, majority
from cupdisc.geometry import Floats, Mask, enclosing, reframe, sigmoid
from cupdisc.inference.model import Model
from cupdisc.inference.result import Result
from cupdisc.metrics import dice, unsure_share

UNSURE = "unsure"
IN_FIGURE = ("aggnet", "cl", "cm")
FIGURE_PHOTOS = 3

Key = tuple[str, int, str]  # A run's name, a recurrence (-1 for the last), and a reference, a rater or UNSURE.


@dataclass(frozen=True)
class Scores:
    photos: list[dict[Key, Floats]]  # Disc and cup, as means over the seeds. NaN where not graded.
    patients: list[object]

    def of(self, key: Key) -> Floats:
        """(photos, 2)."""
        return np.array([photo.get(key, [np.nan] * 2) for photo in self.photos])


def score_runs(
    models: Mapping[Run, Model], references: Mapping[str, Fusion], records: Sequence[Record], findings: Findings
) -> Scores:
    def visit(case: Case) -> tuple[dict[Key, Floats], object]:
        drawings = case.drawings(case.surroundings, with_picture=True)
        graded = np.logical_or.reduce(drawings.graded)
        truths = {name: (fusion(drawings).mask, graded) for name, fusion in references.items()}
        truths |= {
            rater: (drawings.masks[index], drawings.graded[index]) for index, rater in enumerate(drawings.raters)
        }
        found: dict[Key, list[Floats]] = {}
        for run, model in models.items():
            result = model.predict(case.record.photo)
            for step in [-1, *range(model.card.settings["shape"]["recurrences"] if run.name == OURS else 0)]:
                for against, value in _against(result, step, case, truths).items():
                    found.setdefault((run.name, step, against), []).append(value)
        return {key: np.mean(values, 0) for key, values in found.items()}, case.record.patient or case.record.photo

    scored = survey(records, findings, visit)
    findings.settle()
    return Scores([photo for photo, _ in scored], [patient for _, patient in scored])


def _against(result: Result, step: int, case: Case, truths: Mapping[str, tuple[Mask, Mask]]) -> dict[str, Floats]:
    if not result.segmentation:
        return {name: np.where(graded, 0.0, np.nan) for name, (_, graded) in truths.items()}
    window = enclosing([case.surroundings, result.segmentation.crop.window(*case.shape)])
    consensus, heads = result.recurrences[step].within(window), result.raters_at(step)
    scores = {UNSURE: np.array([100 * unsure_share(chances) for chances in sigmoid(consensus)])}
    for name, (masks, graded) in truths.items():
        ours = heads[name].within(window) if name in case.gradings and name in heads else consensus
        scores[name] = np.where(graded, list(map(dice, ours >= 0, reframe(masks, case.surroundings, window))), np.nan)
    return scores


def figure(models: Mapping[Run, Model], records: Sequence[Record]) -> list[list[dict[str, Any]]]:
    """Evenly spaced photos, never chosen ones: the EM-like methods beside each recurrence."""
    firsts = {run.name: model for run, model in reversed(list(models.items()))}
    rows = []
    for record in records[:: -(-len(records) // FIGURE_PHOTOS)]:
        if case := open_record(record, Findings()):
            results = {name: firsts[name].predict(record.photo) for name in (*IN_FIGURE, OURS) if name in firsts}
            outlines = {
                name: result.consensus for name, result in results.items() if name != OURS and result.segmentation
            }
            steps = results[OURS].recurrences if OURS in results else []
            outlines |= {
                f"recurrence {number}" + ", final" * (number == len(steps)): step
                for number, step in enumerate(steps, 1)
            }
            merged = replace(case, gradings={"/majority": case.fused(majority)[0]})
            rows.append(
                [
                    case_view(merged, record.photo.name, outline.contours) | {"photo": name}
                    for name, outline in outlines.items()
                ]
            )
    return [row for row in rows if row]
