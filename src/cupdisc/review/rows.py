"""A run's rows with people's decisions laid over them. The journal keeps the model's reading as it was."""

import math
from collections.abc import Mapping
from typing import Any

from cupdisc.batch.journal import Record, with_eye_source
from cupdisc.review import FOLDER
from cupdisc.review.ledger import REVIEW, Decision, Ledger
from cupdisc.task import Task

SAME_READING = 0.002  # Two machines' readings of one photo differ far less, as a share.
OUTDATED = "decision_outdated"
NO_FAULT = {"status": "ok", "reason": "", "reason_code": ""}


def outdated(decision: Decision, stamp: list[Any] | None, reading: Mapping[str, Any]) -> str:
    """What has changed since it was made, if anything. To accept is to vouch for the very figures that were shown."""
    if not decision.is_of(stamp):
        return f"The photo has changed since {decision.rater} {decision.verdict} it."
    if decision.verdict == "accepted" and not is_same_reading(decision.fact("reading"), reading):
        return f"The model's reading has changed since {decision.rater} accepted it."
    return ""


def is_same_reading(seen: Mapping[str, float | None], reading: Mapping[str, Any]) -> bool:
    pairs = ((value, reading.get(name)) for name, value in seen.items())
    return all(a == b or (None not in (a, b) and math.isclose(a, b, rel_tol=SAME_READING)) for a, b in pairs)  # type: ignore[arg-type]


class Rows:
    def __init__(self, task: Task, ledger: Ledger, options: Mapping[str, Any]) -> None:
        self.task, self.ledger, self.has_masks = task, ledger, "masks" in options["exports"]
        self.tabulation = task.tabulation()

    def row(self, record: Record) -> dict[str, Any]:
        row, reading = record.row, record.reading or {}
        row |= {f"model_{name}": reading.get(name) for name in self.task.quantities}
        if not (decision := self.ledger.standing(str(record.id), REVIEW)):
            return row
        row |= {"decision": decision.verdict, "decided_by": decision.rater, "decided_at": decision.time}
        changed = outdated(decision, record.stamp, reading)
        if decision.verdict == "excluded":
            reason = f"Excluded: {decision.reason}. {changed}".strip()
            row |= dict.fromkeys(set(self.task.columns) - {"eye_source"})
            return row | {"status": "excluded", "reason": reason, "reason_code": decision.fact("code"), "mask": ""}
        if decision.verdict == "corrected":
            row = self._corrected(row, record, decision)
        elif row["status"] == "refused":
            return row
        elif not changed:
            row |= NO_FAULT
        if changed:
            row |= {"status": "review", "reason": f"{changed} Look at it again.", "reason_code": OUTDATED}
        return row

    def _corrected(self, row: dict[str, Any], record: Record, decision: Decision) -> dict[str, Any]:
        cells = self._cells(record, decision)
        if decision.fact("as_read") and is_same_reading(decision.fact("reading"), row):
            # What is left of the model's outline keeps the model's measures, which lie between the pixels.
            kept = (column for column in self.task.columns if None not in (cells.get(column), row.get(column)))
            cells = cells | {column: row[column] for column in kept}
        mask = row["mask"] if self.has_masks else f"{FOLDER}/{decision.fact('mask')}"
        return with_eye_source(row | cells | {"status": "ok", "quality": None, "mask": mask}, record.about)

    def _cells(self, record: Record, decision: Decision) -> dict[str, Any]:
        """Measured afresh when the eye or the scale has changed."""
        basis = decision.fact("basis") or record.basis
        eye, mm_per_pixel = record.told

        def measure() -> dict[str, Any]:
            grading = self.ledger.grading(decision.id)
            assert grading
            return self.tabulation.of_drawing(grading, eye, mm_per_pixel, basis)

        return self.ledger.cached(f"cells {decision.id}", [record.told, basis], measure)
