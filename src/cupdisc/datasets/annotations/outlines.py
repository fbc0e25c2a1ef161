"""From labelled shapes to a disc and a cup."""

import re
from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from cupdisc.datasets.annotations.shapes import UNNAMED, Annotated, Shape
from cupdisc.datasets.grading import Grading, Patch, on_one_window, whole_disc
from cupdisc.datasets.records import Choices
from cupdisc.datasets.sources import absent_cup
from cupdisc.errors import InputError
from cupdisc.geometry import STRUCTURES, Mask, enclosing, filled, reframe

MALFORMED = (KeyError, IndexError, TypeError, ValueError, AttributeError, SyntaxError, OverflowError, RecursionError)
USUAL_LABELS = {
    "disc": r"(optic)?(dis[ck]|nervehead)(margin|outline|boundary|edge)?|od|onh",
    "cup": r"(optic)?cup(margin|outline|boundary|edge)?|oc|excavation",
    "ungradable": r"(un|not)grade?able",
}


def meaning(label: str, choices: Choices) -> str | None:
    """ "disc", "cup", "ungradable", or None for any other label."""
    for structure, chosen in (("disc", choices.disc_label), ("cup", choices.cup_label)):
        if chosen and chosen.strip().casefold() == label.strip().casefold():
            return structure
    letters = re.sub("[^a-z]", "", label.lower())
    overruled = {"disc": choices.disc_label, "cup": choices.cup_label}
    return next(
        (name for name, usual in USUAL_LABELS.items() if re.fullmatch(usual, letters) and not overruled.get(name)), None
    )


@dataclass(frozen=True)
class Outlined:
    annotated: Annotated
    choices: Choices

    def __str__(self) -> str:
        return f"{self.annotated.file} ({self.annotated.photo})"

    def ignores_exif(self, shape: tuple[int, int]) -> bool:
        """Older CVAT, and whatever wrote a COCO file, give themselves away by a size that is a quarter turn off."""
        return self.annotated.as_stored or (self.annotated.size == shape[::-1] != shape)

    def read(self, shape: tuple[int, int]) -> Grading:
        size = self.annotated.size
        if size and size != shape:
            raise InputError(
                f"{self}: was drawn on {size[1]} by {size[0]} pixels, but the photo is {shape[1]} by {shape[0]}. "
                "Give the photos that the grader saw."
            )
        kinds: dict[str | None, list[Shape]] = defaultdict(list)
        for drawing in self.annotated.shapes:
            kinds[meaning(drawing.label, self.choices) if drawing.label else UNNAMED].append(drawing)
        # A box or a point beside an outline of the same label is only a marker.
        discs, cups = (
            [self._paint(drawing, shape) for drawing in _outlines(kinds[kind]) or kinds[kind]] for kind in STRUCTURES
        )
        unnamed = _outlines(kinds[UNNAMED])
        if len(unnamed) == 2 and not discs and not cups:
            patches = sorted((self._paint(drawing, shape) for drawing in unnamed), key=lambda patch: patch[0].sum())
            cups, discs = patches[:1], patches[1:]
        elif not discs:
            raise InputError(
                f"{self}: no shape is labelled as the disc. Label one, or name its label with --disc-label."
            )
        elif unnamed and not cups:
            raise InputError(f"{self}: has a shape with no label, and no cup. Label it, or delete it.")
        drawn_cup = _joined(cups) if cups else absent_cup(self.choices.missing_cup, self)
        disc, cup, window = on_one_window(_joined(discs), drawn_cup)
        cup = self._one_piece(cup, "cup")
        disc = self._one_piece(whole_disc(disc, cup), "disc")
        return Grading.of((disc, window), (cup, window) if drawn_cup else None, self)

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

    def _one_piece(self, mask: Mask, structure: str) -> Mask:
        largest = filled(mask, largest_only=True)
        if np.count_nonzero(mask & ~largest) > 0.2 * np.count_nonzero(largest):
            raise InputError(f"{self}: has two separate {structure}s. Delete one.")
        return largest


def _outlines(shapes: list[Shape]) -> list[Shape]:
    return [shape for shape in shapes if shape.paint]


def _joined(patches: list[Patch]) -> Patch:
    window = enclosing(window for _, window in patches)
    return np.any([reframe(*patch, window) for patch in patches], 0), window
