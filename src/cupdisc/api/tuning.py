"""Whether training improved on the model that it started from."""

from collections.abc import Mapping
from pathlib import Path

from cupdisc.api.load import load
from cupdisc.datasets.records import Findings
from cupdisc.evaluation import job
from cupdisc.evaluation.differences import Difference
from cupdisc.modelfile import read_card
from cupdisc.panels import dataset_of
from cupdisc.report.verdicts import verdict


def tuning_verdicts(evaluations: Mapping[str, job.Evaluation], start: Path) -> list[str]:
    """A sentence for each data set, from the new model's validation scores. None if `start` outlines other things."""
    card, verdicts = read_card(start), []
    for dataset, ours in evaluations.items():
        if tuple(card.task["structures"]) == ours.task.structures:
            model = load(start, [dataset] if dataset in map(dataset_of, card.raters) else None, threads=1)
            records = [photo.record for photo in ours.photos]
            (theirs,) = job.evaluate(records, Findings(), [job.model_scorer(model, each_recurrence=False)])
            difference = Difference.of("the new model", ours, "the starting model", theirs)
            verdicts.append(f"{dataset}, validation: {verdict(difference, ours.task.reporting())}")
    return verdicts
