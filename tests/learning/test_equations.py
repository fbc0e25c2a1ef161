"""Each place where the paper's printed form fails: the failure, and that ours does not share it."""

import copy

import numpy as np
import pytest
import torch
from skimage.metrics import structural_similarity

from cupdisc.fusion import Drawings, majority
from cupdisc.nn.architecture import Architecture
from cupdisc.nn.losses import dissimilarity
from cupdisc.nn.recurrence import Recurrent
from cupdisc.nn.self_fusion import disagreement, lean, trust, vote
from helpers import oval


def circles(*radii, softness=0.3):
    """(1, M, 1, 40, 40) probabilities."""
    distance = torch.hypot(*torch.meshgrid(*[torch.arange(40.0) - 19.5] * 2, indexing="ij"))
    return ((torch.tensor(radii)[:, None, None] - distance) / softness).sigmoid()[None, :, None]


def everyone(outlines):
    return torch.ones(outlines.shape[:3])


def self_fusion(drawn, predicted, consensus):
    return vote(
        drawn, trust(disagreement(predicted, consensus), torch.ones_like(drawn), consensus), everyone(drawn)
    ).sigmoid()


def test_equation_2_as_printed_picks_the_class_that_nobody_drew():
    drawn, predicted = torch.tensor([[0.0, 1]] * 3), torch.tensor([[0.1, 0.9]] * 3)  # (raters, outside and inside)
    assert (predicted.log() * drawn).sum(0).softmax(0).argmax() == 0
    inside = torch.ones(1, 3, 1, 8, 8)
    assert (self_fusion(inside, 0.9 * inside, 0.9 * inside[:, 0]) > 0.99).all()


def test_equation_6_as_printed_rewards_being_unlike_the_label():
    label, other = circles(10, 5)[0, :, 0]
    similarity = structural_similarity(label.numpy(), other.numpy(), data_range=1, use_sample_covariance=False)
    assert similarity < structural_similarity(label.numpy(), label.numpy(), data_range=1)
    assert dissimilarity(label, other).item() == pytest.approx(1 - similarity, abs=1e-4)
    assert dissimilarity(label, label).item() == pytest.approx(0, abs=1e-5)


def test_ssim_alone_does_not_calibrate():
    """Where seven raters in ten are inside, it would rather have 1 than 0.7; so cross-entropy stays beside it."""
    labels = (torch.arange(10) < 7).float()[:, None, None].expand(10, 8, 8)
    sure, right = (dissimilarity(torch.full_like(labels, chance), labels).mean() for chance in (1.0, 0.7))
    assert sure < right


def test_the_authors_merge_drifts_to_the_union():
    drawn = circles(6, 8, 12)
    theirs = (drawn * drawn).sum(1) / drawn.sum(1)  # With heads that are exactly right.
    ours = self_fusion(drawn, drawn, drawn[:, 1])
    assert (theirs > 0.5).sum() > 0.95 * (drawn[:, 2] > 0.5).sum()
    assert int((ours > 0.5).sum()) == pytest.approx(np.pi * 8**2, rel=0.08)


def test_bayes_with_a_uniform_prior_goes_flat_where_a_class_cannot_occur():
    # Far outside, the row for "truly inside" is never trained, and may equal the other at no cost.
    says_outside_given = torch.tensor([0.99, 0.99])
    assert (says_outside_given**6 / (says_outside_given**6).sum()).tolist() == [0.5, 0.5]
    drawn = circles(*[8] * 5)
    label = self_fusion(drawn, torch.rand_like(drawn), torch.rand_like(drawn[:, 0]))
    torch.testing.assert_close(label, drawn[:, 0], atol=1e-3, rtol=0)  # Whatever the heads say.


@pytest.fixture
def network():
    torch.manual_seed(0)
    recurrent = Recurrent(Architecture(size=64), [8] * 5, raters=3, structures=4)
    torch.nn.init.normal_(recurrent.diverging.heads.per_rater, std=0.3)
    return recurrent, [torch.rand(2, 8, 32 >> level, 32 >> level) for level in range(5)]


def test_batch_norm_would_mix_the_recurrences_so_they_have_none(network):
    norm, inputs = torch.nn.BatchNorm2d(1), [torch.zeros(2, 1, 4, 4), torch.rand(2, 1, 4, 4) - 2]
    trained = [norm(maps) for _ in range(50) for maps in inputs][-1]
    assert (norm.eval()(inputs[-1]) - trained).abs().mean() > 0.5

    recurrent, encoded = network
    training = copy.deepcopy(recurrent.eval()).train()
    training.converging.laterals.eval()  # These run once a photo, before any recurrence.
    for ours, theirs in zip(training(encoded), recurrent(encoded), strict=True):
        torch.testing.assert_close(ours.raters, theirs.raters)


def test_expertness_reaches_the_next_recurrence_but_no_gradient_goes_back(network):
    recurrent, encoded = network
    steps = recurrent(encoded)
    assert len(steps) == 4 and not torch.allclose(steps[0].consensus, steps[1].consensus)
    assert torch.autograd.grad(steps[1].raters.sum(), [steps[0].consensus, steps[0].raters], allow_unused=True) == (
        None,
        None,
    )


@pytest.mark.parametrize("count", range(1, 8))
def test_with_equal_weights_the_vote_is_the_majority(count):
    drawn = np.stack([oval(80 + 3 * k, 60, 20 + k, 25 - k) for k in range(count)])[:, None]
    outlines = torch.tensor(drawn[None]).float()
    assert ((vote(outlines, torch.ones(1), everyone(outlines))[0] > 0).numpy() == majority(Drawings(drawn)).mask).all()


def test_a_rater_who_strays_or_draws_unpredictably_loses_their_say():
    predicted, sharpness = circles(8, 8, 12, softness=0.6), torch.tensor([1, 0.6, 1])[None, :, None, None, None]
    steady, unsteady, stray = trust(disagreement(predicted, predicted[:, 0]), sharpness, predicted[:, 0])[
        0, :, 0, 20, 28
    ]
    assert max(unsteady, stray) < steady / 4


def test_a_panel_leans_its_own_way_and_everyone_does_not():
    predicted, equal = circles(6, 8, 10, softness=1), torch.ones(1)
    assert lean(predicted, equal, everyone(predicted)).abs().max() == 0
    assert lean(predicted, equal, torch.tensor([[[0.0], [0], [1]]]))[0, 0, 20, 28] > 1
