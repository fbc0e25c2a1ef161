"""What a task provides. All that lies below `tasks/` asks it, and knows no structure by name."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, Protocol

if TYPE_CHECKING:
    from cupdisc.batch.tabulation import Tabulation
    from cupdisc.datasets.labelling import Labelling
    from cupdisc.datasets.records import Record
    from cupdisc.evaluation.study import Study
    from cupdisc.geometry import Crop, Floats
    from cupdisc.images.photo import Photo, PhotoLike
    from cupdisc.inference.framing import Framing
    from cupdisc.inference.runtime import Graph
    from cupdisc.modelfile import Card
    from cupdisc.report.reporting import Reporting
    from cupdisc.training.recipe import Recipe

type Bounds = Mapping[str, tuple[float, float]]  # A low and a high, by quantity.


class Measured(Protocol):
    """The measures of one picture's outlines, each also an attribute."""

    def row(self) -> dict[str, object]: ...

    @property
    def reasons(self) -> Mapping[str, str]:
        """Why the row wants a person's look, by reason code."""


@dataclass(frozen=True)
class Task(ABC):
    structures: tuple[str, ...]  # The order of every structure axis.
    nested: bool = False  # Each structure lies inside the one before.
    window: tuple[float, float] | None = None  # The raw values that are black and white, where they are fixed.

    name: ClassVar[str]
    required: ClassVar[int]  # So many of the first structures are in every picture. The rest may be absent.
    solid: ClassVar[bool]  # Each structure is one piece without holes.
    least_side: ClassVar[int | None] = None  # For a model, a JPEG may first be decoded down to so many pixels.

    def for_card(self) -> dict[str, Any]:
        return {"name": self.name, "structures": list(self.structures), "nested": self.nested, "window": self.window}

    # Intensities

    @abstractmethod
    def read(self, source: PhotoLike, least_side: int | None = None) -> Photo:
        """A picture as three channels from 0 to 255. A JPEG may be decoded smaller, down to `least_side` pixels."""

    def fitted_to(self, records: Sequence[Record]) -> Task:
        """The task with whatever it takes from the training pictures as a whole."""
        return self

    # Data sets

    @abstractmethod
    def labelling(self) -> Labelling:
        """How its structures are named and painted, and which outlines are sound."""

    # Measures

    @property
    @abstractmethod
    def quantities(self) -> tuple[str, ...]:
        """The measures that get an interval, and on which models and raters are compared."""

    @abstractmethod
    def quantify(self, levels: Floats, cell: float) -> Floats:
        """(..., quantities) from (..., S, h, w) maps that are positive inside, with cells of `cell` pixels."""

    most: ClassVar[float]  # No quantity is above this, nor below 0.

    @property
    @abstractmethod
    def columns(self) -> list[str]:
        """Of `measure(...).row()`."""

    @abstractmethod
    def measure(
        self,
        levels: Floats,
        crop: Crop,
        *,
        photo: Photo | None = None,
        eye: str = "",
        mm_per_pixel: float | None = None,
        bounds: Bounds | None = None,
        panel: Floats | None = None,
        landmarks: Any = None,
    ) -> Measured:
        """From (S, n, n) maps over `crop` that are positive inside.

        Only a model gives the last three: its intervals, the (m, S, n, n) logits of its panel's raters, and what its
        framing found.
        """

    @abstractmethod
    def tabulation(self) -> Tabulation:
        """How a run lays out and checks its rows."""

    @abstractmethod
    def study(self) -> Study:
        """What is asked of models and raters, besides the overlap of their outlines."""

    @abstractmethod
    def reporting(self) -> Reporting:
        """The words and charts of its pages."""

    # Models

    @abstractmethod
    def framing(self, card: Card, graphs: Mapping[str, Graph]) -> Framing:
        """How a model frames a picture, and checks its outlines."""

    @abstractmethod
    def recipe(self) -> Recipe:
        """How a model is trained. It needs torch."""
