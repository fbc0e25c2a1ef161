"""The network, in two steps: a first pass, which is enough to frame a picture, and the recurrences that follow it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from cupdisc import modelfile
from cupdisc.geometry import Crop, Floats, Mask, Pixels, filled
from cupdisc.images.photo import Photo
from cupdisc.inference.runtime import Graph, as_batch
from cupdisc.task import Task

OUTSIDE = -1.0  # The highest logit left to a stray island.
NOWHERE = -8.0


@dataclass(frozen=True, eq=False)
class Pass:
    """The network's first outline, which is the same for any panel."""

    crop: Crop
    picture: Pixels
    logits: Floats  # (S, h, w) over `crop`.
    state: dict[str, Floats]  # What the recurrences carry on from.


@dataclass(frozen=True, eq=False)
class Passes:
    """Passes over one picture, to be averaged. The first, which the recurrences carry on from, is not flipped."""

    each: Sequence[Pass]
    padding: Mask | None = None  # (h, w): cells in which nothing may be outlined.

    @property
    def main(self) -> Pass:
        return self.each[0]

    @cached_property
    def logits(self) -> Floats:
        """(passes, S, h, w), all over the main crop."""
        crop, side = self.main.crop, self.main.logits.shape[-1]
        return np.stack([self.main.logits, *(other.crop.move(other.logits, crop, side) for other in self.each[1:])])

    @property
    def offset(self) -> Floats:
        """What takes the main pass to the mean of all."""
        return self.logits.mean(0) - self.main.logits

    @property
    def appearance(self) -> Floats:
        return np.mean([one.state["summary"][0] for one in self.each], 0)


@dataclass(frozen=True, eq=False)
class Segmentation:
    """The network's logits on a grid over `crop`."""

    crop: Crop
    picture: Pixels  # What the network saw.
    consensus: Floats  # (T, S, h, w): after each recurrence.
    raters: Floats  # (T, M, S, h, w), with a T of 1 where the recurrences leave them as they are.
    weights: Floats  # (M, S, h, w): each rater's weight in the vote.

    @property
    def cell(self) -> float:
        """In the photo's pixels."""
        return self.crop.side / self.consensus.shape[-1]


class Segmenter:
    def __init__(self, graphs: Mapping[str, Graph], size: int, task: Task) -> None:
        self.graphs, self.size, self.task = graphs, size, task

    def first_pass(self, photo: Photo, crop: Crop, mirrored: bool = False, upside_down: bool = False) -> Pass:
        down, across = (-1) ** upside_down, (-1) ** mirrored
        picture = photo.cut(crop, self.size)
        state = {"picture": as_batch(picture[::down, ::across])}
        # The methods' first outline is the same for any panel, so any will do.
        state |= self.graphs[modelfile.FIRST_PASS].with_ones(state)
        return Pass(crop, picture, state["glance"][0, :, ::down, ::across], state)

    def finish(self, passes: Passes, panel: Floats) -> Segmentation:
        """For the (M,) `panel`, with 1 for those who are asked."""
        found = self.graphs[modelfile.RECURRENCES](passes.main.state | {"panel": panel[None]})
        offset = passes.offset
        return self.tidied(passes, found["consensus"][0] + offset, found["raters"][0] + offset, found["weights"][0])

    def tidied(self, passes: Passes, consensus: Floats, raters: Floats, weights: Floats) -> Segmentation:
        """With the structures nested and solid, where the task says that they are."""
        task = self.task
        if passes.padding is not None:
            consensus[..., passes.padding] = raters[..., passes.padding] = NOWHERE
        for inner in range(len(task.structures)):
            if task.nested and inner:
                for logits in (consensus, raters):
                    np.minimum(logits[..., inner - 1, :, :], logits[..., inner, :, :], out=logits[..., inner, :, :])
            if task.solid:
                consensus[-1, inner] = one_piece(consensus[-1, inner])
        return Segmentation(passes.main.crop, passes.main.picture, consensus, raters, weights)


def one_piece(logits: Floats) -> Floats:
    """(h, w) logits whose inside is a single region without holes."""
    inside = logits > 0
    region = filled(inside, largest_only=True)
    if region.tobytes() == inside.tobytes():
        return logits
    return np.where(region == inside, logits, np.where(region, -OUTSIDE, OUTSIDE)).astype(np.float32)
