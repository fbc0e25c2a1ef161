"""What a model says of one photo."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from html import escape
from typing import Any, Literal

import cv2
import numpy as np
from PIL import Image

from cupdisc.errors import InputError, require_extra
from cupdisc.geometry import Crop, Floats, Mask, Pixels, Window, sigmoid
from cupdisc.images.masks import to_labels
from cupdisc.images.overlay import data_uri, overlay
from cupdisc.images.photo import PhotoLike, as_photo
from cupdisc.inference.looks import Look
from cupdisc.measure.contours import contours
from cupdisc.measure.measurements import Measurements
from cupdisc.measure.ratio import vcdr_of_logits
from cupdisc.panels import members, shown_names

Status = Literal["ok", "review", "refused"]


@dataclass(frozen=True, eq=False)
class Outline:
    """A disc and its cup. It holds a small grid, and builds photo-sized arrays on access."""

    logits: Floats  # (2, h, w) over `crop`.
    crop: Crop
    shape: tuple[int, int]  # The photo's height and width.

    @property
    def disc(self) -> Floats:
        """(H, W) probabilities. The disc includes the cup."""
        return self._probabilities(0)

    @property
    def cup(self) -> Floats:
        return self._probabilities(1)

    @property
    def mask(self) -> Pixels:
        """(H, W) labels: 0 background, 1 rim, 2 cup."""
        labels, window = np.zeros(self.shape, np.uint8), self.crop.window(*self.shape)
        labels[window] = to_labels(self.inside(window))
        return labels

    @property
    def vcdr(self) -> float:
        return float(vcdr_of_logits(self.logits))

    @property
    def contours(self) -> dict[str, Floats]:
        """The disc's and the cup's (n, 2) x and y, between the photo's pixels. An absent cup has no points."""
        return contours(self.logits, self.crop)

    def within(self, window: Window) -> Floats:
        """(2, rows, columns) logits on some of the photo's pixels."""
        return self.crop.paste(self.logits, window)

    def inside(self, window: Window) -> Mask:
        return self.within(window) >= 0

    def _probabilities(self, structure: int) -> Floats:
        whole, window = np.zeros(self.shape, np.float32), self.crop.window(*self.shape)
        whole[window] = sigmoid(self.crop.paste(self.logits[structure], window))
        return whole


class RaterOutlines(Mapping[str, Outline]):
    """By rater. `riga/r4` and, where no other data set has one, `r4` are the same key."""

    def __init__(self, names: Sequence[str], outlines: Sequence[Outline]) -> None:
        self._outlines = dict(zip(names, outlines, strict=True))

    def __getitem__(self, name: str) -> Outline:
        try:
            (rater,) = members([name], list(self._outlines))
        except (InputError, ValueError) as error:
            raise KeyError(name) from error
        return self._outlines[rater]

    def __iter__(self) -> Iterator[str]:
        return iter(shown_names(list(self._outlines)))

    def __len__(self) -> int:
        return len(self._outlines)


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    """A refused result has no outlines, and its `measurements` are None."""

    status: Status
    reason: str  # In plain words; empty when the status is ok.
    reason_code: str
    shape: tuple[int, int]  # The photo's height and width.
    measurements: Measurements | None = None
    eye: str = ""  # "left" or "right", where known.
    quality: float | None = None  # From 0 to 1. Below 0.5 means review.
    doubt: float | None = None  # In units of the ratio. The interval grows with it.
    look: Look | None = None
    rater_names: Sequence[str] = ()

    def __repr__(self) -> str:
        if measured := self.measurements:
            return (
                f"Result({self.status}, vcdr {measured.vcdr:.2f}, {measured.vcdr_low:.2f} to {measured.vcdr_high:.2f})"
            )
        return f"Result({self.status}: {self.reason})"

    @property
    def interval(self) -> tuple[float, float]:
        """`vcdr_low` and `vcdr_high`."""
        return self.measurements.vcdr_low, self.measurements.vcdr_high  # type: ignore[union-attr,return-value]

    def row(self) -> dict[str, object]:
        """The columns of `measurements.csv` that come from the photo."""
        about = {"status": self.status, "reason": self.reason, "reason_code": self.reason_code}
        return (
            about | {"quality": self.quality, "eye": self.eye} | (self.measurements.row() if self.measurements else {})
        )

    @property
    def recurrences(self) -> list[Outline]:
        """The panel's consensus after each recurrence."""
        return [Outline(logits, self.look.crop, self.shape) for logits in self.look.consensus] if self.look else []

    @property
    def consensus(self) -> Outline:
        if not self.look:
            raise InputError(f"The photo was refused, so it has no outline. {self.reason}")
        return self.recurrences[-1]

    @property
    def raters(self) -> RaterOutlines:
        """What each of the model's raters would draw, in the panel or not."""
        return self.raters_at(-1)

    def raters_at(self, recurrence: int) -> RaterOutlines:
        look = self.look
        outlines = [Outline(logits, look.crop, self.shape) for logits in look.raters[recurrence]] if look else []
        return RaterOutlines(self.rater_names, outlines)

    def plot(self, photo: PhotoLike | None = None, size: int = 512) -> Image.Image:
        """The disc with its outlines. Give the `photo` again for its full detail."""
        return overlay(self.close_up(photo, size), self.consensus.contours, self.consensus.crop)

    def close_up(self, photo: PhotoLike | None, size: int) -> Pixels:
        crop = self.consensus.crop
        if photo is None and self.look:
            return cv2.resize(self.look.picture, (size, size), interpolation=cv2.INTER_CUBIC)
        return as_photo(photo).cut(crop, size)  # type: ignore[arg-type]

    def _repr_html_(self) -> str:
        picture = f'<img src="{data_uri(np.asarray(self.plot(size=320)))}" alt="The disc and cup">' if self.look else ""
        caption = f"{self!r} {self.reason}" if self.look else repr(self)
        return f"<figure>{picture}<figcaption>{escape(caption)}</figcaption></figure>"

    @property
    def disc(self) -> Floats:
        return self.consensus.disc

    @property
    def cup(self) -> Floats:
        return self.consensus.cup

    @property
    def mask(self) -> Pixels:
        return self.consensus.mask


def table(results: Mapping[Any, Result] | Iterable[Result]) -> Any:
    """Many results as a pandas DataFrame, indexed by their keys if they have any."""
    require_extra("notebook", "A table of results", "pandas")
    import pandas

    keyed = results if isinstance(results, Mapping) else dict(enumerate(results))
    return pandas.DataFrame([result.row() for result in keyed.values()], index=list(keyed))
