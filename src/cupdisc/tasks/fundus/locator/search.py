"""Finding the disc: one pass where all is plain, and more views where anything is in doubt."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import astuple, dataclass
from statistics import fmean
from typing import NamedTuple

import numpy as np

from cupdisc.geometry import Crop
from cupdisc.images.photo import Photo
from cupdisc.inference.runtime import Graph
from cupdisc.tasks.fundus.locator import faults
from cupdisc.tasks.fundus.locator.sighting import Candidate, Sighting, sight

FAINT, LIKELY, PROBABLE, SURE = 0.05, 0.7, 0.85, 0.97  # Chances.
LIKELY_EYE, SURE_TRAIT, SURE_EYE = 1.5, 3.0, 5.0  # Logits.
SMALL_DISC = 1 / 14  # Of a view's side. Below this there are too few pixels to judge by.
USUAL_DIAMETERS, NEAR_DIAMETERS, CLOSE_DIAMETERS = 9, 4.5, 2.2  # The sides of views centred on a candidate.
FORMAT_1_LEAST_CHANCE, FORMAT_1_CLOSE_DIAMETERS = 0.66, 1.9


@dataclass(frozen=True)
class Location:
    disc: Crop
    chance: float
    fovea: tuple[float, float] | None = None  # In the photo's pixels. None when it is out of frame or unsure.
    eye: str = ""  # "left" or "right" as the picture shows it, and empty when unsure.
    faults: tuple[str, ...] = ()  # Keys of FAULTS.
    eye_sure: bool = False  # Sure enough to contradict the side that a user gives.


@dataclass(frozen=True, eq=False)
class Locator:
    """It can be shared between threads."""

    graph: Graph
    view_size: int

    def find(self, photo: Photo) -> Location | None:
        return next(self.candidates(photo), None)

    def candidates(self, photo: Photo) -> Iterator[Location]:
        """Likely discs, the best first. Asking for another searches harder, which may frame the same disc anew."""
        return _Search(self, photo).locations()

    def sight(self, photo: Photo, view: Crop, mirrored: bool = False) -> Sighting:
        """One pass over any square of a photo."""
        return sight(self.graph, photo.cut(view, self.view_size), view, mirrored)


class _Find(NamedTuple):
    candidate: Candidate
    sightings: Sequence[Sighting]  # Those in which it was the best, the widest first.


class _Search:
    def __init__(self, locator: Locator, photo: Photo) -> None:
        self.locator, self.photo = locator, photo
        self.picture, self.field = photo.field(locator.view_size)
        self.whole = [sight(locator.graph, self.picture, self.field)]
        self.elongated = faults.is_elongated(self.picture)
        self.tried: list[Candidate] = []

    def locations(self) -> Iterator[Location]:
        first = self.whole[0]
        if len(first.candidates) == 1:
            yield from self._as_format_1()
            return
        if _is_plain(first) and not self._needs_zoom(first.best.disc):
            yield self._described(_Find(first.best, [first]), two_eyes=False)
        self.whole.append(sight(self.locator.graph, self.picture, self.field, mirrored=True))
        finds = self._confirmed(self.whole)
        if not finds or self._needs_zoom(finds[0].candidate.disc):
            finds += self._confirmed(self.locator.sight(self.photo, tile) for tile in self._tiles())
        two_eyes = sum(find.candidate.chance > PROBABLE for find in finds) > 1 or (
            self.elongated and faults.has_waist(self.picture)
        )
        for find in sorted(finds, key=lambda find: -find.candidate.chance):
            yield self._described(find, two_eyes)

    def _needs_zoom(self, disc: Crop) -> bool:
        return self.elongated or disc.side < SMALL_DISC * self.field.side

    def _tiles(self) -> list[Crop]:
        """Squares of half the field's side that overlap by half, less those that are off the photo."""
        steps = (0.25, 0.5, 0.75)
        tiles = [self.field.to_photo(Crop(x, y, 0.5), 1) for y in steps for x in steps]
        return [tile for tile in tiles if self._on_photo(tile.x, tile.y)]

    def _on_photo(self, x: float, y: float) -> bool:
        return 0 < x < self.photo.width and 0 < y < self.photo.height

    def _confirmed(self, proposing: Iterable[Sighting]) -> list[_Find]:
        """The new discs among these sightings' candidates, the likeliest proposal first."""
        finds = []
        proposals = [candidate for sighting in proposing for candidate in sighting.candidates]
        for proposal in sorted(proposals, key=lambda candidate: -candidate.chance):
            if proposal.chance > FAINT and self._is_new(proposal):
                if (find := self._examined(proposal.disc)) and self._is_new(find.candidate):
                    finds.append(find)
                    self.tried.append(find.candidate)
                self.tried.append(proposal)
        return finds

    def _is_new(self, candidate: Candidate) -> bool:
        return not any(other.is_at(candidate.disc) for other in self.tried)

    def _examined(self, proposed: Crop) -> _Find | None:
        """From afar any bright blob is a little like a disc, so views at three distances vote."""
        near = self._around(proposed, NEAR_DIAMETERS, mirrored=True)
        disc = near.about(proposed).disc
        afar = self.whole
        if self._needs_zoom(disc):
            afar = [self._around(disc, USUAL_DIAMETERS, mirrored) for mirrored in (False, True)]
        sightings = [*afar, near, self._around(disc, CLOSE_DIAMETERS, mirrored=False)]
        votes = [sighting.about(disc) for sighting in sightings]
        chances = [vote.chance for vote in votes]
        if fmean(chances) < LIKELY:
            return None
        square = Crop(*np.average([astuple(vote.disc) for vote in votes], 0, chances).tolist())
        return _Find(Candidate(square, fmean(chances)), [seen for seen in sightings if seen.best.is_at(disc)])

    def _around(self, disc: Crop, diameters: float, mirrored: bool) -> Sighting:
        view = Crop(disc.x, disc.y, min(diameters * disc.side, 1.2 * self.field.side))
        return self.locator.sight(self.photo, view, mirrored)

    def _described(self, find: _Find, two_eyes: bool) -> Location:
        (disc, chance), sightings = (find.candidate.disc, find.candidate.chance), find.sightings
        traits = {name: fmean(seen.traits[name] for seen in sightings) for one in sightings[:1] for name in one.traits}
        found = faults.faults_of(self.photo, self.field, disc, traits, two_eyes)
        if two_eyes or chance < PROBABLE:
            return Location(disc, chance, faults=found)
        left = 0 if "on_its_side" in found else traits.get("left_eye", 0)
        eye = "" if abs(left) < LIKELY_EYE else "left" if left > 0 else "right"
        return Location(disc, chance, self._fovea(find), eye, found, abs(left) > SURE_EYE and chance > SURE)

    def _fovea(self, find: _Find) -> tuple[float, float] | None:
        """By the widest views, if they agree."""
        widest = [seen for seen in find.sightings if seen.view == find.sightings[0].view]
        if not widest or fmean(seen.fovea_chance for seen in widest) < 0.5:
            return None
        x, y = (fmean(seen.fovea[axis] for seen in widest) for axis in (0, 1))
        agreed = all(math.dist(seen.fovea, (x, y)) < find.candidate.disc.side / 3 for seen in widest)
        return (x, y) if agreed and self._on_photo(x, y) else None

    def _as_format_1(self) -> Iterator[Location]:
        """The search that those networks were made for: they see a disc on the edge best with no padding beside it."""
        graph, size = self.locator.graph, self.locator.view_size
        for before in (0.5, 0, 1):
            best = (self.whole[0] if before == 0.5 else sight(graph, *self.photo.field(size, before))).best
            chance = best.chance
            if FORMAT_1_LEAST_CHANCE < chance < SURE:
                chance *= self.locator.sight(self.photo, best.disc.widened(FORMAT_1_CLOSE_DIAMETERS)).best.chance
            if chance > FORMAT_1_LEAST_CHANCE:
                yield Location(best.disc, chance)


def _is_plain(sighting: Sighting) -> bool:
    (best, rival), traits = sighting.candidates, sighting.traits
    return (
        best.chance > SURE
        and rival.chance < FAINT
        and all((abs(logit) if name == "left_eye" else -logit) > SURE_TRAIT for name, logit in traits.items())
        and not 0.2 < sighting.fovea_chance < 0.8
    )
