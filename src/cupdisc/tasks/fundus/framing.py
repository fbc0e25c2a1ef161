"""Framing a disc: the locator points at it, and passes of the segmenter, mirrored by turns, centre on it."""

from collections.abc import Iterator, Mapping
from itertools import chain, islice

import numpy as np

from cupdisc import modelfile
from cupdisc.geometry import Crop, extent
from cupdisc.images.photo import Photo
from cupdisc.inference.framing import Assessment, Framed, Place, RefusalError
from cupdisc.inference.runtime import Graph
from cupdisc.inference.segmenter import Pass, Passes, Segmentation, Segmenter, one_piece
from cupdisc.parallel import Staged
from cupdisc.tasks.fundus.clarity import is_featureless
from cupdisc.tasks.fundus.locator.search import Location, Locator
from cupdisc.tasks.fundus.locator.sighting import Candidate
from cupdisc.tasks.fundus.quality import DOUBTFUL_ERROR, REASONS, assess, expected_error

MOST_CANDIDATES = 3
MOST_PASSES = 6
WELL_FRAMED, ADRIFT = 0.07, 0.2  # How far a disc lies from what a pass expected, in log size or double diameters.
LEAST_DISC_PIXELS = 20
LEAST_SHARE = 0.01  # Of the crop.
SURELY_A_DISC = 0.9
USUAL_SIZES = (1 / 6, 1 / 10, 1 / 4, 1 / 2)  # Of the photo's shorter side, for a disc that a person points at.
EXTRA_PASSES = ((1.08, False, True), (0.93, True, True), (1.08, True, False), (0.93, False, False))  # Zoom and flips.
REFUSALS = {
    "no_disc": "No optic disc was found. It may be out of frame, or this may not be a fundus photo.",
    "disc_unclear": "There is a disc, but its edge cannot be made out.",
    "hazy": REASONS["hazy"],
    "too_small": f"The disc is under {LEAST_DISC_PIXELS} pixels across. Use the photo at its full size.",
}


class DiscFraming:
    def __init__(self, card: modelfile.Card, graphs: Mapping[str, Graph]) -> None:
        self.locator = Locator(graphs[modelfile.LOCATOR], int(card.framing["view_size"]))
        self.diameters = card.framing["crop_diameters"]  # The width of the network's crop.
        self.error_scale = card.error_scale
        self.extra_passes = EXTRA_PASSES[: int(card.framing["extra_passes"])]

    def frame(self, photo: Photo, segmenter: Segmenter, at: Place | None, thorough: bool) -> Staged[Framed]:
        code = "no_disc"
        for location in self._pointed_at(photo, at) if at else islice(self.locator.candidates(photo), MOST_CANDIDATES):
            yield
            disc = location.disc
            if disc.side < LEAST_DISC_PIXELS:
                code = "too_small"
                continue
            if disc.side / photo.reduction < 0.8 * segmenter.size / self.diameters:
                photo = photo.in_full()
            if passes := (yield from self._centred(photo, disc, segmenter)):
                if thorough or self.error_scale * expected_error(passes.logits[:, 0].mean(0), passes) > DOUBTFUL_ERROR:
                    crops = ((passes.main.crop.widened(zoom), *flips) for zoom, *flips in self.extra_passes)
                    passes = Passes([*passes.each, *(segmenter.first_pass(photo, *crop) for crop in crops)])  # type: ignore[arg-type]
                return Framed(passes, location, pointed_at=bool(at))
            code = "disc_unclear" if location.chance > SURELY_A_DISC else code
        if isinstance(at, Crop):  # People outlined it, so it is there, though the network cannot follow it.
            crop = at.widened(self.diameters)
            return Framed(
                Passes([segmenter.first_pass(photo, crop, way) for way in (False, True)]),
                Location(at, 1),
                pointed_at=True,
            )
        code = "hazy" if code != "too_small" and is_featureless(photo) else code
        raise RefusalError(code, REFUSALS[code])

    def assess(self, photo: Photo, framed: Framed, segmentation: Segmentation, novelty: float) -> Assessment:
        if (segmentation.consensus[-1, 0] > 0).mean() < LEAST_SHARE:
            raise RefusalError("disc_unclear", REFUSALS["disc_unclear"])
        assessment = assess(photo, framed.passes, framed.landmarks, segmentation, novelty, self.error_scale)
        if "hazy" in assessment.reasons and not framed.pointed_at:
            raise RefusalError("hazy", REFUSALS["hazy"])
        return assessment

    def _pointed_at(self, photo: Photo, at: Place) -> Iterator[Location]:
        """The locator's own find comes first if it is the same, as it brings the side and the fovea."""
        shorter = min(photo.height, photo.width)
        squares = [at] if isinstance(at, Crop) else [Crop(*at, share * shorter) for share in USUAL_SIZES]
        found = self.locator.find(photo)
        same = [found] if found and Candidate(squares[0], 1).is_at(found.disc) else []
        return chain(same, (Location(square, 0.5) for square in squares))

    def _centred(self, photo: Photo, disc: Crop, segmenter: Segmenter) -> Staged[Passes | None]:
        """The last plain and mirrored passes, each centred on what the one before found. None if no disc holds still.

        The network expects its disc to fill the usual share of the crop, so a badly framed pass goes part of the way.
        """
        latest: dict[bool, Pass] = {}
        misses: list[float] = []
        while len(misses) < MOST_PASSES and not (len(misses) >= 2 and max(misses[-2:]) < WELL_FRAMED):
            mirrored = len(misses) % 2 == 0
            latest[mirrored] = segmenter.first_pass(photo, disc.widened(self.diameters), mirrored)
            yield
            found = _disc_square(latest[mirrored])
            if found is None:
                return None
            shift = max(abs(found.x - disc.x), abs(found.y - disc.y)) / found.side
            misses.append(max(shift / 2, abs(np.log(found.side / disc.side))))
            disc = found
            yield
        return Passes([latest[False], latest[True]]) if max(misses[-2:]) < ADRIFT else None


def _disc_square(first: Pass) -> Crop | None:
    logits = one_piece(first.logits[0])
    (top, left), (bottom, right) = extent(np.stack([logits, logits.T]))
    side = float(bottom - top + right - left) / 2
    found = Crop(float(left + right) / 2, float(top + bottom) / 2, side)
    return first.crop.to_photo(found, len(logits)) if side > len(logits) / 8 else None
