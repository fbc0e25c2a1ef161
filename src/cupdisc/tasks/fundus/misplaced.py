"""Outlines that are nowhere near the optic disc, as when they belong to another photo or another way up."""

import math
from collections.abc import Callable

from cupdisc import modelfile
from cupdisc.datasets.cases import Case
from cupdisc.geometry import Crop
from cupdisc.images.photo import Photo
from cupdisc.inference.runtime import Graph
from cupdisc.tasks.fundus.locator.search import CLOSE_DIAMETERS, SURE, Locator
from cupdisc.tasks.fundus.locator.sighting import sight

FARTHEST = 0.6  # Between two centres, in diameters of the larger disc.


def misplacement_check() -> Callable[[Case], dict[str, str]]:
    """By rater: what is wrong with the outline's place, or "". No rater at all on a photo with no sure disc."""
    card = modelfile.read_card(modelfile.BUNDLED)
    graph = Graph(modelfile.read_part(modelfile.BUNDLED, card, modelfile.LOCATOR), threads=1)
    locator = Locator(graph, int(card.framing["view_size"]))

    def check(case: Case) -> dict[str, str]:
        disc = _sure_disc(locator, case.photo)
        if disc is None:
            return {}
        return {rater: _fault(locator, case.photo, grading.square, disc) for rater, grading in case.gradings.items()}

    return check


def _fault(locator: Locator, photo: Photo, drawn: Crop, disc: Crop) -> str:
    if _near(drawn, disc):
        return ""
    # From afar a lesion can outshine the disc, so the rater's place is given a closer look.
    second = _sure_disc(locator, photo, drawn.widened(CLOSE_DIAMETERS))
    if second and _near(drawn, second):
        return ""
    return f"the disc is drawn at ({drawn.x:.0f}, {drawn.y:.0f}), far from the one at ({disc.x:.0f}, {disc.y:.0f})"


def _near(a: Crop, b: Crop) -> bool:
    return math.dist((a.x, a.y), (b.x, b.y)) <= FARTHEST * max(a.side, b.side)


def _sure_disc(locator: Locator, photo: Photo, within: Crop | None = None) -> Crop | None:
    size = locator.view_size
    view, square = (photo.cut(within, size), within) if within else photo.field(size)
    found = sight(locator.graph, view, square).best
    return found.disc if found.chance >= SURE else None
