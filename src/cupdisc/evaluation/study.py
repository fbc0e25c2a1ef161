"""What a task asks of models and raters, besides the overlap of their outlines."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from cupdisc.datasets.cases import Case
from cupdisc.geometry import Floats
from cupdisc.task import Task


@dataclass(frozen=True)
class Study:
    task: Task

    def summary(self, rows: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
        """More for `summary.json`, from the rows of `scores.csv`."""
        return {}

    @property
    def measures(self) -> tuple[str, ...]:
        """On which each rater's bias is found. The task's quantities come first."""
        return self.task.quantities

    def measure(self, case: Case, rater: str) -> dict[str, float]:
        """NaN where not graded."""
        return case.quantities(rater)

    def profile(self, case: Case, rater: str) -> Floats:
        """(S, places): how far a rater's outlines reach, at places that are the same in every picture."""
        return np.empty((len(self.task.structures), 0))
