import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch

import cupdisc
from cupdisc import modelfile
from cupdisc.datasets.records import raters_of
from cupdisc.inference.runtime import Graph, as_batch
from cupdisc.training.cache import private_cache
from cupdisc.training.crops import as_tensor, crop_batch
from cupdisc.training.examples import prepare
from cupdisc.training.export import halves, traced
from cupdisc.training.methods import METHODS, Reading
from cupdisc.training.networks import Networks, Segmenter
from cupdisc.training.settings import PRESETS, choose_settings
from helpers import rows, run, write


@pytest.fixture(scope="module")
def examples(few_eyes):
    dataset = cupdisc.read_datasets(few_eyes)
    with private_cache() as cache:
        yield prepare(dataset.records, dataset.findings, cache)


def start(examples, settings, count=4):
    torch.manual_seed(0)
    networks = Networks(settings, raters_of(example.record for example in examples), imagenet=False)
    return networks, crop_batch(examples[:count], networks.raters, settings.shape, None)


def small(**changes):
    settings = choose_settings(**changes)
    return replace(settings, shape=replace(settings.shape, size=64))


def assert_exported_alike(networks, batch):
    parts, panel = networks.export(), torch.tensor([[1.0, 0, 1]])
    with torch.no_grad():
        expected = Segmenter(networks.method)(batch.pictures[:1], panel)
    found = {"picture": batch.pictures[:1].contiguous().numpy(), "panel": panel.numpy()}
    for half in (modelfile.GLANCE, modelfile.READING):
        found |= Graph(parts[half], 1)(found)
    for name, theirs in zip([*Reading._fields, "summary"], expected, strict=True):
        np.testing.assert_allclose(found[name], theirs, atol=5e-3, rtol=1e-3)
    return parts


@pytest.mark.parametrize(
    "changes", [*({"method": name} for name in METHODS), {"attention": False, "ssim": False, "recurrences": 2}], ids=str
)
def test_each_method_learns_and_exports_a_graph_that_agrees_with_it(examples, changes):
    networks, batch = start(examples, small(**changes))
    batch = batch._replace(unlabelled=batch.pictures.flip(1)) if networks.method.adapts else batch
    optimizer, losses = torch.optim.Adam(networks.method.parameters(), 2e-3), []
    for _ in range(25):
        optimizer.zero_grad()
        losses.append(networks.method.loss(batch))
        losses[-1].backward()
        optimizer.step()
    assert losses[-1] < 0.6 * losses[0]
    assert_exported_alike(networks, batch)


@pytest.mark.parametrize("method", METHODS)
def test_what_was_not_graded_never_reaches_the_loss(examples, method):
    examples = [
        replace(example, cups_graded=dict.fromkeys(example.cups_graded, index > 0))
        for index, example in enumerate(examples)
    ]

    def loss(spoil):
        networks, batch = start(examples, small(method=method))
        spoil(batch)
        return networks.method.loss(batch).item()

    def scribble(batch):
        batch.drawn[batch.graded == 0], batch.label[0, 1] = 0.7, 0.7

    def no_cup(batch):
        batch.graded[0, :, 1], batch.drawn[0, :, 1], batch.label[0, 1] = batch.graded[0, :, 0], 0, 0

    assert loss(lambda batch: None) == pytest.approx(loss(scribble), rel=1e-5)
    assert loss(lambda batch: None) != pytest.approx(loss(no_cup), rel=1e-3)


def test_the_papers_preset_has_its_settings_and_runs(examples):
    paper = PRESETS["paper"]
    assert (paper.shape.size, paper.batch, paper.epochs, paper.learning_rate) == (256, 16, 80, 1e-4)
    networks, batch = start(examples, replace(paper, shape=replace(paper.shape, size=128)), count=2)
    assert len(networks.method.recurrent.converging.guides) == len(networks.method.recurrent.converging.stages)
    networks.method.loss(batch).backward()
    assert all(parameter.grad is not None for parameter in networks.method.parameters())
    assert_exported_alike(networks, batch)


def test_the_exported_locator_agrees_with_torch(examples):
    networks, _ = start(examples, choose_settings())
    networks.start_from(modelfile.BUNDLED, modelfile.read_card(modelfile.BUNDLED))
    picture = examples[0].field()[32:288:2, 32:288:2]
    found = Graph(networks.export()[modelfile.LOCATOR], 1)({"picture": as_batch(picture)})
    for name, theirs in zip(("chance", "square"), networks.locator(as_tensor([picture])), strict=True):
        np.testing.assert_allclose(found[name], theirs.detach(), atol=1e-3)


def test_the_halves_of_a_graph_share_its_work_without_repeating_any():
    class Chain(torch.nn.Module):
        def forward(self, x, y):
            shared = x.exp()
            return shared.sin(), shared.cos() * y

    early, late = halves(traced(Chain(), {"x": torch.ones(1), "y": torch.ones(1)}, ["early", "late"]), ["early"])
    assert [[node.op_type for node in half.graph.node] for half in (early, late)] == [["Exp", "Sin"], ["Cos", "Mul"]]
    found = Graph(early.SerializeToString(), 1)({"x": np.float32([np.log(np.pi)])})
    found |= Graph(late.SerializeToString(), 1)(found | {"y": np.float32([3])})
    assert (found["early"][0], found["late"][0]) == pytest.approx((0, -3), abs=1e-5)


def test_the_docs_own_method_trains_and_predicts_without_its_source(few_eyes, tmp_path):
    page = (Path(__file__).parents[2] / "docs/methods.md").read_text("utf-8")
    source = write(tmp_path / "mine.py", re.search(r"```python\n(# mine.py.*?)```", page, re.S)[1])
    assert (
        run("train", few_eyes, "--out", "m", "--method", "mine:Cautious", "--epochs", 60, cwd=tmp_path).returncode == 0
    )
    source.unlink()
    cupdisc.predict(few_eyes, tmp_path / "out", model=tmp_path / "m")
    assert sum(row["status"] != "refused" for row in rows(tmp_path / "out/measurements.csv")) >= 8
