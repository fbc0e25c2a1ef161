"""The page of `evaluate`, and the scores that the page of `train` shares with it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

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


def score_labels(reporting: Reporting) -> dict[str, Label]:
    labels = {
        f"{name}_{structure}": label._replace(short=f"{structure}: {label.short}")
        for name, label in EACH_STRUCTURE.items()
        for structure in reporting.task.structures
    }
    for name, label in reporting.quantities.items():
        for kind, text in (("error", "mean absolute error"), ("bias", "bias"), ("width", "width of the interval")):
            labels[f"{name}_{kind}"] = label.error._replace(short=f"{label.short}: {text}")
        labels[f"{name}_coverage"] = Label(f"{label.short}: share of raters inside the interval", 2)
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
    def columns(self) -> dict[str, Mapping[str, Any]]:
        """Recurrences that score alike share one. The last is the final one."""
        steps, labels = self.summary["recurrences"], self.labels
        shown = [
            [number(step[name]["mean"], labels[name].digits) for name in labels if name in steps[0]] for step in steps
        ]
        *earlier, (last, _) = alike_steps(shown).items()
        final = f"{last}, final" if earlier else "Mean"
        return {heading: steps[first] for heading, first in earlier} | {final: self.summary["scores"]}

    @property
    def charts(self) -> list[Chart]:
        charts, most = [], self.evaluation.task.most
        for name, label in self.reporting.quantities.items():
            if rows := [row for row in self.evaluation.rows if known(row.get(f"{name}_error"))]:
                pairs = [row[name] for row in rows], [row[f"{name}_reference"] for row in rows]
                charts += [scatter(label, *pairs, most), bland_altman("Predicted minus reference", label, pairs, most)]
        return charts

    @property
    def worst(self) -> list[PhotoCard]:
        records = [photo.record for photo in self.evaluation.photos]
        names, everyone = photo_names(records), raters_of(records)
        raters, cards = dict(zip(everyone, shown_names(everyone), strict=True)), []
        for photo in sorted(self.evaluation.photos, key=lambda photo: photo.shortfall, reverse=True)[:WORST_SHOWN]:
            if case := open_record(photo.record, Findings()):
                view = view_of_case(case, {raters[rater]: one for rater, one in case.gradings.items()}, photo.outline)
                dice = ", ".join(f"{name} {number(value, 1)}" for name, value in photo.dice.items())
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
