"""The rows of a run over plain structures."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from cupdisc.batch.tabulation import FIRST_COLUMNS, Basis, Row, Tabulation
from cupdisc.images.header import Header, spacing_of
from cupdisc.tasks.plain.measures import columns_for, in_mm2, measure
from cupdisc.wording import series

if TYPE_CHECKING:
    from cupdisc.datasets.grading import Grading


class PlainTabulation(Tabulation):
    @property
    def columns(self) -> list[str]:
        return [*FIRST_COLUMNS, *self.task.columns, "reason_code", "quality", "patient", "visit"]

    def restated(
        self, reading: Row, basis: Basis, eye: str, mm_per_pixel: float | None, drawn: Callable[[], Grading | None]
    ) -> dict[str, Any]:
        spacing, names = spacing_of(mm_per_pixel) or Header(*basis["header"]).spacing, self.task.structures
        return dict(reading) | {f"{name}_area_mm2": in_mm2(reading[f"{name}_area_px2"], spacing) for name in names}

    def of_drawing(self, grading: Grading, eye: str, mm_per_pixel: float | None, basis: Basis | None) -> dict[str, Any]:
        names, header = self.task.structures, Header(*basis["header"]) if basis else Header()
        row = measure(names, *grading.levels, spacing_of(mm_per_pixel), header, {}, None).row()
        ungraded = [name for name, graded in zip(names, grading.graded, strict=True) if not graded]
        fault = (f"Not graded: {', '.join(ungraded)}.", "not_graded") if ungraded else ("", "")
        about = {"status": "review" if ungraded else "ok", "reason": fault[0], "reason_code": fault[1]}
        return row | dict.fromkeys(columns_for(ungraded)) | about

    def methods(self) -> tuple[str, str]:
        names, window = self.task.structures, self.task.window
        measures = (
            "Each area is that of the panel's consensus, with an interval meant to hold a single rater's area nine "
            "times in ten. A structure's presence is the share of the panel predicted to draw it."
        )
        windowed = f"Values from {window[0]:g} to {window[1]:g} were read as black to white. " if window else ""
        return f"The structure{'s' * (len(names) > 1)} {series(names)}", windowed + measures
