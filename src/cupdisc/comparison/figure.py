"""The paper's Figure 2: the EM-like methods beside each recurrence."""

import math
from collections.abc import Mapping, Sequence

from cupdisc.comparison.runs import OURS, Run
from cupdisc.datasets.cases import Case, open_record
from cupdisc.datasets.records import Findings, Record
from cupdisc.datasets.writing import photo_names
from cupdisc.evaluation.traced import Traced
from cupdisc.fusion import majority
from cupdisc.inference.model import Model
from cupdisc.report.cards import PhotoCard, card_of
from cupdisc.report.views import views_side_by_side

METHODS = ("aggnet", "cl", "cm")
PHOTOS = 3
REFERENCE = "majority"


def figure(models: Mapping[Run, Model], records: Sequence[Record]) -> dict[str, list[PhotoCard]]:
    """By photo. They are evenly spaced, never chosen."""
    firsts, names = {run.name: model for run, model in reversed(list(models.items()))}, photo_names(records)
    cases = (open_record(record, Findings()) for record in records[:: math.ceil(len(records) / PHOTOS)])
    return {names[case.record.photo]: cards for case in cases if case and (cards := _row(case, firsts))}


def _row(case: Case, models: Mapping[str, Model]) -> list[PhotoCard]:
    results = {name: models[name].predict(case.record.photo) for name in (*METHODS, OURS) if name in models}
    outlines = {name: result.consensus for name, result in results.items() if name != OURS and result.segmentation}
    steps = results[OURS].recurrences if OURS in results else []
    outlines |= {f"recurrence {number}": step for number, step in enumerate(steps, 1)}
    views = views_side_by_side(
        case, {REFERENCE: case.reference(majority)}, list(map(Traced.of_outline, outlines.values()))
    )
    return [
        card_of(case.task.reporting(), view, name, "", ours=name, everyone=[REFERENCE])
        for name, view in zip(outlines, views, strict=True)
    ]
