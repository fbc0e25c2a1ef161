"""Outlines to start from: the model's, and the fusion of the raters'."""

from collections.abc import Callable, Mapping
from functools import cache

from cupdisc.datasets.cases import Case
from cupdisc.datasets.grading import Grading
from cupdisc.errors import InputError
from cupdisc.fusion import majority
from cupdisc.images.photo import Photo
from cupdisc.inference.model import Model
from cupdisc.inference.result import Result
from cupdisc.review.photos import Entry
from cupdisc.review.rows import is_same_reading


class Starts:
    def __init__(self, load: Callable[[], Model] | None) -> None:
        self._model = load and cache(load)  # It is loaded when first wanted.

    @property
    def has_model(self) -> bool:
        return self._model is not None

    def by_model(self, photo: Photo, at: tuple[float, float] | None = None) -> Grading:
        """Raises InputError with the model's reason if it finds nothing."""
        if not self._model:
            raise InputError("There is no model for these structures. Start the review with --model FILE.")
        result = self._model().predict(photo, at=at)
        if result.status == "refused":
            raise InputError("The model can make nothing out there. Try again, or draw it." if at else result.reason)
        return _grading(result)

    def as_read(self, entry: Entry) -> Grading | None:
        """For a run without masks. None unless the model reads the photo as the run did."""
        result = self._model().predict(entry.record.photo) if self._model else None
        same = result and result.status != "refused" and is_same_reading(result.consensus.quantities, entry.reading)
        return _grading(result) if result and same else None

    def fused(self, entry: Entry, photo: Photo, drawn: Mapping[str, Grading]) -> Grading:
        """Self-calibrated where there is a model, and otherwise by majority."""
        if self._model:
            # A rater is the model's own only by their full name: another data set's `r1` is someone else.
            full = {f"{entry.record.dataset}/{rater}": grading for rater, grading in drawn.items()}
            result = self._model().predict(photo, drawn=full)
            if result.status != "refused":
                return _grading(result)
        return Case(entry.record, photo, dict(drawn)).reference(majority)


def _grading(result: Result) -> Grading:
    window = result.consensus.crop.window(*result.shape)
    return Grading.of_masks(result.consensus.inside(window), window=window)
