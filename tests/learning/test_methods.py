import re
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pytest
import torch

import cupdisc
from cupdisc import modelfile
from cupdisc.inference.runtime import Graph
from cupdisc.nn.losses import outline_loss
from cupdisc.nn.self_fusion import vote
from cupdisc.tasks import PlainTask
from cupdisc.training.data.batch import Batch
from cupdisc.training.export import split, traced
from cupdisc.training.methods import METHODS
from cupdisc.training.networks import FIRST_OUTPUTS, INFORMED_OUTPUTS, READING_OUTPUTS, Exported, Networks
from cupdisc.training.settings import PRESETS, choose_settings
from helpers import rows, run, write

TASK, RATERS = PlainTask(("outer", "inner")), ["a/strict", "a/plain", "a/generous"]
WITH_HEADS = {"self-calibrated", "wdnet", "mrnet", "cl", "cm"}


def start(settings):
    torch.manual_seed(0)
    return Networks(TASK, settings, RATERS, imagenet=False)


def small(**changes):
    settings = choose_settings(**changes)
    return replace(settings, shape=replace(settings.shape, encoder="test_efficientnet", size=64), freeze_stem=False)


def blobs(size=64, grid=16):
    """Four pictures of two nested circles, which the raters draw a cell too small, right, and a cell too large."""

    def depths(side):
        y, x = torch.meshgrid(*[(torch.arange(side) + 0.5) / side - 0.5] * 2, indexing="ij")
        away = torch.hypot(y, x - torch.tensor([-0.1, -0.03, 0.03, 0.1])[:, None, None])
        return torch.tensor([0.33, 0.18])[:, None, None] - away[:, None]

    pictures = (60 + 80 * (depths(size) > 0).sum(1, keepdim=True)).expand(-1, 3, -1, -1).float()
    drawn = ((depths(grid)[:, None] + torch.tensor([-1, 0, 1])[:, None, None, None] / 16) * grid / 0.3).sigmoid()
    graded = torch.ones(4, 3, 2)
    return Batch(pictures, drawn, graded, vote(drawn, graded[..., None, None]), torch.ones(4), torch.zeros(4))


@cache
def trained(**changes):
    networks, batch = start(small(**changes)), blobs()
    batch = batch._replace(unlabelled=batch.pictures.flip(2)) if networks.method.adapts else batch
    optimizer = torch.optim.Adam(networks.method.parameters(), 5e-3)
    for _ in range(60):
        optimizer.zero_grad()
        networks.method.loss(batch).backward()
        optimizer.step()
    return networks


@torch.no_grad()
def reading(method, panel=(1.0, 1, 1)):
    """With the batch's own statistics, as so few steps leave the running ones behind."""
    return method.read(method.train().encoder(blobs().pictures), torch.tensor(panel)[:, None].expand(4, 3, 2))


def assert_exported_alike(networks, batch):
    graphs = {name: Graph(data, 1) for name, data in networks.graphs().items()}
    given = {"picture": batch.pictures[:1].contiguous(), "panel": torch.tensor([[1.0, 0, 1]])}
    names = [*FIRST_OUTPUTS, *READING_OUTPUTS]
    assert (modelfile.EVIDENCE in graphs) == (networks.settings.method == "self-calibrated")
    if modelfile.EVIDENCE in graphs:  # For two raters, one of them a stranger, though it was traced for five.
        given |= {"who": torch.tensor([[[1.0, 0, 0], [0.3, 0.3, 0.4]]]), "members": torch.ones(1, 2)}
        given |= {"drawn": batch.drawn[:1, :2], "shown": torch.tensor([[[0.0, 0], [1, 1]]]), "offset": batch.label[:1]}
        names += INFORMED_OUTPUTS
    with torch.no_grad():
        expected = Exported(networks.method.eval())(*given.values())
    found = {name: value.numpy() for name, value in given.items()}
    for graph in graphs.values():
        found |= graph(found)
    for name, theirs in zip(names, expected, strict=True):
        np.testing.assert_allclose(found[name], theirs, atol=1e-2, rtol=1e-2)


@pytest.mark.parametrize(
    "changes", [*({"method": name} for name in METHODS), {"attention": False, "ssim": False, "recurrences": 2}], ids=str
)
def test_each_method_learns_and_exports_a_graph_that_agrees_with_it(changes):
    ours, theirs = reading(trained(**changes).method).consensus[:, -1] > 0, blobs().label > 0.5
    assert 2 * (ours & theirs).sum() / (ours.sum() + theirs.sum()) > 0.8
    assert_exported_alike(trained(**changes), blobs())


@pytest.mark.parametrize("name", METHODS)
def test_just_the_methods_with_a_head_a_rater_learn_their_habits(name):
    strict, plain, generous = reading(trained(method=name).method).raters[:, -1].sigmoid().sum((0, 2, 3, 4)).tolist()
    assert 1.05 * strict < plain < generous / 1.05 if name in WITH_HEADS else strict == plain == generous


@pytest.mark.parametrize("name", ["self-calibrated", "wdnet"])
def test_a_panel_moves_the_consensus_its_own_way(name):
    strict, generous = (reading(trained(method=name).method, panel) for panel in ((1.0, 0, 0), (0.0, 0, 1)))
    assert (generous.consensus[:, -1] > 0).sum() > 1.3 * (strict.consensus[:, -1] > 0).sum()


@pytest.mark.parametrize("name", METHODS)
def test_just_the_adapting_methods_learn_from_unlabelled_pictures(name):
    batch = blobs()
    without, adapted = (
        start(small(method=name)).method.eval().loss(batch._replace(unlabelled=pictures)).item()
        for pictures in (None, batch.pictures.flip(2))
    )
    assert (without != pytest.approx(adapted, rel=1e-3)) == (name in ("posal", "beal"))


def test_uecnn_learns_one_raters_outline_at_a_time():
    method, batch = trained(method="uecnn").method.eval(), blobs().of(torch.tensor([0]))
    each = [outline_loss(method.logits(batch.pictures), batch.drawn[:, rater]).mean().item() for rater in range(3)]
    assert sorted({round(method.loss(batch).item(), 5) for _ in range(30)}) == pytest.approx(sorted(each), abs=1e-4)


def test_aggnet_finds_who_misses_and_who_overdraws():
    counts = trained(method="aggnet").method.per_rater
    sensitivity, specificity = (counts[..., 0] / counts[..., 1])[:, 0].T
    assert sensitivity.argmin() == 0 and specificity.argmin() == 2


def test_cms_matrices_vary_over_the_picture():
    method = trained(method="cm").method
    generous_specificity = method._outlines(method.encoder(blobs().pictures))[2][:, 2, 1, 0]
    assert generous_specificity.max() - generous_specificity.min() > 0.3


def test_agnets_guided_filter_carries_the_skips_edge_into_the_coarse_features():
    stage, skip = start(small(method="agnet")).method.decoder.stages[-1], torch.zeros(1, 16, 8, 8)
    skip[..., 4:] = 10
    # Where coarse = 2 * skip, the filter gives 2 * skip at full sharpness, and the skip is added once more.
    merged = stage.merge(2 * skip[..., ::2, ::2], skip)
    torch.testing.assert_close(merged[..., 3:5], 3 * skip[..., 3:5], atol=1.5, rtol=0)


@pytest.mark.parametrize("method", METHODS)
def test_what_was_not_graded_never_reaches_the_loss(method):
    def loss(value, graded):
        batch = blobs()
        batch.graded[0, :, 1], batch.drawn[0, :, 1], batch.label[0, 1] = graded, value, value
        batch.graded[1, 2], batch.drawn[1, 2] = 0, value
        return start(small(method=method)).method.loss(batch).item()

    assert loss(0.0, graded=0) == pytest.approx(loss(0.7, graded=0), rel=1e-5)
    assert loss(0.0, graded=0) != pytest.approx(loss(0.0, graded=1), rel=1e-3)


def test_the_papers_preset_has_its_settings_and_runs():
    paper = PRESETS["paper"]
    assert (paper.shape.size, paper.batch, paper.epochs, paper.learning_rate) == (256, 16, 80, 1e-4)
    networks, batch = start(replace(paper, shape=replace(paper.shape, size=128))), blobs(128, 64).of(torch.arange(2))
    assert len(networks.method.recurrent.converging.guides) == len(networks.method.recurrent.converging.stages)
    networks.method.loss(batch).backward()
    assert all(parameter.grad is not None for parameter in networks.method.parameters())


def test_the_parts_of_a_graph_share_its_work_without_repeating_any():
    class Chain(torch.nn.Module):
        def forward(self, x, y):
            shared = x.exp()
            return shared.sin(), shared.cos() * y, shared + y

    whole = traced(Chain(), {"x": torch.ones(1), "y": torch.ones(1)}, ["early", "late", "other"])
    parts = split(whole, ["early"], ["late"], ["other"])
    assert [[node.op_type for node in part.graph.node] for part in parts] == [["Exp", "Sin"], ["Cos", "Mul"], ["Add"]]
    assert [opset.version for opset in parts[0].opset_import] == [18]
    found = {"x": np.float32([np.log(np.pi)]), "y": np.float32([3])}
    for part in parts:
        found |= Graph(part.SerializeToString(), 1)(found)
    assert [found[name][0] for name in ("early", "late", "other")] == pytest.approx([0, -3, np.pi + 3], abs=1e-5)


def test_the_docs_own_method_trains_and_predicts_without_its_source(few_eyes, tmp_path):
    page = (Path(__file__).parents[2] / "docs/methods.md").read_text("utf-8")
    source = write(tmp_path / "mine.py", re.search(r"```python\n(# mine.py.*?)```", page, re.S)[1])
    done = run("train", few_eyes, "--out", "m", "--method", "mine:Cautious", "--epochs", 60, cwd=tmp_path)
    assert done.returncode == 0 and "start afresh" in done.stderr
    source.unlink()
    cupdisc.predict(few_eyes, tmp_path / "out", model=tmp_path / "m")
    assert sum(row["status"] != "refused" for row in rows(tmp_path / "out/measurements.csv")) >= 8
