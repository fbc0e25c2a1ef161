"""Training the locator: on the graded photos first, and then by rounds of self-training on the ungraded ones."""

import time
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import torch
from accelerate import Accelerator
from numpy.random import Generator
from torch import Tensor

from cupdisc.progress import log
from cupdisc.tasks.fundus.locator.examples import Example, prepare, sampling_shares, synthetic_examples
from cupdisc.tasks.fundus.locator.network import LocatorNetwork
from cupdisc.tasks.fundus.locator.photos import TrainingPhoto
from cupdisc.tasks.fundus.locator.pseudo_labels import Opinions, as_pictures, pseudo_labelled
from cupdisc.tasks.fundus.locator.views import Framing, Targets, random_view, targets_of
from cupdisc.training.checkpoint import Checkpoint
from cupdisc.training.data.cache import Cache, private_cache
from cupdisc.training.loop import Stage, fit

BATCH = 24
ROUNDS = (0.15, 0.25, 0.6)  # Shares of the training.
LEARNING_RATE = 2.5e-3
LEAST_LABELLED = 50  # Photos. From fewer sides or foveas, a head would learn those photos by heart.
MOST_WATCHED = 64  # Photos behind the progress bar's score.


def train_locator(
    network: LocatorNetwork,
    graded: Sequence[TrainingPhoto],
    ungraded: Sequence[TrainingPhoto],
    cache: Cache,
    accelerator: Accelerator,
    checkpoint: Checkpoint,
    seed: int,
    *,
    steps: int,
    deadline: float | None = None,
    watched: Sequence[TrainingPhoto] = (),
) -> None:
    """`deadline`, on `time.monotonic`, takes the place of `steps`. `watched` photos only score the progress.

    The checkpoint must hold the network. A round that is resumed makes its pseudo-labels afresh.
    """
    shares = ROUNDS if ungraded else (1.0,)
    names = ["locator", *(f"locator (self-training {number})" for number in range(1, len(shares)))]
    if names[-1] in checkpoint.position.finished:
        return
    known = _with_enough_labels(prepare([*graded, *ungraded], cache), network)
    watched = watched or graded
    scored = prepare(watched[:: 1 + len(watched) // MOST_WATCHED], cache)
    synthetic = synthetic_examples(cache)
    for number, name in enumerate(names):
        if name in checkpoint.position.finished:
            continue
        examples = _pseudo_label(known, network) if number else known[: len(graded)]
        examples += synthetic
        left, now = shares[number] * (1 - checkpoint.position.progress), time.monotonic()
        stage = Stage(
            name,
            network,
            partial(_batch, examples, sampling_shares(examples).cumsum()),
            lambda: {"discs_found": _found(network, scored)},
            learning_rate=LEARNING_RATE,
            weight_decay=0.02,
            anneal=True,
            steps=max(1, round(steps * shares[number])),
            deadline=deadline and now + (deadline - now) * left / (left + sum(shares[number + 1 :]) + 1e-9),
        )
        fit(stage, accelerator, checkpoint, seed)


def discs_found(network: LocatorNetwork, graded: Sequence[TrainingPhoto]) -> float:
    """The percentage of discs that the network points at, to within a quarter of their diameter."""
    with private_cache() as cache:
        return _found(network, prepare(graded, cache))


def _found(network: LocatorNetwork, examples: Sequence[Example]) -> float:
    network.eval()
    seen = [(Opinions(network, one.field(), [Framing()]), one.disc) for one in examples if one.disc]
    return 100 * float(np.mean([said.chances[0] > 0.5 and said.miss(disc) < 0.25 for said, disc in seen]))


def _with_enough_labels(examples: list[Example], network: LocatorNetwork) -> list[Example]:
    """Drop sides and foveas too few to learn from. A network that knows them then tunes its disc head alone."""
    few_eyes = sum(bool(example.eye) for example in examples) < LEAST_LABELLED
    few_foveas = sum(example.fovea is not None for example in examples) < LEAST_LABELLED
    network.disc_only = bool((few_eyes and network.trained[0]) or (few_foveas and network.trained[-1]))
    return [replace(one, eye="" if few_eyes else one.eye, fovea=None if few_foveas else one.fovea) for one in examples]


def _pseudo_label(known: Sequence[Example], network: LocatorNetwork) -> list[Example]:
    network.eval()
    examples = [labelled for example in known if (labelled := pseudo_labelled(example, network)).disc]
    eyes, foveas = sum(bool(one.eye) for one in examples), sum(one.fovea is not None for one in examples)
    log.info("Of %d photos, %d now have a disc, %d a side and %d a fovea.", len(known), len(examples), eyes, foveas)
    return examples


def _batch(examples: Sequence[Example], bounds: np.ndarray, rng: Generator) -> tuple[Tensor, Targets[Tensor]]:
    views = [random_view(lambda: examples[int(bounds[:-1].searchsorted(rng.random()))], rng) for _ in range(BATCH)]
    return as_pictures([view.picture for view in views]), Targets(*map(torch.from_numpy, targets_of(views)))
