"""What the loop is given for the locator and for the segmenter."""

from collections.abc import Iterator, Sequence

import numpy as np
import torch
from numpy.random import Generator

from cupdisc.geometry import Crop
from cupdisc.nn.blocks import enlarge
from cupdisc.training.cache import Load
from cupdisc.training.crops import Batch, as_tensor, crop_batch, unlabelled_batch
from cupdisc.training.examples import FIELD_SIZE, Example, sampling_shares
from cupdisc.training.loop import Stage
from cupdisc.training.networks import Networks, Segmenter
from cupdisc.training.views import VIEW_SIZE, view_batch

LOCATOR_BATCH = 16
LOCATOR_STEP_SHARE = 1 / 3  # Of the segmenter's steps.
MOST_WATCHED = 64  # Validation photos behind the progress bar's scores.
WHOLE_FIELD = Crop(FIELD_SIZE / 2, FIELD_SIZE / 2, FIELD_SIZE)


def spread_sample(examples: Sequence[Example], most: int) -> Sequence[Example]:
    return [examples[index] for index in np.linspace(0, len(examples) - 1, min(most, len(examples)), dtype=int)]


def chunks(examples: Sequence[Example], size: int = 8) -> Iterator[Sequence[Example]]:
    return (examples[start : start + size] for start in range(0, len(examples), size))


class _Draw:
    def __init__(self, examples: Sequence[Example], count: int) -> None:
        self.examples, self.count, self.shares = examples, count, sampling_shares(examples)

    def __call__(self, rng: Generator) -> list[Example]:
        return [self.examples[index] for index in rng.choice(len(self.examples), self.count, p=self.shares)]


def locator_stage(
    networks: Networks, train: Sequence[Example], val: Sequence[Example], deadline: float | None
) -> Stage:
    draw = _Draw(train, LOCATOR_BATCH)
    return Stage(
        "locator",
        networks.locator,
        lambda rng: view_batch(draw(rng), rng),
        lambda: {"discs_found": discs_found(networks, spread_sample(val, MOST_WATCHED))},
        learning_rate=3e-3,
        weight_decay=0.01,
        anneal=True,
        steps=max(1, round(networks.settings.steps(len(train)) * LOCATOR_STEP_SHARE)),
        deadline=deadline,
    )


def segmenter_stage(
    networks: Networks,
    train: Sequence[Example],
    val: Sequence[Example],
    unlabelled: Sequence[Load],
    deadline: float | None,
) -> Stage:
    settings = networks.settings
    draw = _Draw(train, settings.batch)

    def batch(rng: Generator) -> Batch:
        graded = crop_batch(draw(rng), networks.raters, settings.shape, rng)
        if not unlabelled:
            return graded
        patches = [unlabelled[index]() for index in rng.integers(len(unlabelled), size=settings.batch // 2)]
        return graded._replace(unlabelled=unlabelled_batch(patches, settings.shape.size, rng))

    return Stage(
        "segmenter",
        networks.method,
        batch,
        lambda: _crop_dice(networks, spread_sample(val, MOST_WATCHED)),
        settings.learning_rate,
        settings.weight_decay,
        settings.anneal,
        settings.steps(len(train)),
        deadline,
    )


@torch.no_grad()
def discs_found(networks: Networks, examples: Sequence[Example]) -> float:
    """The percentage of discs that the locator points at, to within a quarter of their diameter."""
    locator, hits = networks.locator.eval(), []
    for chunk in chunks(examples):
        pictures = as_tensor([WHOLE_FIELD.cut(example.field(), VIEW_SIZE) for example in chunk])
        chances, squares = locator(pictures.to(next(locator.parameters()).device))
        for example, chance, square in zip(chunk, chances.tolist(), (FIELD_SIZE * squares).tolist(), strict=True):
            disc = example.disc
            hits.append(chance > 0.5 and np.abs(np.subtract(square, (disc.x, disc.y, disc.side))).max() < disc.side / 4)
    return 100 * float(np.mean(hits))


@torch.no_grad()
def _crop_dice(networks: Networks, examples: Sequence[Example]) -> dict[str, float]:
    """A quick guide to progress: on crops centred by the raters, against their fused label."""
    shape, device, scores = networks.settings.shape, next(networks.method.parameters()).device, []
    for chunk in chunks(examples):
        batch = crop_batch(chunk, networks.raters, shape, None)
        recurrences, *_ = Segmenter(networks.method)(batch.pictures.to(device), batch.graded.amax(2).to(device))
        consensus = recurrences[:, -1].cpu()
        ours, theirs = (enlarge(logits, shape.size) > 0 for logits in (consensus, batch.label.logit(1e-4)))
        dice = (200 * (ours & theirs).sum((2, 3)) + 100) / (ours.sum((2, 3)) + theirs.sum((2, 3)) + 1)
        scores.append(dice.masked_fill(batch.graded.amax(1) == 0, torch.nan))
    disc, cup = torch.cat(scores).nanmean(0).nan_to_num().tolist()
    return {"disc_dice": disc, "cup_dice": cup}
