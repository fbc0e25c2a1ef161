"""From labelled shapes to a task's structures."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cupdisc.datasets.annotations.shapes import UNNAMED, Annotated, Shape
from cupdisc.datasets.grading import Grading, Patch, stacked
from cupdisc.datasets.records import Choices
from cupdisc.errors import InputError
from cupdisc.geometry import reframe
from cupdisc.task import Task

MALFORMED = (KeyError, IndexError, TypeError, ValueError, AttributeError, SyntaxError, OverflowError, RecursionError)
UNGRADABLE = "ungradable"

type Meaning = int | str | None  # A structure's index, UNGRADABLE, UNNAMED, or None for any other label.


def meaning(label: str, choices: Choices, task: Task) -> Meaning:
    if label == UNNAMED:
        return UNNAMED
    chosen = {task.structures.index(name): own.strip().casefold() for name, own in choices.labels.items()}
    for structure, own in chosen.items():
        if own == label.strip().casefold():
            return structure
    if (usual := task.labelling().labelled(label)) is not None and usual not in chosen:
        return usual
    return UNGRADABLE if re.fullmatch("(un|not)grade?able", re.sub("[^a-z]", "", label.lower())) else None


@dataclass(frozen=True)
class Outlined:
    annotated: Annotated
    choices: Choices

    def __str__(self) -> str:
        return f"{self.annotated.file} ({self.annotated.photo})"

    def ignores_exif(self, shape: tuple[int, int]) -> bool:
        """Older CVAT, and whatever wrote a COCO file, give themselves away by a size that is a quarter turn off."""
        return self.annotated.as_stored or (self.annotated.size == shape[::-1] != shape)

    def read(self, shape: tuple[int, int], task: Task) -> Grading:
        size = self.annotated.size
        if size and size != shape:
            raise InputError(
                f"{self}: was drawn on {size[1]} by {size[0]} pixels, but the photo is {shape[1]} by {shape[0]}. "
                "Give the photos that the grader saw."
            )
        return task.labelling().read_shapes(self, shape)

    def by_meaning(self, task: Task) -> defaultdict[Meaning, list[Shape]]:
        shapes = defaultdict(list)
        for drawing in self.annotated.shapes:
            shapes[meaning(drawing.label, self.choices, task)].append(drawing)
        return shapes

    def paint(self, drawings: Sequence[Shape], shape: tuple[int, int]) -> Patch | None:
        """All that they cover. A box or a point beside an outline is only a marker."""
        if not drawings:
            return None
        outlines = [drawing for drawing in drawings if drawing.paint] or drawings
        masks, window = stacked([self._paint(drawing, shape) for drawing in outlines])
        return np.logical_or.reduce(masks), window

    def _paint(self, drawing: Shape, shape: tuple[int, int]) -> Patch:
        if drawing.paint is None:
            raise InputError(
                f"{self}: {drawing.label} is a box, line or point. Outline it with a polygon, ellipse or brush."
            )
        try:
            mask, window = drawing.paint(*shape)
        except (*MALFORMED, OSError) as error:
            raise InputError(f"{self}: {drawing.label or 'a shape'} is damaged ({error}). Export it again.") from error
        rows, columns = (slice(span.start, min(span.stop, limit)) for span, limit in zip(window, shape, strict=True))
        return reframe(mask, window, (rows, columns)), (rows, columns)
