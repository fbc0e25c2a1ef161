"""What a model learns after its weights: how far raters stray from it, and what its photos look like."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import Any

import numpy as np
import torch

from cupdisc.datasets.checks import Case, survey
from cupdisc.datasets.records import Findings, Record
from cupdisc.evaluation.job import Evaluation, evaluate, model_scorer
from cupdisc.geometry import Floats
from cupdisc.inference.interval import noise_factor
from cupdisc.inference.model import Model
from cupdisc.modelfile import Card
from cupdisc.training.crops import unlabelled_batch
from cupdisc.training.examples import Example
from cupdisc.training.networks import Networks, look_of
from cupdisc.training.stages import chunks, spread_sample

LOOKS_SAMPLED = 400
LOOK_MARGIN = 1.5  # Times the distance that holds 99 in 100 training crops.
CARD_SCORES = ("dice_disc", "dice_cup", "rater_dice_cup", "vcdr_error")


@torch.no_grad()
def usual_looks(networks: Networks, examples: Sequence[Example]) -> tuple[Floats, Floats]:
    """The mean look of the training crops through many cameras, and the matrix that whitens a difference from it."""
    rng, encoder = np.random.default_rng(networks.settings.seed), networks.method.encoder.cpu().eval()
    sample = spread_sample(examples, LOOKS_SAMPLED)
    batches = chunks([sample[index % len(sample)] for index in range(LOOKS_SAMPLED)])
    pictures = (
        unlabelled_batch([example.patch() for example in chunk], networks.settings.shape.size, rng) for chunk in batches
    )
    looks = torch.cat([look_of(encoder(batch)) for batch in pictures]).double().numpy()
    mean, covariance = looks.mean(0), np.cov(looks.T)
    # Shrunk, so that directions in which a few photos happen not to vary do not dominate.
    covariance += 0.1 * np.trace(covariance) / len(mean) * np.eye(len(mean))
    whitening = np.linalg.inv(np.linalg.cholesky(covariance))
    reach = np.percentile(np.linalg.norm((looks - mean) @ whitening.T, axis=1), 99)
    return mean, whitening / (LOOK_MARGIN * reach)


def calibrate(
    card: Card, graphs: Mapping[str, bytes], held_out: Sequence[Record]
) -> tuple[Card, dict[str, Evaluation]]:
    """Run the exported model on whole held-out photos, each with its own data set as the panel."""
    evaluations = {}
    for dataset in card.rater_noise:
        if records := [record for record in held_out if record.dataset == dataset]:
            misses = survey(
                records, Findings(), partial(_misses, Model(card, graphs, [dataset], threads=1)), least_side=1
            )
            card = replace(card, rater_noise=card.rater_noise | {dataset: noise_factor(list(chain(*misses)))})
            scorer = model_scorer(Model(card, graphs, [dataset], threads=1), each_recurrence=False)
            evaluations[dataset] = evaluate(records, Findings(), scorer)
    return replace(
        card, scores={dataset: _headline(found.summary) for dataset, found in evaluations.items()}
    ), evaluations


def _misses(model: Model, case: Case) -> list[float]:
    """How far each rater's ratio is from the predicted one, per unit of doubt."""
    result = model.predict(case.record.photo)
    return [
        abs(grading.vcdr - result.raters.get(rater, result.consensus).vcdr) / result.doubt
        for rater, grading in case.gradings.items()
        if result.doubt and grading.cup_graded
    ]


def _headline(summary: Mapping[str, Any]) -> dict[str, float]:
    means = {name: round(summary["scores"][name]["mean"], 4) for name in CARD_SCORES if name in summary["scores"]}
    return {"photos": summary["photos"], "refused": summary["refused"]} | means
