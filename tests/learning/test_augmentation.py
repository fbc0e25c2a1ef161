from functools import partial
from pathlib import Path

import numpy as np
import pytest
import torch

from cupdisc.datasets.records import Record
from cupdisc.geometry import Crop, signed_distances
from cupdisc.nn.architecture import Architecture
from cupdisc.nn.blocks import enlarge
from cupdisc.tasks import FUNDUS, PlainTask
from cupdisc.training.data.crops import Crops
from cupdisc.training.data.examples import Example
from helpers import oval, overlap

SIDE = 320
# Off centre and unlike each other, so that any flip or turn that only one side makes shows.
MASKS = np.stack([oval(140, 150, 45, 60, (SIDE, SIDE)), oval(185, 190, 30, 20, (SIDE, SIDE))])


def batch_of(task, count, monkeypatch, flips=(True, True)):
    """Each structure is painted in a channel of its own."""
    patch = (255 * np.dstack([*MASKS, MASKS[0]])).astype(np.uint8)
    distances = signed_distances(MASKS, 80)[None]
    loads = partial(np.array, patch), partial(np.array, distances)
    example = Example(Record(Path(), "a", {}, task=task), Crop(0, 0, 1), *loads, {"a/1": (True, True)})
    recipe = task.recipe()
    monkeypatch.setattr(recipe, "recolour", lambda picture, rng: picture)
    return Crops(recipe, Architecture(), ["a/1"], flips).batch([example] * count, np.random.default_rng(0))


@pytest.mark.parametrize("task", [FUNDUS, PlainTask(("a", "b"))], ids=lambda task: task.name)
def test_labels_follow_the_picture(task, monkeypatch):
    batch = batch_of(task, 24, monkeypatch)
    painted, labelled = (batch.pictures[:, :2] > 127).numpy(), (enlarge(batch.drawn[:, 0].logit(1e-6), 160) > 0).numpy()
    assert (
        min(overlap(*pair) for both in zip(painted, labelled, strict=True) for pair in zip(*both, strict=True)) > 0.95
    )
    assert min(overlap(painted[0, 1], other) for other in painted[1:, 1]) < 0.8  # And they did move.
    torch.testing.assert_close(batch.label, batch.drawn[:, 0])


def test_plain_structures_keep_their_side(monkeypatch):
    second = batch_of(PlainTask(("a", "b")), 24, monkeypatch, (False, False)).drawn[:, 0, 1]
    assert (second[:, :, 20:].sum((1, 2)) > second[:, :, :20].sum((1, 2))).all()
