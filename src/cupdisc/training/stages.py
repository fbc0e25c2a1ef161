"""What the loop is given for the segmenter."""

from collections.abc import Iterator, Sequence

import torch
from numpy.random import Generator

from cupdisc.nn.blocks import enlarge
from cupdisc.training.data.batch import Batch
from cupdisc.training.data.cache import Load
from cupdisc.training.data.examples import Example, sampling_shares, spread_sample
from cupdisc.training.loop import Stage
from cupdisc.training.networks import Networks

MOST_WATCHED = 48  # Photos behind the progress bar's scores.


def chunks(examples: Sequence[Example], size: int = 8) -> Iterator[Sequence[Example]]:
    return (examples[start : start + size] for start in range(0, len(examples), size))


def segmenter_stage(
    name: str,
    networks: Networks,
    training: Sequence[Example],
    watched: Sequence[Example],
    unlabelled: Sequence[Load],
    steps: int,
    deadline: float | None,
    pace: float = 1,
) -> Stage:
    """`pace` scales the learning rate."""
    settings, bounds = networks.settings, sampling_shares(training).cumsum()[:-1]

    def batch(rng: Generator) -> Batch:
        graded = networks.crops.batch(
            [training[index] for index in bounds.searchsorted(rng.random(settings.batch)).tolist()], rng
        )
        if not unlabelled:
            return graded
        patches = [unlabelled[index]() for index in rng.integers(len(unlabelled), size=settings.batch // 2).tolist()]
        return graded._replace(unlabelled=networks.crops.pictures(patches, rng))

    return Stage(
        name,
        networks.method,
        batch,
        lambda: _crop_dice(networks, spread_sample(watched, MOST_WATCHED)),
        pace * settings.learning_rate,
        settings.weight_decay,
        settings.anneal,
        steps,
        deadline,
    )


@torch.no_grad()
def _crop_dice(networks: Networks, examples: Sequence[Example]) -> dict[str, float]:
    """A quick guide to progress: on crops centred by the raters, against their fused label."""
    method, size, scores = networks.method, networks.settings.shape.size, []
    device = next(method.parameters()).device
    for chunk in chunks(examples):
        batch = networks.crops.batch(chunk, None)
        consensus = method.read(method.encoder(batch.pictures.to(device)), batch.graded.to(device)).consensus[:, -1]
        ours, theirs = (enlarge(logits, size) > 0 for logits in (consensus.cpu(), batch.label.logit(1e-4)))
        dice = (200 * (ours & theirs).sum((2, 3)) + 100) / (ours.sum((2, 3)) + theirs.sum((2, 3)) + 1)
        scores.append(dice.masked_fill(batch.graded.amax(1) == 0, torch.nan))
    means = zip(networks.task.structures, torch.cat(scores).nanmean(0).tolist(), strict=True)
    return {f"{structure}_dice": mean for structure, mean in means if mean == mean}
