"""The fundus as a task."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from cupdisc.geometry import Crop, Floats
from cupdisc.images.header import NO_HEADER, spacing_of
from cupdisc.images.photo import Photo, PhotoLike, as_photo
from cupdisc.task import Bounds, Task
from cupdisc.tasks.fundus.measures.measurements import MEASURE_COLUMNS, Measurements, measure
from cupdisc.tasks.fundus.measures.ratio import vcdr_of_logits
from cupdisc.tasks.fundus.measures.setting import Landmarks

if TYPE_CHECKING:
    from cupdisc.batch.tabulation import Tabulation
    from cupdisc.datasets.labelling import Labelling
    from cupdisc.evaluation.study import Study
    from cupdisc.inference.framing import Framing
    from cupdisc.inference.runtime import Graph
    from cupdisc.modelfile import Card
    from cupdisc.report.reporting import Reporting
    from cupdisc.training.recipe import Recipe


class FundusTask(Task):
    name = "fundus"
    required = 1
    solid = True
    least_side = 700  # A 45° photo's disc is then about as large as the network needs.
    quantities = ("vcdr",)
    most = 1.0
    columns = MEASURE_COLUMNS

    def read(self, source: PhotoLike, least_side: int | None = None) -> Photo:
        return as_photo(source, least_side)

    def quantify(self, levels: Floats, cell: float) -> Floats:
        return vcdr_of_logits(levels)[..., None]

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
    ) -> Measurements:
        interval, header = bounds["vcdr"] if bounds else (None, None), photo.header if photo else NO_HEADER
        seen = Landmarks(landmarks.eye, landmarks.eye_sure, landmarks.fovea) if landmarks else Landmarks()
        return measure(levels, crop, eye, spacing_of(mm_per_pixel), interval, header, seen)

    def tabulation(self) -> Tabulation:
        from cupdisc.tasks.fundus.tabulation import FundusTabulation

        return FundusTabulation(self)

    def labelling(self) -> Labelling:
        from cupdisc.tasks.fundus.data.labelling import FundusLabelling

        return FundusLabelling(self)

    def study(self) -> Study:
        from cupdisc.tasks.fundus.study import FundusStudy

        return FundusStudy(self)

    def reporting(self) -> Reporting:
        from cupdisc.tasks.fundus.reporting import FundusReporting

        return FundusReporting(self)

    def framing(self, card: Card, graphs: Mapping[str, Graph]) -> Framing:
        from cupdisc.tasks.fundus.framing import DiscFraming

        return DiscFraming(card, graphs)

    def recipe(self) -> Recipe:
        from cupdisc.tasks.fundus.recipe import FundusRecipe

        return FundusRecipe()


FUNDUS = FundusTask(("disc", "cup"), nested=True)
