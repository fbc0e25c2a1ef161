"""What a task's data sets mean: how its structures are named and painted, and which outlines are sound."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from cupdisc.files import folded
from cupdisc.task import Task

if TYPE_CHECKING:
    from cupdisc.datasets.annotations.outlines import Outlined
    from cupdisc.datasets.cases import Case
    from cupdisc.datasets.grading import Grading, Patch
    from cupdisc.datasets.layouts.tree import Tree
    from cupdisc.datasets.records import Choices, Dataset, Record
    from cupdisc.datasets.sources import LabelImage, MaskFiles
    from cupdisc.geometry import Window

type Shape = tuple[int, int]  # A photo's height and width.
type Layout = Callable[[Tree], list[Record]]
type Convention = Any  # Which value of a label image is which structure. It is the task's own, and its `str` tells.


def as_word(name: str) -> str:
    """A name as headings, labels and files may all spell it."""
    return re.sub(r"[\s_-]+", "_", folded(name).strip())


@dataclass(frozen=True)
class Labelling(ABC):
    task: Task

    layouts: ClassVar[Mapping[str, Layout]]  # The published data sets that it knows, by name.
    advice: ClassVar[str]  # For a data set that seems to be another task's.
    label_advice: ClassVar[str]  # For an export whose labels name no structure.

    @property
    def words(self) -> dict[str, int]:
        """By `as_word`: the structure that a word in a heading or a file's name stands for."""
        return {as_word(name): index for index, name in enumerate(self.task.structures)}

    def labelled(self, label: str) -> int | None:
        """The structure that an annotation tool's label stands for."""
        return self.words.get(as_word(label))

    @abstractmethod
    def is_picture(self, path: Path) -> bool: ...

    @abstractmethod
    def grading(self, patches: Sequence[Patch | None], where: object) -> Grading:
        """What a person drew, mended or refused. None is a structure that was not graded. Errors name `where`."""

    @abstractmethod
    def convention(self, paths: Sequence[Path], choices: Choices, where: str, partial: bool = False) -> Convention:
        """Of one rater's label images, which may be `partial`: none need show every structure."""

    @abstractmethod
    def read_labels(self, image: LabelImage, shape: Shape | None) -> Grading: ...

    @abstractmethod
    def read_masks(self, masks: MaskFiles, shape: Shape) -> list[Patch | None]: ...

    @abstractmethod
    def read_array(self, values: Any, where: str) -> Grading:
        """From the values that a label image would hold."""

    @abstractmethod
    def read_shapes(self, outlined: Outlined, shape: Shape) -> Grading: ...

    def convention_of_predictions(self, paths: Sequence[Path], dataset: Dataset, choices: Choices) -> Convention:
        return self.convention(paths, choices, f"{paths[0]} and the other predictions")

    def read_prediction(self, masks: LabelImage | MaskFiles, shape: Shape) -> Grading:
        """Another tool's masks, as they are however poor."""
        return masks.read(shape, self.task)

    @abstractmethod
    def surroundings(self, case: Case) -> Window:
        """All that a fusion needs to see."""

    @abstractmethod
    def oddities(self, case: Case) -> Iterable[str]:
        """Warnings about outlines that could each be read."""

    def placement_check(self) -> Callable[[Case], dict[str, str]]:
        """By rater: what is wrong with the outline's place, or "". Without those that it cannot judge."""
        return lambda case: {}
