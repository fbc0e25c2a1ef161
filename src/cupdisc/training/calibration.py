"""What a model learns after its weights: how far raters stray from it, and what its photos look like."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import torch

from cupdisc.datasets.cases import Case
from cupdisc.datasets.checks import survey
from cupdisc.datasets.records import Findings, Record
from cupdisc.evaluation.job import Evaluation, Scored, evaluate, score_result
from cupdisc.evaluation.scoring import Truth
from cupdisc.geometry import Floats
from cupdisc.inference.interval import HeldOut, noise_factor
from cupdisc.inference.model import Model
from cupdisc.inference.result import Result
from cupdisc.people import loosely
from cupdisc.task import Task
from cupdisc.training.data.examples import Example, spread_sample
from cupdisc.training.networks import Networks, appearance_of
from cupdisc.training.stages import chunks

APPEARANCES_SAMPLED = 400
APPEARANCE_MARGIN = 1.5  # Times the distance that holds 99 in 100 training crops.
FEWEST_ERRORS = 4
ERROR_SCALES = (0.3, 3)

type ModelFor = Callable[[str], Model]  # With a data set as its panel.


@torch.no_grad()
def usual_appearance(networks: Networks, examples: Sequence[Example]) -> tuple[Floats, Floats]:
    """The mean appearance of the augmented training crops, and the matrix that whitens a difference from it."""
    rng, encoder = np.random.default_rng(networks.settings.seed), networks.method.encoder.eval()
    sample, device = spread_sample(examples, APPEARANCES_SAMPLED), next(encoder.parameters()).device
    batches = chunks([sample[index % len(sample)] for index in range(APPEARANCES_SAMPLED)])
    # A few are left plain, as augmentation may always pad or blur a little.
    pictures = (
        networks.crops.pictures([example.patch() for example in chunk], rng if number % 5 else None)
        for number, chunk in enumerate(batches)
    )
    seen = torch.cat([appearance_of(encoder(batch.to(device))) for batch in pictures]).cpu().double().numpy()
    mean, covariance = seen.mean(0), np.cov(seen.T)
    # Shrunk, so that directions in which a few photos happen not to vary do not dominate.
    covariance += (0.1 * np.trace(covariance) / len(mean) + 1e-12) * np.eye(len(mean))
    whitening = np.linalg.inv(np.linalg.cholesky(covariance))
    reach = np.percentile(np.linalg.norm((seen - mean) @ whitening.T, axis=1), 99)
    return mean, whitening / (APPEARANCE_MARGIN * reach + 1e-12)


class Calibration:
    """Collects how raters' values lie about a model's predictions, on whole photos that it did not train on."""

    def __init__(self, task: Task) -> None:
        self.task = task
        self._held_out: dict[tuple[str, int], list[HeldOut]] = defaultdict(list)  # By data set and quantity.
        self._error_ratios: list[float] = []

    def observe(self, model_for: ModelFor, records: Sequence[Record]) -> None:
        for dataset, own in _by_dataset(records).items():
            survey(own, Findings(), partial(self._predict, model_for(dataset)), self.task.least_side)

    def evaluate(self, model_for: ModelFor, records: Sequence[Record]) -> dict[str, Evaluation]:
        """`observe`, and score the same predictions. Their intervals are not yet calibrated, so they are not scored."""
        datasets = _by_dataset(records).items()
        return {name: evaluate(own, Findings(), [partial(self._score, model_for(name))])[0] for name, own in datasets}

    def rater_noise(self, datasets: Sequence[str]) -> dict[str, list[float]]:
        quantities = range(len(self.task.quantities))
        return {
            dataset: [round(noise_factor(self._held_out[dataset, index], self.task.most), 4) for index in quantities]
            for dataset in datasets
        }

    @property
    def error_scale(self) -> float:
        """By the median, which one lost outline does not move."""
        ratios = self._error_ratios
        return round(float(np.clip(np.median(ratios), *ERROR_SCALES)), 3) if len(ratios) >= FEWEST_ERRORS else 1.0

    def _score(self, model: Model, truth: Truth) -> Scored:
        result = self._predict(model, truth.case)
        scored = score_result(truth, replace(result, intervals={}), each_recurrence=False)
        if result.expected_error:
            self._error_ratios.append((100 - scored.row()[f"dice_{self.task.structures[0]}"]) / result.expected_error)
        return scored

    def _predict(self, model: Model, case: Case) -> Result:
        record, result = case.record, model.predict(case.photo_for(model.task))
        if result.uncertainty is None:
            return result
        predicted = [result.raters[rater].quantities for rater in model.panel]
        drawn = [case.quantities(rater) for rater in case.gradings]
        patient = loosely(record.patient) if record.patient else record.photo
        for index, (name, consensus) in enumerate(result.consensus.quantities.items()):
            if values := [own[name] for own in drawn if own[name] == own[name]]:
                panel = np.array([own[name] for own in predicted])
                held_out = HeldOut(patient, consensus, panel, result.uncertainty[index], np.array(values))
                self._held_out[record.dataset, index].append(held_out)
        return result


def _by_dataset(records: Sequence[Record]) -> dict[str, list[Record]]:
    datasets = defaultdict(list)
    for record in records:
        datasets[record.dataset].append(record)
    return datasets


def headline(summary: Mapping[str, Any], task: Task) -> dict[str, float]:
    """The scores that go on the card."""
    names = [*(f"dice_{name}" for name in task.structures), *(f"{name}_error" for name in task.quantities)]
    means = {name: round(summary["scores"][name]["mean"], 4) for name in names if name in summary["scores"]}
    return {"photos": summary["photos"], "refused": summary["refused"]} | means
