"""What a model says of one photo."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from html import escape
from typing import Any, Literal

import cv2
import numpy as np
from PIL import Image

from cupdisc.errors import InputError, require_extra
from cupdisc.geometry import Floats, Pixels
from cupdisc.images.overlay import data_uri, overlay
from cupdisc.images.photo import PhotoLike
from cupdisc.inference.outline import Outline
from cupdisc.inference.segmenter import Segmentation
from cupdisc.panels import named, shown_names
from cupdisc.task import Bounds, Task

type Status = Literal["ok", "review", "refused"]


class RaterOutlines(Mapping[str, Outline]):
    """By rater. `riga/r4` and, where no other data set has one, `r4` are the same key."""

    def __init__(self, names: Sequence[str], outlines: Sequence[Outline]) -> None:
        self._outlines = dict(zip(names, outlines, strict=True))

    def __getitem__(self, name: str) -> Outline:
        if len(found := [name] if name in self._outlines else named(name, list(self._outlines))) != 1:
            raise KeyError(name)
        return self._outlines[found[0]]

    def __iter__(self) -> Iterator[str]:
        return iter(shown_names(list(self._outlines)))

    def __len__(self) -> int:
        return len(self._outlines)


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    """A refused result has no outlines, and its `measurements` are None.

    Each structure's name is an attribute, which gives the consensus's (H, W) probabilities.
    """

    task: Task
    status: Status
    reason: str  # In plain words; empty when the status is ok.
    reason_code: str
    shape: tuple[int, int]  # The photo's height and width.
    measurements: Any = None  # The task's own `Measured`.
    eye: str = ""  # "left" or "right", where known.
    quality: float | None = None  # From 0 to 1. Below 0.5 means review.
    expected_error: float | None = None  # 100 - Dice of the first structure, where the task can tell.
    intervals: Bounds = field(default_factory=dict)
    uncertainty: Floats | None = None  # Of each quantity. Its interval grows with it.
    segmentation: Segmentation | None = None
    rater_names: Sequence[str] = ()
    expertness_maps: Mapping[str, Floats] = field(default_factory=dict)  # Of real outlines, on the segmentation's grid.

    def __repr__(self) -> str:
        if not self.segmentation:
            return f"Result({self.status}: {self.reason})"
        values = self.consensus.quantities
        shown = (f"{name} {values[name]:.2f}, {low:.2f} to {high:.2f}" for name, (low, high) in self.intervals.items())
        return f"Result({self.status}, {'; '.join(shown)})"

    def __getattr__(self, name: str) -> Floats:
        if name != "task" and name in self.task.structures:
            return getattr(self.consensus, name)
        raise AttributeError(f"A result has no {name!r}.")

    @property
    def interval(self) -> tuple[float, float]:
        """The first of `intervals`."""
        return self.intervals[self.consensus.task.quantities[0]]

    def row(self) -> dict[str, object]:
        """The columns of `measurements.csv` that come from the photo."""
        about = {"status": self.status, "reason": self.reason, "reason_code": self.reason_code}
        measures = self.measurements.row() if self.measurements else {}
        return about | {"quality": self.quality, "eye": self.eye} | measures

    def _outlines(self, logits: Floats) -> list[Outline]:
        assert self.segmentation
        return [Outline(self.task, one, self.segmentation.crop, self.shape) for one in logits]

    @property
    def recurrences(self) -> list[Outline]:
        """The panel's consensus after each recurrence."""
        return self._outlines(self.segmentation.consensus) if self.segmentation else []

    @property
    def consensus(self) -> Outline:
        if not self.segmentation:
            raise InputError(f"The photo was refused, so it has no outline. {self.reason}")
        return self.recurrences[-1]

    @property
    def mask(self) -> Pixels:
        return self.consensus.mask

    @property
    def raters(self) -> RaterOutlines:
        """What each of the model's raters would draw, in the panel or not."""
        return self.raters_at(-1)

    def raters_at(self, recurrence: int) -> RaterOutlines:
        if not self.segmentation:
            return RaterOutlines((), ())
        steps = self.segmentation.raters
        return RaterOutlines(self.rater_names, self._outlines(steps[min(recurrence, len(steps) - 1)]))

    @property
    def expertness(self) -> dict[str, dict[str, float]]:
        """Of each outline given as `drawn`, by structure: from 0, ignored, to 1, trusted in full."""
        edge = np.exp(-np.abs(self.consensus.logits)) + 1e-9
        means = {rater: (maps * edge).sum((1, 2)) / edge.sum((1, 2)) for rater, maps in self.expertness_maps.items()}
        return {rater: dict(zip(self.task.structures, mean.tolist(), strict=True)) for rater, mean in means.items()}

    def plot(self, photo: PhotoLike | None = None, size: int = 512) -> Image.Image:
        """What the network saw, with its outlines. Give the `photo` again for its full detail."""
        return overlay(self.close_up(photo, size), self.consensus.rings, self.consensus.crop)

    def close_up(self, photo: PhotoLike | None, size: int) -> Pixels:
        crop = self.consensus.crop
        if photo is None and self.segmentation:
            picture = cv2.resize(self.segmentation.picture, (size, size), interpolation=cv2.INTER_CUBIC)
        else:
            picture = self.task.read(photo).cut(crop, size)  # type: ignore[arg-type]
        return picture.clip(0, 255).astype(np.uint8)

    def _repr_html_(self) -> str:
        if not self.segmentation:
            return f"<p>{escape(repr(self))}</p>"
        picture = f'<img src="{data_uri(np.asarray(self.plot(size=320)))}" alt="The outlines">'
        return f"<figure>{picture}<figcaption>{escape(f'{self!r} {self.reason}')}</figcaption></figure>"


def table(results: Mapping[Any, Result] | Iterable[Result]) -> Any:
    """Many results as a pandas DataFrame, indexed by their keys if they have any."""
    require_extra("notebook", "A table of results", "pandas")
    import pandas

    keyed = results if isinstance(results, Mapping) else dict(enumerate(results))
    return pandas.DataFrame([result.row() for result in keyed.values()], index=list(keyed))
