"""An outline of any source, kept small enough to hold for every photo, so that a page can draw some."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, NamedTuple

from cupdisc.geometry import Floats
from cupdisc.inference.outline import Outline
from cupdisc.task import Task

if TYPE_CHECKING:
    from cupdisc.datasets.grading import Grading


class Traced(NamedTuple):
    rings: Mapping[str, list[Floats]]  # By structure, in the photo's pixels.
    quantities: Mapping[str, float]

    @classmethod
    def of_outline(cls, outline: Outline) -> Traced:
        return cls(outline.rings, outline.quantities)

    @classmethod
    def of_grading(cls, grading: Grading, task: Task) -> Traced:
        return cls(dict(zip(task.structures, grading.rings, strict=True)), grading.quantities(task))
