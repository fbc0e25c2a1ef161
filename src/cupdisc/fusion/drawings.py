"""What every fusion takes and gives."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise

import numpy as np

from cupdisc.geometry import Floats, Mask, Pixels


@dataclass(frozen=True, eq=False)
class Drawings:
    """M raters' outlines of S structures on one picture."""

    masks: Mask  # (M, S, H, W).
    graded: Mask = field(default_factory=lambda: np.array(True))  # (M, S). All, unless given.
    picture: Pixels | None = None  # (H, W, channels), for the fusions that look at it.
    raters: tuple[str, ...] = ()  # For a fusion that knows raters by name.
    diagnosis: str = ""
    nested: bool = True  # Each structure lies inside the one before it.

    def __post_init__(self) -> None:
        if np.ndim(self.masks) != 4:
            raise ValueError(f"Masks must be (raters, structures, height, width), not of shape {np.shape(self.masks)}.")
        object.__setattr__(self, "masks", np.asarray(self.masks, bool))
        object.__setattr__(self, "graded", np.broadcast_to(np.asarray(self.graded, bool), self.masks.shape[:2]))

    def without(self, rater: int) -> Drawings:
        return replace(self, graded=self.graded & (np.arange(len(self.masks)) != rater)[:, None])

    def structure(self, index: int) -> Mask:
        """(m, H, W): the outlines of those who graded it."""
        return self.masks[self.graded[:, index], index]


@dataclass(frozen=True, eq=False)
class Fused:
    label: Floats  # (S, H, W), from 0 to 1. Zero for a structure that nobody graded.
    raters: dict[str, Floats]  # The fusion's view of each rater, by name, each (M, S). NaN where not graded.

    @classmethod
    def of(cls, drawings: Drawings, labels: list[Floats], views: Sequence[Mapping[str, Floats]]) -> Fused:
        """From each structure's label, and its view of those who graded it."""
        raters = {name: np.full(drawings.graded.shape, np.nan) for view in views for name in view}
        for structure, view in enumerate(views):
            for name, values in view.items():
                raters[name][drawings.graded[:, structure], structure] = values
        for outer, inner in pairwise(labels) if drawings.nested else ():
            np.minimum(outer, inner, out=inner)
        return cls(np.stack(labels), raters)

    @property
    def mask(self) -> Mask:
        """A tie is inside."""
        return self.label >= 0.5
