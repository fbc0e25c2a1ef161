"""From labelled shapes to a disc and a cup."""

import re
from dataclasses import dataclass

import numpy as np

from cupdisc.datasets.annotations.imagej import UNNAMED
from cupdisc.datasets.annotations.shapes import Annotated, Shape
from cupdisc.datasets.grading import Grading, Patch
from cupdisc.datasets.records import Choices
from cupdisc.datasets.sources import absent_cup
from cupdisc.errors import InputError
from cupdisc.geometry import enclosing, filled, reframe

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

    def read(self, shape: tuple[int, int]) -> Grading:
        size = self.annotated.size
        if size and size != shape:
            raise InputError(
                f"{self}: was drawn on {size[1]} by {size[0]} pixels, but the photo is {shape[1]} by {shape[0]}. "
                "Give the photos that the grader saw."
            )
        drawn: dict[str | None, list[Patch]] = {"disc": [], "cup": [], UNNAMED: []}
        for drawing in self.annotated.shapes:
            kind = meaning(drawing.label, self.choices) if drawing.label else UNNAMED
            if kind in drawn:
                drawn[kind].append(self._paint(drawing, shape))
        if len(drawn[UNNAMED]) == 2 and not drawn["disc"] and not drawn["cup"]:
            drawn["cup"], drawn["disc"] = (
                [patch] for patch in sorted(drawn[UNNAMED], key=lambda patch: patch[0].sum())
            )
        if not drawn["disc"]:
            raise InputError(
                f"{self}: no shape is labelled as the disc. Label one, or name its label with --disc-label."
            )
        cup = self._joined(drawn["cup"], "cup") if drawn["cup"] else absent_cup(self.choices.missing_cup, self)
        return Grading.of(self._joined(drawn["disc"], "disc"), cup, self)

    def _paint(self, drawing: Shape, shape: tuple[int, int]) -> Patch:
        if drawing.paint is None:
            raise InputError(
                f"{self}: {drawing.label} is a box, point or tag. Outline it with a polygon, ellipse or brush."
            )
        try:
            mask, window = drawing.paint(*shape)
        except (*MALFORMED, OSError) as error:
            raise InputError(f"{self}: {drawing.label} is damaged ({error}). Export it again.") from error
        rows, columns = (slice(span.start, min(span.stop, limit)) for span, limit in zip(window, shape, strict=True))
        return reframe(mask, window, (rows, columns)), (rows, columns)

    def _joined(self, patches: list[Patch], structure: str) -> Patch:
        window = enclosing(window for _, window in patches)
        joined = np.any([reframe(*patch, window) for patch in patches], 0)
        largest = filled(joined, largest_only=True)
        if np.count_nonzero(joined & ~largest) > 0.2 * np.count_nonzero(largest):
            raise InputError(f"{self}: has two separate {structure}s. Delete one.")
        return largest, window
