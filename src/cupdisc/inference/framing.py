"""What a task does around the segmenter: it frames a picture before, and checks the outlines after."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Protocol

from cupdisc.geometry import Crop, Floats
from cupdisc.images.photo import Photo
from cupdisc.inference.segmenter import Passes, Segmentation, Segmenter
from cupdisc.parallel import Staged

UNFAMILIAR = "The photo is unlike those that the model was trained on."

type Place = Crop | tuple[float, float]  # A square around what is to be outlined, or an x and y within it.


class RefusalError(Exception):
    """A readable picture in which there is nothing to outline."""

    def __init__(self, code: str, reason: str) -> None:
        self.code, self.reason = code, reason


@dataclass(frozen=True, eq=False)
class Framed:
    passes: Passes
    landmarks: Any = None  # Whatever else the task found, for its own checks and measures.
    pointed_at: bool = False  # By a person, who then wants an outline however poor.


@dataclass(frozen=True, eq=False)
class Assessment:
    quality: float  # From 1 down to 0, and below 0.5 just where there are `reasons`.
    reasons: Mapping[str, str]  # For a person to look, by reason code.
    uncertainty: Floats  # Of each quantity, in its own unit.
    expected_error: float | None = None  # 100 - Dice of the first structure, where the task can tell.


class Framing(Protocol):
    def frame(self, photo: Photo, segmenter: Segmenter, at: Place | None, thorough: bool) -> Staged[Framed]:
        """Raises RefusalError."""

    def assess(self, photo: Photo, framed: Framed, segmentation: Segmentation, novelty: float) -> Assessment:
        """`novelty` is above 1 for a picture unlike the training ones. Raises RefusalError."""
