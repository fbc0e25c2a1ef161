"""The rows of a run over fundus photos."""

from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any

from cupdisc.batch.tabulation import FIRST_COLUMNS, Basis, Cohort, Row, Tabulation
from cupdisc.images.header import Header, spacing_of
from cupdisc.tasks.fundus.cohort import CHANGE, PARTICIPANTS, cohort_of
from cupdisc.tasks.fundus.measures.measurements import MEASURE_COLUMNS, measure
from cupdisc.tasks.fundus.measures.setting import Landmarks, Rim, in_setting, with_faults
from cupdisc.tasks.fundus.odd_discs import CODE, odd_discs

if TYPE_CHECKING:
    from cupdisc.datasets.grading import Grading
    from cupdisc.inference.result import Result


class FundusTabulation(Tabulation):
    table_names = (PARTICIPANTS, CHANGE)
    noun = "photo"

    @property
    def columns(self) -> list[str]:
        about = ("reason_code", "quality", "patient", "eye", "visit")
        return [*FIRST_COLUMNS, *MEASURE_COLUMNS[:3], *about, *MEASURE_COLUMNS[3:]]

    def basis(self, result: Result) -> Basis:
        return super().basis(result) | {"rim": result.measurements.rim, "landmarks": result.measurements.landmarks}

    def profiles(self, result: Result) -> dict[str, list[float]]:
        return {"rim_profile": [round(rim, 4) for rim in result.measurements.rim_profile]}

    def restated(
        self, reading: Row, basis: Basis, eye: str, mm_per_pixel: float | None, drawn: Callable[[], Grading | None]
    ) -> dict[str, Any] | None:
        rim = basis["rim"] or ((grading := drawn()) and measure(*grading.levels).rim)  # Format 1 kept none.
        if not rim:
            return None
        stated = in_setting(reading, Rim(*rim), *_setting(basis), eye, spacing_of(mm_per_pixel))
        return with_faults({**reading, **stated.measures, "eye": stated.eye}, stated.faults)

    def of_drawing(self, grading: Grading, eye: str, mm_per_pixel: float | None, basis: Basis | None) -> dict[str, Any]:
        measured = measure(*grading.levels, eye, spacing_of(mm_per_pixel), (None, None), *_setting(basis or {}))
        row = measured.row()
        if not all(grading.graded):
            row |= dict.fromkeys(column for column in row if not column.startswith(("disc_", "fovea_", "eye_")))
            row |= {"reason": "The cup was not graded.", "reason_code": "cup_not_graded"}
        return with_faults(row, measured.faults) | {"eye": measured.eye}

    def at_odds(self, rows: Iterable[Row]) -> dict[int, dict[str, str]]:
        return {id: {"status": "review", "reason": why, "reason_code": CODE} for id, why in odd_discs(rows).items()}

    def cohort(self, rows: Callable[[], Iterable[Row]], own_columns: Sequence[str]) -> Cohort:
        return cohort_of(rows, own_columns)

    def methods(self) -> tuple[str, str]:
        return (
            "The optic disc and cup",
            "The vertical cup-to-disc ratio is the cup's height over the disc's in the panel's consensus, with an "
            "interval meant to hold a single rater's ratio nine times in ten.",
        )


def _setting(basis: Basis) -> tuple[Header, Landmarks]:
    return Header(*basis.get("header", ())), Landmarks(*basis.get("landmarks", ()))
