"""What is asked of models and raters of plain structures: whether they see one at all."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from cupdisc.datasets.cases import Case
from cupdisc.evaluation.study import Study

# By whether the reference has the structure, and whether the prediction has.
OUTCOMES = {(True, True): "found", (True, False): "missed", (False, True): "spurious", (False, False): "absent"}


class PlainStudy(Study):
    def summary(self, rows: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
        presence = {}
        for name, area in zip(self.task.structures, self.task.quantities, strict=True):
            counts = Counter((row[f"{area}_reference"] > 0, row[area] > 0) for row in rows if area in row)
            presence[name] = {outcome: counts[key] for key, outcome in OUTCOMES.items()}
        return {"presence": presence}

    @property
    def measures(self) -> tuple[str, ...]:
        return *self.task.quantities, *(f"{name}_present" for name in self.task.structures)

    def measure(self, case: Case, rater: str) -> dict[str, float]:
        areas = list(case.quantities(rater).values())
        return dict(zip(self.measures, [*areas, *np.sign(areas).tolist()], strict=True))
