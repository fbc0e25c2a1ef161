"""A record with its photo and outlines opened."""

from dataclasses import dataclass

import numpy as np

from cupdisc.datasets.grading import Grading
from cupdisc.datasets.orientation import read_upright
from cupdisc.datasets.records import Findings, Record
from cupdisc.errors import InputError
from cupdisc.fusion import Drawings, Fused, Fusion, needs_picture
from cupdisc.geometry import Crop, Window, enclosing, median_square
from cupdisc.images.photo import Photo, as_photo

SURROUNDING_DIAMETERS = 1.8


@dataclass(frozen=True, eq=False)
class Case:
    """A record, opened."""

    record: Record
    photo: Photo
    gradings: dict[str, Grading]  # By rater; never empty.

    @property
    def shape(self) -> tuple[int, int]:
        return self.photo.height, self.photo.width

    @property
    def window(self) -> Window:
        return enclosing(grading.window for grading in self.gradings.values())

    @property
    def square(self) -> Crop:
        """Around the disc, by the raters' median."""
        return median_square(grading.square for grading in self.gradings.values())

    @property
    def surroundings(self) -> Window:
        """The outlines' window with room around it, for fusions that look at the photo."""
        return enclosing([self.window, self.square.widened(SURROUNDING_DIAMETERS).window(*self.shape)])

    def quantities(self, rater: str) -> dict[str, float]:
        """The task's quantities by a rater's outlines. NaN where not graded."""
        return {"vcdr": self.gradings[rater].vcdr}

    def drawings(self, window: Window, with_picture: bool = False) -> Drawings:
        masks = np.stack([grading.on(window) for grading in self.gradings.values()])
        graded = np.array([(True, grading.cup_graded) for grading in self.gradings.values()])
        picture = self.photo.within(window) if with_picture else None
        return Drawings(masks, graded, picture, tuple(self.gradings), self.record.diagnosis)

    def fused(self, fusion: Fusion) -> tuple[Grading, Fused]:
        """The merged outline, and the soft label over `surroundings`."""
        window = self.surroundings
        drawings = self.drawings(window, with_picture=needs_picture(fusion))
        fused = fusion(drawings)
        disc, cup = fused.mask
        return Grading.of(
            (disc, window), (cup, window) if drawings.graded[:, 1].any() else None, self.record.photo
        ), fused


def open_record(record: Record, findings: Findings, least_side: int | None = None) -> Case | None:
    """None if it has a fault, which goes into `findings`, or nothing drawn."""
    errors, gradings = [], {}
    try:
        photo = as_photo(record.photo, least_side)
    except InputError as error:
        errors.append(str(error))
    else:
        for rater, source in record.sources.items():
            try:
                gradings[rater] = read_upright(source, record.photo, (photo.height, photo.width))
            except InputError as error:
                errors.append(str(error))
    findings.errors += [f"{record.origin}: {error}" if record.origin else error for error in errors]
    drawn = {rater: grading for rater, grading in gradings.items() if grading}
    findings.notes += [
        f"{record.sources[rater]}: nothing is drawn, so it counts as not graded."
        for rater in gradings.keys() - drawn.keys()
    ]
    return Case(record, photo, drawn) if drawn and not errors else None
