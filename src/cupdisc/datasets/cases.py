"""A record with its photo and outlines opened."""

from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from cupdisc.datasets.grading import Grading, Patch
from cupdisc.datasets.orientation import read_upright
from cupdisc.datasets.records import Findings, Record, Source
from cupdisc.errors import InputError
from cupdisc.fusion import Drawings, Fused, Fusion, needs_picture
from cupdisc.geometry import Crop, Window, enclosing, median_square
from cupdisc.images.photo import Photo, PhotoLike
from cupdisc.task import Task


@dataclass(frozen=True, eq=False)
class Case:
    """A record, opened."""

    record: Record
    photo: Photo
    gradings: dict[str, Grading]  # By rater; never empty. The adjudicator is here only if nobody else is.
    adjudicated: Grading | None = None

    @property
    def task(self) -> Task:
        return self.record.task

    @property
    def shape(self) -> tuple[int, int]:
        return self.photo.height, self.photo.width

    @property
    def everyone(self) -> dict[str, Grading]:
        """The gradings, with the adjudicator's."""
        return self.gradings | ({self.record.adjudicator: self.adjudicated} if self.adjudicated else {})

    @property
    def window(self) -> Window:
        """What holds all that is drawn."""
        gradings = self.everyone.values()
        return enclosing(grading.window for grading in [one for one in gradings if not one.empty] or gradings)

    @property
    def square(self) -> Crop:
        """Around what is drawn, by the raters' median; or the whole photo, if nothing is."""
        squares = [grading.square for grading in self.gradings.values() if not grading.empty]
        return median_square(squares) if squares else self.photo.square

    @property
    def surroundings(self) -> Window:
        """The outlines' window with room around it, for fusions that look at the photo."""
        return self.task.labelling().surroundings(self)

    def photo_for(self, task: Task) -> PhotoLike:
        """For a model of `task`, without decoding it again. It must have been opened at the task's `least_side`."""
        return self.photo if task == self.task else self.record.photo

    def read(self, source: Source) -> Grading | None:
        """Further outlines of this photo."""
        return read_upright(source, self.record, self.shape)

    def quantities(self, rater: str) -> dict[str, float]:
        """The task's quantities by a rater's outlines. NaN where not graded."""
        return self.everyone[rater].quantities(self.task)

    def drawings(self, window: Window, with_picture: bool = False) -> Drawings:
        masks = np.stack([grading.on(window) for grading in self.gradings.values()])
        graded = np.array([grading.graded for grading in self.gradings.values()])
        picture = self.photo.within(window) if with_picture else None
        return Drawings(masks, graded, picture, tuple(self.gradings), self.record.diagnosis, self.task.nested)

    def reference(self, fusion: Fusion) -> Grading:
        """The adjudicator's outline, or else the merged one, even if the raters agree on nothing."""
        if self.adjudicated and all(self.adjudicated.graded):
            return self.adjudicated
        patches, _ = self._merged(fusion)
        with suppress(InputError):
            return self.task.labelling().grading(patches, self.record.photo)
        return Grading.drawn(patches)

    def fused(self, fusion: Fusion) -> tuple[Grading, Fused]:
        """The reference, and its soft label over `surroundings`. The view of the raters is always the fusion's."""
        patches, fused = self._merged(fusion)
        return self.task.labelling().grading(patches, self.record.photo), fused

    def _merged(self, fusion: Fusion) -> tuple[list[Patch | None], Fused]:
        window = self.surroundings
        drawings = self.drawings(window, with_picture=needs_picture(fusion))
        fused, graded = fusion(drawings), np.logical_or.reduce(drawings.graded)
        if self.adjudicated:
            decided = np.array(self.adjudicated.graded)
            label = np.where(decided[:, None, None], self.adjudicated.on(window), fused.label)
            fused = replace(fused, label=np.minimum.accumulate(label) if self.task.nested else label)
            graded |= decided
        return [(mask, window) if known else None for mask, known in zip(fused.mask, graded, strict=True)], fused


def open_record(record: Record, findings: Findings, least_side: int | None = None) -> Case | None:
    """None if it has a fault, which goes into `findings`, or nothing graded."""
    errors, gradings = [], {}
    try:
        photo = record.task.read(record.photo, least_side)
    except InputError as error:
        errors.append(str(error))
    else:
        for rater, source in record.sources.items():
            try:
                gradings[rater] = read_upright(source, record, (photo.height, photo.width))
            except InputError as error:
                errors.append(str(error))
    findings.errors += [f"{record.origin}: {error}" if record.origin else error for error in errors]
    drawn = {rater: grading for rater, grading in gradings.items() if grading}
    findings.notes += [
        f"{record.sources[rater]}: nothing is drawn, so it counts as not graded."
        for rater in gradings.keys() - drawn.keys()
    ]
    if errors or not drawn:
        return None
    voting = {rater: grading for rater, grading in drawn.items() if rater != record.adjudicator}
    return Case(record, photo, voting or drawn, drawn.get(record.adjudicator))
