"""What a run asks of its task: the columns of its rows, and all that is worked out from them."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar

from cupdisc.task import Task

if TYPE_CHECKING:
    from cupdisc.datasets.grading import Grading
    from cupdisc.inference.result import Result

type Row = Mapping[str, Any]
type Table = tuple[list[str], Iterable[Row]]  # Columns and rows.
type Basis = dict[str, Any]  # Plain JSON: what a row needs besides outlines. It has at least the picture's "header".

FIRST_COLUMNS = ("photo", "status", "reason", "mask")


@dataclass(frozen=True)
class Cohort:
    """What a run's rows say together."""

    tables: Mapping[str, Table]  # By file name.
    findings: Sequence[str] = ()  # Sentences that name the tables, and no patient.
    methods: Sequence[str] = ()  # Sentences for a paper.


@dataclass(frozen=True)
class Tabulation(ABC):
    task: Task

    table_names: ClassVar[tuple[str, ...]] = ()  # All that `cohort` may give.
    noun: ClassVar[str] = "picture"

    @property
    @abstractmethod
    def columns(self) -> list[str]:
        """Of `measurements.csv`, before the user's own."""

    def basis(self, result: Result) -> Basis:
        """Of a result that was not refused."""
        return {"header": result.measurements.header}

    def profiles(self, result: Result) -> dict[str, list[float]]:
        """Measures that are too long for a cell."""
        return {}

    @abstractmethod
    def restated(
        self, reading: Row, basis: Basis, eye: str, mm_per_pixel: float | None, drawn: Callable[[], Grading | None]
    ) -> dict[str, Any] | None:
        """The reading that the picture would give with this eye and scale. None if too little of it was kept."""

    @abstractmethod
    def of_drawing(self, grading: Grading, eye: str, mm_per_pixel: float | None, basis: Basis | None) -> dict[str, Any]:
        """The cells that come from a person's outlines."""

    def at_odds(self, rows: Iterable[Row]) -> dict[int, dict[str, str]]:
        """By their "id", the new status and reason of rows that others cast doubt on. One with a "decision" stands."""
        return {}

    def cohort(self, rows: Callable[[], Iterable[Row]], own_columns: Sequence[str]) -> Cohort:
        return Cohort({})

    @abstractmethod
    def methods(self) -> tuple[str, str]:
        """For a paper: what was outlined, as a noun phrase, and how it was measured, in sentences."""
