"""The words of plain structures' pages."""

from collections.abc import Mapping
from typing import Any

from cupdisc.report.reporting import Reporting
from cupdisc.report.text import Label, capital
from cupdisc.wording import counted


class PlainReporting(Reporting):
    explanation = "An area counts pixels; its range holds a single rater's area nine times in ten."
    limits = (
        "It has learned only the pictures and raters above; check it on some graded pictures of your own with "
        "`cupdisc evaluate`. It reads one 2D picture at a time, framed and scaled as those were."
    )

    def label(self, measure: str) -> Label:
        if measure in self.task.quantities:
            return Label(f"{measure.removesuffix('_area_px2')} area", 0, "px²")
        return Label(f"{measure.removesuffix('_present')} drawn", 1, "share")

    def remarks(self, summary: Mapping[str, Any]) -> list[str]:
        return [_presence(name, **counts) for name, counts in summary["presence"].items() if any(counts.values())]


def _presence(name: str, found: int, missed: int, spurious: int, absent: int) -> str:
    text = f"{capital(name)}: found in {found:,} of the {counted(found + missed, 'picture')} where the reference has it"
    if not spurious + absent:
        return f"{text}."
    return f"{text}, and drawn in {spurious:,} of the {spurious + absent:,} without. Dice is 100 where both are empty."
