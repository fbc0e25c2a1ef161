"""What a task provides for its pages: its words, and charts of its own."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

from cupdisc.report.charts import Chart
from cupdisc.report.text import Label, capital
from cupdisc.task import Task

if TYPE_CHECKING:
    from cupdisc.evaluation.raters import RaterStudy
    from cupdisc.inference.result import Result


class Section(NamedTuple):
    title: str
    note: str
    charts: list[Chart]


@dataclass(frozen=True)
class Reporting(ABC):
    task: Task

    explanation: ClassVar[str]  # Of a run's measures.
    limits: ClassVar[str]  # Of any model.

    @abstractmethod
    def label(self, measure: str) -> Label:
        """Of a quantity, or of one of the study's `measures`."""

    @property
    def title(self) -> str:
        """Of a run's page."""
        return f"{capital(', '.join(self.task.structures))}: measurements"

    @property
    def quantities(self) -> dict[str, Label]:
        return {name: self.label(name) for name in self.task.quantities}

    @property
    def headline(self) -> dict[str, Label]:
        """The few scores by which a model is judged."""
        dice = {f"dice_{name}": Label(f"{name} Dice", 1) for name in self.task.structures}
        return dice | {f"{name}_error": label.error for name, label in self.quantities.items()}

    def remarks(self, summary: Mapping[str, Any]) -> list[str]:
        """Sentences on what the study adds to an evaluation's summary."""
        return []

    def rater_sections(self, study: RaterStudy) -> list[Section]:
        return []

    def kept_for_charts(self, result: Result) -> dict[str, Any]:
        """What a photo's view must hold for `photo_charts`."""
        return {}

    def photo_charts(self, view: Mapping[str, Any]) -> list[Chart]:
        return []
