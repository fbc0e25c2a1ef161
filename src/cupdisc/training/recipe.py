"""What a task provides for its training."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar, NamedTuple

if TYPE_CHECKING:
    from numpy.random import Generator
    from torch import Tensor, nn

    from cupdisc.datasets.cases import Case
    from cupdisc.datasets.records import Record
    from cupdisc.geometry import Crop, Floats, Pixels
    from cupdisc.images.photo import Photo
    from cupdisc.inference.runtime import Graph
    from cupdisc.training.data.examples import Example
    from cupdisc.training.loop import Session
    from cupdisc.training.settings import Settings


class UngradedPhoto(NamedTuple):
    path: Path
    dataset: str


class Ungraded(NamedTuple):
    photos: Sequence[UngradedPhoto] = ()  # Those that may be trained on...
    sources: Sequence[Path] = ()  # ...out of these tables and folders, which may say more about them.


@dataclass(frozen=True)
class Locating(ABC):
    """A network that finds where to crop, and its training."""

    network: nn.Module

    @abstractmethod
    def start_from(self, stored: Mapping[str, Tensor]) -> None: ...

    @abstractmethod
    def suits(self, examples: Sequence[Example]) -> bool:
        """Whether it already frames these well."""

    @abstractmethod
    def fit(
        self,
        session: Session,
        training: Sequence[Example],
        watched: Sequence[Example],
        ungraded: Ungraded,
        steps: int,
        deadline: float | None,
    ) -> None: ...

    @abstractmethod
    def as_onnx(self) -> bytes: ...

    @abstractmethod
    def crop(self, graph: Graph, photo: Photo) -> Crop | None:
        """The segmenter's crop, by the exported network."""


class Recipe(ABC):
    margin: ClassVar[float] = 1  # How many crops wide a cached patch is, for room to shift, turn and zoom.
    framing: ClassVar[dict[str, float]] = {}  # For the card.

    def fitted(self, settings: Settings, records: Sequence[Record]) -> Settings:
        """A preset, made to suit the training records."""
        return settings

    @abstractmethod
    def crop(self, case: Case) -> Crop:
        """What the network should see."""

    def emphasis(self, case: Case) -> float:
        """How often to show it, against others."""
        return 1

    @abstractmethod
    def warp(self, size: int, flips: tuple[bool, bool], rng: Generator) -> Floats:
        """Geometric augmentation, as `augmentation.warps` describes it."""

    @abstractmethod
    def recolour(self, picture: Pixels, rng: Generator) -> Pixels:
        """Augmentation that moves nothing."""

    def locating(self, pretrained: bool) -> Locating | None:
        """None where the crop is the whole picture."""
        return None
