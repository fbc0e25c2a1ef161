"""Outlines that are nowhere near the optic disc, as when they belong to another photo or another way up."""

import math
from collections.abc import Callable

from cupdisc.datasets.cases import Case
from cupdisc.geometry import Crop
from cupdisc.images.photo import Photo
from cupdisc.inference.model import CLOSE_UP_DIAMETERS, SURE_CHANCE, Model, load

FARTHEST = 0.6  # Between two centres, in diameters of the larger disc.


def misplacement_check() -> Callable[[Case], dict[str, str]]:
    """By rater: what is wrong with the outline's place, or "". No rater at all on a photo with no sure disc."""
    model = load(threads=1)

    def check(case: Case) -> dict[str, str]:
        disc = _sure_disc(model, case.photo)
        if disc is None:
            return {}
        return {rater: _fault(model, case.photo, grading.square, disc) for rater, grading in case.gradings.items()}

    return check


def _fault(model: Model, photo: Photo, drawn: Crop, disc: Crop) -> str:
    if _near(drawn, disc):
        return ""
    # From afar a lesion can outshine the disc, so the rater's place is given a closer look.
    second = _sure_disc(model, photo, drawn.widened(CLOSE_UP_DIAMETERS))
    if second and _near(drawn, second):
        return ""
    return f"the disc is drawn at ({drawn.x:.0f}, {drawn.y:.0f}), far from the one at ({disc.x:.0f}, {disc.y:.0f})"


def _near(a: Crop, b: Crop) -> bool:
    return math.dist((a.x, a.y), (b.x, b.y)) <= FARTHEST * max(a.side, b.side)


def _sure_disc(model: Model, photo: Photo, within: Crop | None = None) -> Crop | None:
    size = model.card.view_size
    view, square = (photo.cut(within, size), within) if within else photo.field(size)
    chance, found = model._ask_locator(view)
    return square.to_photo(found, 1) if chance >= SURE_CHANCE else None
