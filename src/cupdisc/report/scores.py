"""The page of `evaluate`, and the scores that the page of `train` shares with it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from cupdisc.datasets.cases import open_record
from cupdisc.datasets.records import Findings, raters_of
from cupdisc.datasets.writing import photo_names
from cupdisc.evaluation.differences import Difference
from cupdisc.evaluation.job import Evaluation
from cupdisc.panels import shown_names
from cupdisc.report.cards import PhotoCard, alike_steps, card_of
from cupdisc.report.charts import Chart, bland_altman, scatter
from cupdisc.report.pages import write_page
from cupdisc.report.reporting import Reporting
from cupdisc.report.text import Label, capital, known, number
from cupdisc.report.verdicts import verdict
from cupdisc.report.views import view_of_case

WORST_SHOWN = 6
EACH_STRUCTURE = {
    "dice": Label("Dice", 1),
    "peer_dice": Label("Dice of a rater against the others", 1),
    "soft_dice": Label("soft Dice", 1),
    "rater_dice": Label("Dice of each rater's own outline", 1),
    "boundary_px": Label("boundary distance", 1, "px"),
    "energy_distance": Label("generalised energy distance", 3),
    "calibration_error": Label("calibration error", 3),
}


EACH_QUANTITY = {
    "error": "mean absolute error",
    "bias": "bias",
    "coverage": "share of raters inside the interval",
    "width": "width of the interval",
}


class Grid(NamedTuple):
    """A table of scores. Each cell is a mean with its interval, or None, and its digits."""

    corner: str
    headings: list[str]
    rows: dict[str, list[tuple[Mapping[str, float] | None, int]]]


def score_labels(reporting: Reporting) -> dict[str, Label]:
    labels = {
        f"{kind}_{structure}": label._replace(short=f"{structure}: {label.short}")
        for kind, label in EACH_STRUCTURE.items()
        for structure in reporting.task.structures
    }
    for name, label in reporting.quantities.items():
        for kind, text in EACH_QUANTITY.items():
            labels[f"{name}_{kind}"] = (Label("", 2) if kind == "coverage" else label.error)._replace(
                short=f"{label.short}: {text}"
            )
    return labels


@dataclass(frozen=True)
class ScoreSheet:
    """One model's scores, ready to be drawn."""

    evaluation: Evaluation
    ours: str = "Model"

    @property
    def reporting(self) -> Reporting:
        return self.evaluation.task.reporting()

    @property
    def summary(self) -> dict[str, Any]:
        return self.evaluation.summary

    @property
    def labels(self) -> dict[str, Label]:
        return {name: label for name, label in score_labels(self.reporting).items() if name in self.summary["scores"]}

    @property
    def structures(self) -> list[str]:
        return [name for name in self.evaluation.task.structures if f"dice_{name}" in self.summary["scores"]]

    @property
    def grids(self) -> list[Grid]:
        scores, labels, quantities = self.summary["scores"], self.labels, self.reporting.quantities

        def rows(names: Mapping[str, list[str]]) -> dict[str, Any]:
            cells = {
                heading: [(scores[name], labels[name].digits) if name in labels else (None, 0) for name in own]
                for heading, own in names.items()
            }
            return {heading: own for heading, own in cells.items() if any(found for found, _ in own)}

        outlines = {
            label.heading: [f"{kind}_{name}" for name in self.structures] for kind, label in EACH_STRUCTURE.items()
        }
        measures = {capital(text): [f"{name}_{kind}" for name in quantities] for kind, text in EACH_QUANTITY.items()}
        grids = [
            Grid("Outlines", list(map(capital, self.structures)), rows(outlines)),
            Grid("Measures", [label.heading for label in quantities.values()], rows(measures)),
            self._recurrences(),
        ]
        return [grid for grid in grids if grid.rows]

    def _recurrences(self) -> Grid:
        """Those that score alike share a column. If all do, it is empty."""
        steps = self.summary["recurrences"]
        labels = {name: label for name, label in self.reporting.headline.items() if name in steps[0]}
        firsts = alike_steps(
            [[number(step[name]["mean"], own.digits) for name, own in labels.items()] for step in steps]
        )
        rows = {
            label.heading: [(steps[first][name], label.digits) for first in firsts.values()]
            for name, label in labels.items()
        }
        return Grid("Step by step", list(firsts), rows if len(firsts) > 1 else {})

    @property
    def charts(self) -> list[Chart]:
        charts, most = [], self.evaluation.task.most
        for name, label in self.reporting.quantities.items():
            if rows := [row for row in self.evaluation.rows if known(row.get(f"{name}_error"))]:
                pairs = [row[name] for row in rows], [row[f"{name}_reference"] for row in rows]
                charts += [
                    scatter(label, *pairs, most),
                    bland_altman(f"{capital(label.short)}: predicted minus reference", label, pairs, most),
                ]
        return charts

    @property
    def worst(self) -> list[PhotoCard]:
        records = [photo.record for photo in self.evaluation.photos]
        names, everyone = photo_names(records), raters_of(records)
        raters, cards = dict(zip(everyone, shown_names(everyone), strict=True)), []
        for photo in sorted(self.evaluation.photos, key=lambda photo: photo.shortfall, reverse=True)[:WORST_SHOWN]:
            if case := open_record(photo.record, Findings()):
                view = view_of_case(case, {raters[rater]: one for rater, one in case.gradings.items()}, photo.outline)
                dice = ", ".join(f"{name}\N{NO-BREAK SPACE}{number(value, 1)}" for name, value in photo.dice.items())
                caption = f"Dice: {dice}." + f" {capital(photo.status)}." * (photo.status != "ok")
                name, shown = names[photo.record.photo], list(raters.values())
                cards.append(card_of(self.reporting, view, name, caption, ours=self.ours, everyone=shown))
        return cards


def write_evaluation_page(
    path: Path, evaluations: Mapping[str, Evaluation], differences: Sequence[Difference], warnings: Sequence[str]
) -> Path:
    """`evaluations` are by the name of the model, or of the other tool's folder."""
    sheets = {name: ScoreSheet(evaluation, name) for name, evaluation in evaluations.items()}
    first = next(iter(sheets.values()))
    verdicts = [verdict(difference, first.reporting) for difference in differences]
    labels = {name: label for sheet in sheets.values() for name, label in sheet.labels.items()}
    shown = {"differences": differences, "verdicts": verdicts, "labels": labels, "warnings": warnings}
    return write_page(path, "evaluation", sheets=sheets, first=first, **shown)
