"""A disc and a cup from mask files, in whatever values they were painted."""

from contextlib import suppress
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from cupdisc.datasets.grading import Grading, Patch
from cupdisc.datasets.sources import MaskFiles, check_size
from cupdisc.errors import InputError
from cupdisc.geometry import filled
from cupdisc.images.painted import Painted, describe, gap, painted_array, read_painted
from cupdisc.tasks.fundus.data.conventions import OURS, USUAL, Convention, convention_of, outwardness, usual_convention
from cupdisc.tasks.fundus.data.outlines import absent_cup, mended


def painted_for(path: Path, shape: tuple[int, int] | None) -> Painted:
    painted = read_painted(path)
    check_size(path, painted.shape, shape)
    return painted


def of_labels(painted: Painted, convention: Convention | None, where: object, cup_graded: bool = True) -> Grading:
    convention = convention or Convention(*OURS)
    colours = convention.colours_in(painted)
    if gap(painted.background, colours[0]) > convention.slack:
        raise InputError(
            f"{where}: its border is {describe(painted.background)}, but this rater's masks have {convention}. "
            "The labels seem inverted; export it like the others."
        )
    labels, misses = painted.nearest(colours)
    disc, cup = labels > 0, labels == 2
    stray = cv2.erode((misses > convention.slack).view(np.uint8), np.ones((3, 3), np.uint8))
    if np.count_nonzero(stray) > 0.005 * np.count_nonzero(disc):
        values = ", ".join(map(describe, painted.paints()))
        raise InputError(
            f"{where}: is painted in {values}, but this rater's masks have {convention}. Export it like the others."
        )
    if misses.any():  # Soft edges pass through the other label's value on their way to the background.
        opened = cv2.morphologyEx(cup.view(np.uint8), cv2.MORPH_OPEN, np.ones((5, 5), np.uint8))
        disc, cup = filled(disc, largest_only=True), filled(opened > 0, largest_only=True)
    if cup.any() and outwardness(cup, disc) > 0.9:
        raise InputError(
            f"{where}: the cup surrounds or replaces the rim. The labels seem swapped; export it like the others."
        )
    if np.count_nonzero(filled(disc) & ~(disc | filled(cup))) > 0.02 * np.count_nonzero(disc) and not cup.any():
        raise InputError(f"{where}: the disc has a hole but no cup. Fill the cup with its own value.")
    if np.count_nonzero(cup & ~filled(disc, largest_only=True)) > 0.25 * np.count_nonzero(cup):
        raise InputError(f"{where}: the cup lies outside its disc. Draw the cup inside the disc.")
    return mended(
        (filled(disc, largest_only=True), painted.window), (cup, painted.window) if cup_graded else None, where
    )


def of_array(values: NDArray[Any], where: str) -> Grading:
    painted = painted_array(values)
    with suppress(InputError):  # Most are as the manual has them, however little rim there is to show it.
        if values.max() <= 2:
            return of_labels(painted, USUAL[0], where)
    if not (convention := convention_of(painted) or usual_convention([painted])):
        shown = ", ".join(map(describe, [painted.background, *painted.paints()][:6]))
        raise InputError(f"{where}: holds {shown}. Give 0 for the background, 1 for the rim and 2 for the cup.")
    return of_labels(painted, convention, where)


def patches(masks: MaskFiles, shape: tuple[int, int]) -> list[Patch | None]:
    if masks.parts[1] is None:
        absent_cup(None, masks)
    return masks.patches(lambda path: _structure(path, shape))


def _structure(path: Path, shape: tuple[int, int]) -> Patch:
    painted = painted_for(path, shape)
    if len(painted.paints()) > 1:
        raise InputError(
            f"{path}: has more than one label, but stands for one structure. Give it as a label image, under `mask`."
        )
    return painted.foreground(), painted.window
