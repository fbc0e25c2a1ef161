"""The pages of `evaluate` and `train`."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from cupdisc.evaluation.job import Evaluation
from cupdisc.modelfile import Card
from cupdisc.report.charts import Chart, Series, bland_altman
from cupdisc.report.pages import write_page

EACH_STRUCTURE = {
    "dice": ("Dice", 1),
    "peer_dice": ("Dice of a rater against the others", 1),
    "soft_dice": ("soft Dice", 1),
    "rater_dice": ("Dice of each rater's own outline", 1),
    "boundary_px": ("boundary distance, pixels", 1),
    "energy_distance": ("generalised energy distance", 3),
    "calibration_error": ("calibration error", 3),
}
SCORE_LABELS = {
    f"{name}_{structure.lower()}": (f"{structure}: {label}", digits)
    for name, (label, digits) in EACH_STRUCTURE.items()
    for structure in ("Disc", "Cup")
} | {
    "vcdr_error": ("Ratio: mean absolute error", 3),
    "vcdr_bias": ("Ratio: bias", 3),
    "vcdr_coverage": ("Interval: share of raters covered", 2),
    "vcdr_width": ("Interval: width", 3),
}
CURVES = {
    "Segmenter's loss": ["segmenter_loss"],
    "Dice on validation crops": ["disc_dice", "cup_dice"],
    "Locator's loss": ["locator_loss"],
}


def agreement_charts(rows: Sequence[Mapping[str, Any]]) -> list[Chart]:
    pairs = [
        (row["vcdr"], row["vcdr_reference"]) for row in rows if "vcdr" in row and row["vcdr_error"] == row["vcdr_error"]
    ]
    if not pairs:
        return []
    ours, theirs = zip(*pairs[:: 1 + len(pairs) // 2000], strict=True)
    scatter = [Series("points", theirs, ours), Series("guide", [0, 1], [0, 1])]
    return [Chart("Ratios", "Reference", "Ours", scatter), bland_altman("Ours minus the reference", ours, theirs)]


def write_evaluation_page(path: Path, evaluation: Evaluation) -> Path:
    return write_page(
        path, "evaluation", evaluation=evaluation, score_labels=SCORE_LABELS, agreement_charts=agreement_charts
    )


def write_training_page(path: Path, card: Card, evaluations: Mapping[str, Evaluation]) -> Path:
    curves = []
    for title, names in CURVES.items():
        if points := [point for point in card.history if names[0] in point]:
            steps = [point["step"] for point in points]
            series = [
                Series("line", steps, [point[name] for point in points], name.replace("_", " ")) for name in names
            ]
            curves.append(Chart(title, "Step", "", series))
    helpers = {"score_labels": SCORE_LABELS, "agreement_charts": agreement_charts}
    return write_page(path, "training", card=card, curves=curves, evaluations=evaluations, **helpers)
