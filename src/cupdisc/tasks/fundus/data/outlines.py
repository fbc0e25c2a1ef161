"""A disc and a cup as people draw them: each one solid piece, and the cup inside the disc."""

import cv2
import numpy as np

from cupdisc.datasets.annotations.outlines import Outlined
from cupdisc.datasets.annotations.shapes import UNNAMED
from cupdisc.datasets.grading import ABSENT, Grading, Patch, stacked
from cupdisc.datasets.records import Missing
from cupdisc.errors import InputError, NothingDrawnError
from cupdisc.geometry import Mask, filled
from cupdisc.task import Task

MOST_SPILL = 0.25
MISSING_CUP_FIX = "Say what that means with `cupdisc convert --missing-cup none` (there is no cup) or `ungraded`."


def whole_disc(disc: Mask, cup: Mask) -> Mask:
    """A disc may be stored as its rim: a ring, or crescents that hold the cup between them where it breaks through."""
    whole = filled(disc)
    if whole.any() and 2 * np.count_nonzero(cup & ~whole) > np.count_nonzero(cup):
        hull = np.zeros(whole.shape, np.uint8)
        cv2.fillConvexPoly(hull, cv2.convexHull(cv2.findNonZero(whole.view(np.uint8))), (1,))
        if 2 * np.count_nonzero(cup & ~whole & (hull > 0)) > np.count_nonzero(cup):
            return filled(whole | cup)
    return whole


def mended(disc: Patch | None, cup: Patch | None, where: object) -> Grading:
    """With `cup` None, the cup was not graded. Errors name `where`."""
    (outer, inner), window = stacked([disc, cup])
    whole, inner = whole_disc(outer, inner), filled(inner)
    spill = float(np.count_nonzero(inner & ~whole) / (np.count_nonzero(inner) or 1))
    require_disc(whole, where)
    if spill > MOST_SPILL:
        swapped = np.count_nonzero(whole & inner) > 0.9 * np.count_nonzero(whole)
        fix = "The disc and the cup seem swapped; swap them back." if swapped else "Draw the cup inside the disc."
        raise InputError(f"{where}: {spill:.0%} of the cup lies outside its disc. {fix}")
    return Grading.drawn([(whole, window), cup and (whole & inner, window)], spill)


def require_disc(disc: Mask, where: object) -> None:
    if not disc.any():
        raise NothingDrawnError(f"{where}: no disc is drawn. Outline it; or mark it ungradable, or leave it out.")


def absent_cup(meaning: Missing | None, where: object) -> Patch | None:
    if meaning is None:
        raise InputError(f"{where}: has a disc but no cup. {MISSING_CUP_FIX}")
    return ABSENT if meaning == "none" else None


def of_shapes(outlined: Outlined, shape: tuple[int, int], task: Task) -> Grading:
    shapes = outlined.by_meaning(task)
    drawn_disc, drawn_cup = (outlined.paint(shapes[index], shape) for index in (0, 1))
    unnamed = [drawing for drawing in shapes[UNNAMED] if drawing.paint]
    if len(unnamed) == 2 and not drawn_disc and not drawn_cup:
        patches = (outlined.paint([drawing], shape) or ABSENT for drawing in unnamed)
        drawn_cup, drawn_disc = sorted(patches, key=lambda patch: patch[0].sum())
    elif not drawn_disc:
        raise InputError(
            f"{outlined}: no shape is labelled as the disc. Label one, or name its label with --disc-label."
        )
    elif unnamed and not drawn_cup:
        raise InputError(f"{outlined}: has a shape with no label, and no cup. Label it, or delete it.")
    drawn_cup = drawn_cup or absent_cup(outlined.choices.missing, outlined)
    (disc, cup), window = stacked([drawn_disc, drawn_cup])
    cup = _one_piece(cup, "cup", outlined)
    disc = _one_piece(whole_disc(disc, cup), "disc", outlined)
    return mended((disc, window), drawn_cup and (cup, window), outlined)


def _one_piece(mask: Mask, structure: str, where: object) -> Mask:
    largest = filled(mask, largest_only=True)
    if np.count_nonzero(mask & ~largest) > 0.2 * np.count_nonzero(largest):
        raise InputError(f"{where}: has two separate {structure}s. Delete one.")
    return largest
