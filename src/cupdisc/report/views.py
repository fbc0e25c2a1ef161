"""A photo and its outlines as plain data, which a run stores and a page draws.

A view has a `picture`, and outlines: a `consensus`, its `recurrences`, and `raters` by name. An outline is an SVG path
by structure, and a value by quantity.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from cupdisc.evaluation.traced import Traced
from cupdisc.geometry import Crop, Floats, rings
from cupdisc.images.overlay import data_uri
from cupdisc.images.photo import Photo, PhotoLike
from cupdisc.inference.outline import Outline
from cupdisc.inference.result import Result
from cupdisc.task import Task

if TYPE_CHECKING:
    from cupdisc.datasets.cases import Case
    from cupdisc.datasets.grading import Grading

VIEW_SIDE = 100  # A view's coordinates run from 0 to this.
PICTURE_SIZE = 384
VIEW_WIDTHS = 1.5  # Of all that is outlined.
LEAST_SIDE = 64  # In the photo's pixels.
MOST_RINGS = 100  # Of one structure, largest first.
BAND_LOGIT = 2.2  # The band of uncertainty runs from a chance of 0.1 to 0.9.

type View = dict[str, Any]


class _Frame(NamedTuple):
    photo: Photo
    crop: Crop

    @classmethod
    def around(cls, photo: Photo, outlines: Iterable[Traced]) -> _Frame:
        whole = photo.square
        if not (found := [ring for outline in outlines for own in outline.rings.values() for ring in own]):
            return cls(photo, whole)
        points = np.concatenate(found)
        low, high = points.min(0), points.max(0)
        side = max(VIEW_WIDTHS * float((high - low).max()), LEAST_SIDE)
        if side >= whole.side:
            return cls(photo, whole)
        margin = np.minimum(side, (photo.width, photo.height)) / 2
        x, y = np.clip((low + high) / 2, margin, (photo.width, photo.height) - margin).tolist()
        return cls(photo, Crop(x, y, side))

    def picture(self) -> str:
        return data_uri(self.photo.cut(self.crop, PICTURE_SIZE).clip(0, 255).astype(np.uint8))

    def path(self, traced: Sequence[Floats]) -> str:
        corner, scale = (self.crop.left, self.crop.top), VIEW_SIDE / self.crop.side
        placed = (((ring[::2] - corner) * scale).round(2).ravel().tolist() for ring in traced[:MOST_RINGS])
        return "".join(f"M{' '.join(map(str, points))}Z" for points in placed)

    def outline(self, outline: Traced) -> dict[str, Any]:
        values = {name: value if value == value else None for name, value in outline.quantities.items()}
        return {name: self.path(own) for name, own in outline.rings.items()} | values

    def view(self, raters: Mapping[str, Traced], consensus: Traced | None) -> View:
        view = {"picture": self.picture(), "raters": {name: self.outline(one) for name, one in raters.items()}}
        return view | ({"consensus": self.outline(consensus)} if consensus else {})


def view_of(result: Result, photo: PhotoLike) -> View:
    """With what each rater would draw."""
    raters = {name: Traced.of_outline(outline) for name, outline in result.raters.items()}
    steps = [Traced.of_outline(outline) for outline in result.recurrences]
    frame = _Frame.around(result.task.read(photo), [*raters.values(), *steps])
    view = frame.view(raters, steps[-1]) | {"recurrences": list(map(frame.outline, steps))}
    return view | {"doubt": _bands(result.consensus, frame)} | result.task.reporting().kept_for_charts(result)


def _bands(outline: Outline, frame: _Frame) -> str:
    """A line for each structure: in one path, two bands would cancel where they overlap."""
    return "\n".join(
        "".join(frame.path(rings(logits + shift, outline.crop)) for shift in (BAND_LOGIT, -BAND_LOGIT))
        for logits in outline.logits
    )


def view_of_mask(task: Task, grading: Grading, photo: PhotoLike) -> View:
    traced = Traced.of_grading(grading, task)
    return _Frame.around(task.read(photo), [traced]).view({}, traced)


def view_of_case(case: Case, drawn: Mapping[str, Grading], ours: Traced | None) -> View:
    """With what was really `drawn`, by the names to show."""
    traced = {name: Traced.of_grading(one, case.task) for name, one in drawn.items()}
    return _Frame.around(case.photo, filter(None, [*traced.values(), ours])).view(traced, ours)


def views_side_by_side(case: Case, drawn: Mapping[str, Grading], each: Sequence[Traced]) -> list[View]:
    """A view for `each` outline, all in one frame."""
    traced = {name: Traced.of_grading(one, case.task) for name, one in drawn.items()}
    frame = _Frame.around(case.photo, [*traced.values(), *each])
    shared = frame.view(traced, None)
    return [shared | {"consensus": frame.outline(ours)} for ours in each]
