"""A model, ready to read photos."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from cupdisc import modelfile
from cupdisc.geometry import Floats, median_square
from cupdisc.images.photo import Photo, PhotoLike
from cupdisc.inference.framing import Place, RefusalError
from cupdisc.inference.interval import interval
from cupdisc.inference.result import Result
from cupdisc.inference.runtime import Graphs
from cupdisc.inference.segmenter import Segmentation, Segmenter
from cupdisc.panels import dataset_of, members
from cupdisc.parallel import Staged, in_step
from cupdisc.people import eye_named
from cupdisc.task import Bounds, Task

if TYPE_CHECKING:
    from cupdisc.datasets.grading import Grading

MOST_BYTES_HELD = 2**24  # A larger picture is finished before the next is decoded.

type Load = Callable[[str | Path | None, Sequence[str] | None, int | None], Model]  # As `cupdisc.load`.


class Model:
    """It can be shared between threads."""

    def __init__(
        self, task: Task, card: modelfile.Card, graphs: Mapping[str, bytes], panel: Sequence[str] | None, threads: int
    ) -> None:
        self.task, self.card, self.structures = task, card, task.structures
        self.panel = members(panel or card.default_panel, card.raters)
        self._asked = np.isin(card.raters, self.panel)
        self._noise = np.array([card.rater_noise[dataset_of(rater)] for rater in self.panel])
        self._usual, self._whitening = np.array(card.usual_appearance), np.array(card.whitening)
        sessions = Graphs(graphs, threads)
        self._framing = task.framing(card, sessions)
        self._segmenter = Segmenter(sessions, card.settings["shape"]["size"], task)

    def predict(
        self,
        photo: PhotoLike,
        eye: str | None = "",
        mm_per_pixel: float | None = None,
        *,
        drawn: Mapping[str, Any] | None = None,
        at: Place | None = None,
        thorough: bool = False,
    ) -> Result:
        """Outline and measure a picture: a path, a PIL image or an array. Raises InputError if it cannot be read.

        `eye` ("left" or "right") and `mm_per_pixel` fill in the measures that need them, where the file does not say.
        `drawn` holds what some raters really drew, by name, each as (H, W) labels or a mask file.
        `at` is an x and y at which to look, in place of searching. `thorough` takes the extra passes of a hard picture.
        """
        return in_step([self.stages(photo, eye, mm_per_pixel, drawn, at, thorough)])[0]

    def stages(
        self,
        photo: PhotoLike,
        eye: str | None,
        mm_per_pixel: float | None,
        drawn: Mapping[str, Any] | None = None,
        at: Place | None = None,
        thorough: bool = False,
    ) -> Staged[Result]:
        """`predict`, for several pictures `in_step`."""
        eye, decoded = eye_named(eye), self.task.read(photo, self.task.least_side)
        stages = self._stages(decoded, eye, mm_per_pixel, drawn, at, thorough)
        return (yield from stages) if decoded.pixels.nbytes < MOST_BYTES_HELD else in_step([stages])[0]

    def _stages(
        self,
        decoded: Photo,
        eye: str,
        mm_per_pixel: float | None,
        drawn: Mapping[str, Any] | None,
        at: Place | None,
        thorough: bool,
    ) -> Staged[Result]:
        yield
        shape, panel = (decoded.height, decoded.width), self._asked.astype(np.float32)
        gradings = self._gradings(drawn, shape) if drawn else {}
        try:
            framed = yield from self._framing.frame(decoded, self._segmenter, at or self._place(gradings), thorough)
            yield
            segmentation = self._segmenter.finish(framed.passes, panel)
            yield
            novelty = float(np.linalg.norm(self._whitening @ (framed.passes.appearance - self._usual)))
            assessment = self._framing.assess(decoded, framed, segmentation, novelty)
        except RefusalError as refusal:
            return Result(self.task, "refused", refusal.reason, refusal.code, shape, eye=eye or decoded.eye)
        expertness: dict[str, Floats] = {}
        if gradings:
            from cupdisc.inference.evidence import with_evidence

            segmentation, expertness = with_evidence(
                self._segmenter, framed.passes, segmentation, gradings, self.card.raters, panel
            )
        yield
        raters = segmentation.raters[-1, self._asked]
        predicted = self.task.quantify(raters, segmentation.cell)
        bounds = self._bounds(segmentation, predicted, assessment.uncertainty)
        yield
        measured = self.task.measure(
            segmentation.consensus[-1],
            segmentation.crop,
            photo=decoded,
            eye=eye,
            mm_per_pixel=mm_per_pixel,
            bounds=bounds,
            panel=raters,
            landmarks=framed.landmarks,
        )
        reasons = {**assessment.reasons, **measured.reasons}
        return Result(
            self.task,
            status="review" if reasons else "ok",
            reason=" ".join(reasons.values()),
            reason_code=next(iter(reasons), ""),
            shape=shape,
            measurements=measured,
            eye=getattr(measured, "eye", eye),
            quality=assessment.quality,
            expected_error=assessment.expected_error,
            intervals=bounds,
            uncertainty=assessment.uncertainty,
            segmentation=segmentation,
            rater_names=self.card.raters,
            expertness_maps=expertness,
        )

    def _gradings(self, drawn: Mapping[str, Any], shape: tuple[int, int]) -> dict[str, Grading]:
        from cupdisc.datasets.given import grading_of  # Plain prediction need not load the readers.

        return {rater: grading_of(labels, shape, self.task, f"drawn[{rater!r}]") for rater, labels in drawn.items()}

    def _place(self, gradings: Mapping[str, Grading]) -> Place | None:
        squares = [grading.square for grading in gradings.values() if grading.masks[0].any()]
        return median_square(squares) if squares else None

    def _bounds(self, segmentation: Segmentation, predicted: Floats, uncertainty: Floats) -> Bounds:
        consensus = self.task.quantify(segmentation.consensus[-1], segmentation.cell).tolist()
        scales = self._noise * uncertainty
        return {
            name: interval(consensus[index], predicted[:, index], scales[:, index], self.task.most)
            for index, name in enumerate(self.task.quantities)
        }
