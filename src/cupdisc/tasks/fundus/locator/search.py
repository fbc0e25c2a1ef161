"""Finding the disc: one pass where all is plain, and more views where anything is in doubt."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import astuple, dataclass
from statistics import fmean

import numpy as np

from cupdisc.geometry import Crop
from cupdisc.images.photo import Photo
from cupdisc.inference.runtime import Graph
from cupdisc.tasks.fundus.locator.faults import FAULTS, SURE_FAULT, colour_faults, is_wide_field
from cupdisc.tasks.fundus.locator.sighting import Candidate, Sighting, sight

FAINT, LIKELY, SURE = 0.05, 0.5, 0.95  # Chances.
SURE_TRAIT, LIKELY_EYE = 3.0, 1.0  # Logits.
SMALL_DISC = 1 / 14  # Of a view's side. Below this there are too few pixels to judge by.
USUAL_DIAMETERS, NEAR_DIAMETERS, CLOSE_DIAMETERS = 9, 4.5, 2.2  # The sides of views centred on a candidate.
FORMAT_1_LEAST_CHANCE, FORMAT_1_SURE, FORMAT_1_CLOSE_DIAMETERS = 0.66, 0.97, 1.9


@dataclass(frozen=True)
class Location:
    disc: Crop
    chance: float
    fovea: tuple[float, float] | None = None  # In the photo's pixels. None when it is out of frame or unsure.
    eye: str = ""  # "left" or "right" as the picture shows it, and empty when unsure.
    faults: tuple[str, ...] = ()  # Keys of FAULTS.


@dataclass(frozen=True, eq=False)
class Locator:
    """It can be shared between threads."""

    graph: Graph
    view_size: int

    def find(self, photo: Photo) -> Location | None:
        return next(self.candidates(photo), None)

    def candidates(self, photo: Photo) -> Iterator[Location]:
        """Likely discs, the best first. Asking for another makes it search harder."""
        picture, field = photo.field(self.view_size)
        first = sight(self.graph, picture, field)
        if len(first.candidates) == 1:
            yield from self._as_format_1(photo, first)
            return
        if _is_plain(first):
            yield self._location(photo, first.best, [first], two_eyes=False)
        yield from self._search(photo, [first, sight(self.graph, picture, field, mirrored=True)])

    def _search(self, photo: Photo, whole: Sequence[Sighting]) -> Iterator[Location]:
        field = whole[0].view
        tried: list[Candidate] = []
        found = self._confirmed(photo, whole, whole, tried)
        if not found or found[0][0].disc.side < SMALL_DISC * field.side:
            found += self._confirmed(photo, [self._sight(photo, tile) for tile in _tiles(field, photo)], whole, tried)
        found.sort(key=lambda pair: -pair[0].chance)
        two_eyes = sum(candidate.chance > 0.9 for candidate, _ in found) > 1
        for candidate, sightings in found:
            yield self._location(photo, candidate, sightings, two_eyes)

    def _confirmed(
        self, photo: Photo, proposing: Sequence[Sighting], whole: Sequence[Sighting], tried: list[Candidate]
    ) -> list[tuple[Candidate, list[Sighting]]]:
        """The proposals that closer views bear out, each with the sightings of it. From afar, any blob is disc-like."""
        found, field = [], whole[0].view
        proposals = [candidate for sighting in proposing for candidate in sighting.candidates]
        for proposal in sorted(proposals, key=lambda candidate: -candidate.chance):
            disc = proposal.disc
            if proposal.chance < FAINT or any(other.is_at(disc) for other in tried):
                continue
            small = disc.side < SMALL_DISC * field.side
            afar = [self._sight(photo, disc.widened(USUAL_DIAMETERS), way) for way in (False, True)] if small else whole
            near = self._sight(photo, _centred(disc, NEAR_DIAMETERS, field), mirrored=True)
            close = self._sight(
                photo, _centred(near.best.disc if near.best.is_at(disc) else disc, CLOSE_DIAMETERS, field)
            )
            sightings = [*afar, near, close]
            votes = [
                next((one for one in seen.candidates if one.is_at(disc)), Candidate(disc, 0)) for seen in sightings
            ]
            chances = [vote.chance for vote in votes]
            if fmean(chances) > LIKELY:
                square = Crop(*np.average([astuple(vote.disc) for vote in votes], 0, chances).tolist())
                if not any(other.is_at(square) for other in tried):
                    found.append(
                        (Candidate(square, fmean(chances)), [seen for seen in sightings if seen.best.is_at(disc)])
                    )
                    tried.append(found[-1][0])
            tried.append(proposal)
        return found

    def _location(self, photo: Photo, candidate: Candidate, sightings: Sequence[Sighting], two_eyes: bool) -> Location:
        disc = candidate.disc
        traits = {name: fmean(seen.traits[name] for seen in sightings) for one in sightings[:1] for name in one.traits}
        found = {
            "two_eyes": two_eyes,
            "on_its_side": traits.get("on_its_side", 0) > SURE_FAULT,
            "wide_field": is_wide_field(photo, disc),
        } | dict.fromkeys(colour_faults(photo.cut(disc.widened(1.5), 16), traits), True)
        faults = tuple(code for code in FAULTS if found.get(code))
        left = 0 if two_eyes or found["on_its_side"] else traits.get("left_eye", 0)
        eye = "" if abs(left) < LIKELY_EYE else "left" if left > 0 else "right"
        return Location(disc, candidate.chance, None if two_eyes else _fovea(sightings, disc, photo), eye, faults)

    def _sight(self, photo: Photo, view: Crop, mirrored: bool = False) -> Sighting:
        return sight(self.graph, photo.cut(view, self.view_size), view, mirrored)

    def _as_format_1(self, photo: Photo, first: Sighting) -> Iterator[Location]:
        """Those networks see a disc on the photo's edge better with no padding beside it, and must look twice less."""
        for before in (0.5, 0, 1):
            best = (first if before == 0.5 else sight(self.graph, *photo.field(self.view_size, before))).best
            chance = best.chance
            if FORMAT_1_LEAST_CHANCE < chance < FORMAT_1_SURE:
                chance *= self._sight(photo, best.disc.widened(FORMAT_1_CLOSE_DIAMETERS)).best.chance
            if chance > FORMAT_1_LEAST_CHANCE:
                yield Location(best.disc, chance)


def _is_plain(sighting: Sighting) -> bool:
    (best, rival), traits = sighting.candidates, sighting.traits
    return (
        best.chance > SURE
        and rival.chance < FAINT
        and best.disc.side > SMALL_DISC * sighting.view.side
        and all((abs(logit) if name == "left_eye" else -logit) > SURE_TRAIT for name, logit in traits.items())
        and not 0.2 < sighting.fovea_chance < 0.8
    )


def _centred(disc: Crop, diameters: float, field: Crop) -> Crop:
    return Crop(disc.x, disc.y, min(diameters * disc.side, 1.2 * field.side))


def _tiles(field: Crop, photo: Photo) -> list[Crop]:
    """Squares of half the field's side that overlap by half, less those that are off the photo."""
    steps = (0.25, 0.5, 0.75)
    tiles = [field.to_photo(Crop(x, y, 0.5), 1) for y in steps for x in steps]
    return [tile for tile in tiles if 0 < tile.x < photo.width and 0 < tile.y < photo.height]


def _fovea(sightings: Sequence[Sighting], disc: Crop, photo: Photo) -> tuple[float, float] | None:
    """By the widest views, if they agree."""
    widest = [seen for seen in sightings if seen.view == sightings[0].view]
    if not widest or fmean(seen.fovea_chance for seen in widest) < LIKELY:
        return None
    x, y = (fmean(seen.fovea[axis] for seen in widest) for axis in (0, 1))
    agreed = all(math.dist(seen.fovea, (x, y)) < disc.side / 3 for seen in widest)
    return (x, y) if agreed and 0 < x < photo.width and 0 < y < photo.height else None
