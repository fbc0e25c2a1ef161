"""Plain structures as a task: any of them may be absent, or in several pieces."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from cupdisc.geometry import Crop, Floats
from cupdisc.images.header import NO_HEADER, spacing_of
from cupdisc.images.photo import Photo, PhotoLike
from cupdisc.task import Bounds, Task
from cupdisc.tasks.plain.intensities import common_window, windowed
from cupdisc.tasks.plain.measures import PlainMeasures, areas, columns_for, measure

if TYPE_CHECKING:
    from cupdisc.batch.tabulation import Tabulation
    from cupdisc.datasets.labelling import Labelling
    from cupdisc.datasets.records import Record
    from cupdisc.evaluation.study import Study
    from cupdisc.inference.framing import Framing
    from cupdisc.inference.runtime import Graph
    from cupdisc.modelfile import Card
    from cupdisc.report.reporting import Reporting
    from cupdisc.training.recipe import Recipe


class PlainTask(Task):
    name = "plain"
    required = 0
    solid = False
    most = math.inf

    def read(self, source: PhotoLike, least_side: int | None = None) -> Photo:
        return windowed(source, self.window, least_side)

    def fitted_to(self, records: Sequence[Record]) -> Task:
        return self if self.window else replace(self, window=common_window([record.photo for record in records]))

    @property
    def quantities(self) -> tuple[str, ...]:
        return tuple(f"{name}_area_px2" for name in self.structures)

    def quantify(self, levels: Floats, cell: float) -> Floats:
        return areas(levels, cell)

    @property
    def columns(self) -> list[str]:
        return columns_for(self.structures)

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
    ) -> PlainMeasures:
        header = photo.header if photo else NO_HEADER
        return measure(self.structures, levels, crop, spacing_of(mm_per_pixel), header, bounds or {}, panel)

    def tabulation(self) -> Tabulation:
        from cupdisc.tasks.plain.tabulation import PlainTabulation

        return PlainTabulation(self)

    def labelling(self) -> Labelling:
        from cupdisc.tasks.plain.labelling import PlainLabelling

        return PlainLabelling(self)

    def study(self) -> Study:
        from cupdisc.tasks.plain.study import PlainStudy

        return PlainStudy(self)

    def reporting(self) -> Reporting:
        from cupdisc.tasks.plain.reporting import PlainReporting

        return PlainReporting(self)

    def framing(self, card: Card, graphs: Mapping[str, Graph]) -> Framing:
        from cupdisc.tasks.plain.framing import WholePicture

        return WholePicture()

    def recipe(self) -> Recipe:
        from cupdisc.tasks.plain.recipe import PlainRecipe

        return PlainRecipe()
