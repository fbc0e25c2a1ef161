"""The words and charts of the eye's pages."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from cupdisc.report.charts import Chart, Series, stroke_of
from cupdisc.report.reporting import Reporting, Section
from cupdisc.report.text import Label, number
from cupdisc.wording import counted

if TYPE_CHECKING:
    from cupdisc.evaluation.raters import RaterStudy
    from cupdisc.inference.result import Result

LABELS = {"vcdr": Label("ratio", 2, full="Vertical cup-to-disc ratio"), "acdr": Label("area ratio", 2)}
CLOCKWISE = "Degrees clockwise from the top"


class FundusReporting(Reporting):
    title = "Optic disc and cup measurements"
    explanation = (
        "The ratio is the cup's height over the disc's; its range holds a single rater's ratio nine times in ten."
    )
    limits = (
        "It has learned only the cameras, eyes and raters above; check it on some graded photos of your own with "
        "`cupdisc evaluate`. Panels differ by convention, so compare ratios only within one model and panel. It is not "
        "made for wide-field, infrared, angiographic or OCT pictures."
    )

    def label(self, measure: str) -> Label:
        return LABELS[measure]

    def remarks(self, summary: Mapping[str, Any]) -> list[str]:
        from cupdisc.tasks.fundus.study import LARGE_CUP  # A run's page need not load the readers of data sets.

        remarks, large, slope = [], summary["large_cups"], summary["vcdr_slope"]
        if large["photos"]:
            error, bias = number(large["error"], 3), number(large["bias"], 3, "+")
            remarks.append(
                f"Of {counted(large['photos'], 'measured photo')} with a ratio of {LARGE_CUP} or more, "
                f"{large['found']} read so; the mean error there is {error} and the bias {bias}."
            )
        if slope is not None:
            remarks.append(
                f"The slope of the predicted ratio on the reference's is {number(slope)}; below 1, ratios shrink "
                "towards the mean."
            )
        return remarks

    def rater_sections(self, study: RaterStudy) -> list[Section]:
        charts = []
        for index, structure in enumerate(self.task.structures):
            series = [
                Series("line", _degrees(bias[index]), (100 * bias[index]).tolist(), rater, stroke_of(place))
                for place, (rater, bias) in enumerate(study.around.items())
                if np.isfinite(bias[index]).any()
            ]
            if series:
                title = f"Where the {structure}s differ"
                charts.append(Chart(title, CLOCKWISE, "Outward bias, % of the diameter", series, x_step=90))
        note = (
            "Eyes known to be left are mirrored. If every eye's side is known, 90° is nasal and 270° temporal; "
            "otherwise they are the photo's right and left."
        )
        return [Section("Around the rim", note, charts)]

    def kept_for_charts(self, result: Result) -> dict[str, Any]:
        return {"rim_profile": [round(rim, 3) for rim in result.measurements.rim_profile]}

    def photo_charts(self, view: Mapping[str, Any]) -> list[Chart]:
        if not (profile := view.get("rim_profile")):
            return []
        series = [Series("line", _degrees(profile), profile)]
        return [Chart("Rim profile", CLOCKWISE, "Rim / disc diameter", series, x_step=90, y_holds=[0])]


def _degrees(around: Sequence[float]) -> list[float]:
    return [(place + 0.5) * 360 / len(around) for place in range(len(around))]
