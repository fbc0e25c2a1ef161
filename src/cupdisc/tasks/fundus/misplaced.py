"""Outlines that are nowhere near the optic disc, as when they belong to another photo or another way up."""

from collections.abc import Callable

from cupdisc import modelfile
from cupdisc.datasets.cases import Case
from cupdisc.geometry import Crop
from cupdisc.images.photo import Photo
from cupdisc.inference.runtime import Graph
from cupdisc.tasks.fundus.locator.search import CLOSE_DIAMETERS, SURE, Locator
from cupdisc.tasks.fundus.locator.sighting import Candidate, sight


def misplacement_check() -> Callable[[Case], dict[str, str]]:
    """By rater: what is wrong with the outline's place, or "". No rater at all on a photo with no sure disc."""
    card = modelfile.read_card(modelfile.BUNDLED)
    graph = Graph(modelfile.read_part(modelfile.BUNDLED, card, modelfile.LOCATOR), threads=1)
    locator = Locator(graph, int(card.framing["view_size"]))

    def check(case: Case) -> dict[str, str]:
        found = sight(graph, *case.photo.field(locator.view_size)).best
        if found.chance < SURE:
            return {}
        return {rater: _fault(locator, case.photo, grading.square, found) for rater, grading in case.gradings.items()}

    return check


def _fault(locator: Locator, photo: Photo, drawn: Crop, found: Candidate) -> str:
    # From afar a lesion can outshine the disc, so the rater's place is given a closer look.
    if found.is_at(drawn) or locator.sight(photo, drawn.widened(CLOSE_DIAMETERS)).about(drawn).chance >= SURE:
        return ""
    disc = found.disc
    return f"the disc is drawn at ({drawn.x:.0f}, {drawn.y:.0f}), far from the one at ({disc.x:.0f}, {disc.y:.0f})"
