"""The page of `train`."""

from collections.abc import Iterator, Mapping, Sequence
from math import isfinite, nan
from pathlib import Path

from cupdisc.evaluation.job import Evaluation
from cupdisc.modelfile import Card
from cupdisc.report.charts import Chart, Series
from cupdisc.report.pages import write_page
from cupdisc.report.scores import ScoreSheet
from cupdisc.report.text import capital


def write_training_page(
    path: Path, card: Card, evaluations: Mapping[str, Evaluation], verdicts: Sequence[str] = ()
) -> Path:
    sheets = {dataset: ScoreSheet(evaluation) for dataset, evaluation in evaluations.items()}
    return write_page(path, "training", card=card, curves=list(_curves(card)), sheets=sheets, verdicts=verdicts)


def _curves(card: Card) -> Iterator[Chart]:
    """Each stage counts its own steps."""
    watched = "validation" if card.calibrated_on else "training"
    for loss in dict.fromkeys(key for point in card.history for key in point if key.endswith("_loss")):
        stage = capital(loss.removesuffix("_loss").replace("_", " "))
        points = [point for point in card.history if loss in point]
        yield Chart(f"{stage}: loss", "Step", "Loss", [_curve(points, loss)])
        scored = (name for name in card.task["structures"] if any(f"{name}_dice" in point for point in points))
        if dice := [_curve(points, f"{name}_dice", name) for name in scored]:
            yield Chart(f"{stage}: Dice on {watched} crops", "Step", "Dice", dice)


def _curve(points: Sequence[Mapping[str, float]], key: str, name: str = "") -> Series:
    pairs = [(point["step"], point[key]) for point in points if isfinite(point.get(key, nan))]
    return Series("line" if len(pairs) > 1 else "points", [x for x, _ in pairs], [y for _, y in pairs], name)
