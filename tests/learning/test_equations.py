"""Each place where the paper's printed form fails, and that ours does not share the failure."""

import copy

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from skimage.metrics import structural_similarity

from cupdisc.fusion import Drawings, majority
from cupdisc.nn.architecture import Architecture
from cupdisc.nn.expertness import Steadiness
from cupdisc.nn.losses import outline_loss, ssim_loss
from cupdisc.nn.recurrence import Evidence, Panel, Recurrent
from cupdisc.nn.self_fusion import RATERS_SHARPNESS, informed_vote, vote
from cupdisc.training.methods.self_calibrated import SSIM_WEIGHT
from helpers import oval

EQUAL = torch.ones(1, 1, 1, 1, 1)


def circles(*radii, softness=0.3, shift=0.0, side=40):
    """(1, M, 1, side, side) probabilities."""
    y, x = torch.meshgrid(*[torch.arange(float(side)) - (side - 1) / 2] * 2, indexing="ij")
    return ((torch.tensor(radii)[:, None, None] - torch.hypot(y, x - shift)) / softness).sigmoid()[None, :, None]


def weighing(*weights):
    return torch.tensor(weights, dtype=torch.float32)[None, :, None, None, None]


def test_unlike_equation_2_the_vote_never_picks_what_nobody_drew():
    drawn, weights = circles(6, 8, 12).round(), torch.rand(1, 3, 1, 40, 40, generator=torch.Generator().manual_seed(0))
    label = vote(drawn, weights + 1e-3)
    assert (label[drawn.amax(1) == 0] == 0).all() and (label[drawn.amin(1) == 1] > 0.999).all()


def test_unlike_equation_6_the_ssim_loss_is_least_for_the_label():
    label, other = circles(10, 5)[0, :, 0]
    similarity = structural_similarity(label.numpy(), other.numpy(), data_range=1, use_sample_covariance=False)
    assert ssim_loss(label, other).item() == pytest.approx(1 - similarity, abs=1e-4)
    assert ssim_loss(label, label).item() == pytest.approx(0, abs=1e-5)


def test_ssim_alone_does_not_calibrate_but_the_whole_loss_nearly_does():
    labels, chances = (torch.arange(10) < 7).float()[:, None, None].expand(10, 8, 8), torch.linspace(0.3, 0.99, 70)
    alone = torch.stack([ssim_loss(torch.full_like(labels, chance), labels).mean() for chance in chances])
    beside = torch.stack([outline_loss(torch.full_like(labels, chance.logit()), labels).mean() for chance in chances])
    assert chances[alone.argmin()] > 0.95
    assert chances[(beside + SSIM_WEIGHT * alone).argmin()] == pytest.approx(0.7, abs=0.08)


def test_unlike_the_authors_merge_the_vote_does_not_drift_to_the_union():
    assert vote(circles(6, 8, 12), weighing(1, 1, 1)).sum().item() == pytest.approx(np.pi * 8**2, rel=0.01)


@given(st.lists(st.floats(0.01, 1), min_size=1, max_size=7), st.floats(0.1, 2))
def test_identical_raters_give_their_own_outline_whatever_their_weights(weights, softness):
    drawn = circles(*[8] * len(weights), softness=softness)
    torch.testing.assert_close(vote(drawn, weighing(*weights)), drawn[:, 0], atol=1e-4, rtol=0)


@pytest.mark.parametrize("count", range(1, 9))
def test_with_nearly_equal_weights_the_vote_is_the_majority_and_a_tie_is_inside(count):
    drawn = np.stack([oval(80 + 3 * k, 60, 20 + k, 25 - k) for k in range(count)])[:, None]
    label = vote(torch.tensor(drawn[None]).float(), weighing(*np.linspace(0.97, 1, count)))
    assert ((label[0] >= 0.5).numpy() == majority(Drawings(drawn)).mask).all()


def test_a_rater_with_no_weight_has_no_vote():
    drawn = circles(6, 8, 12)
    torch.testing.assert_close(vote(drawn, weighing(1, 0, 0)), drawn[:, 0], atol=1e-4, rtol=0)


@pytest.mark.parametrize(
    ("inside", "turning_chance"), [((), 2.5 / 6), ((1,), 1.5 / 5), ((0,), 2.5 / 5), ((1, 1), 0.5 / 4)]
)
def test_real_outlines_lower_or_raise_the_share_of_the_absent_that_a_majority_needs(inside, turning_chance):
    """Three of six make a majority, so it turns where 2.5 are inside: the real ones, and the absent by their chance."""
    absent = [0] * (6 - len(inside))
    drawn, trusted = weighing(*inside, *absent), weighing(*[1] * len(inside), *absent)
    below, above = (
        informed_vote(
            drawn, trusted, (EQUAL * turning_chance + step).logit() / RATERS_SHARPNESS, torch.ones_like(drawn)
        )
        for step in (-0.01, 0.01)
    )
    assert below < 0 < above


def test_a_whole_panel_of_real_outlines_leaves_the_prediction_no_say():
    drawn, everyone = circles(6, 8, 12, 9), weighing(1, 1, 1, 1)
    consensus = informed_vote(drawn, everyone, circles(3, 3, 3, 3).logit(1e-4), everyone)
    torch.testing.assert_close(consensus.sigmoid(), drawn[:, 3], atol=1e-3, rtol=0)


def test_steadiness_costs_noise_but_not_a_habit_and_smoothness_wins_nothing():
    rng, steadiness = np.random.default_rng(0), Steadiness(raters=5, structures=1)
    habits, noises = (8, 8, 13, 8, 8), (0.7, 0.7, 0.7, 3, 0.01)  # Two plain, one generous, one careless, one merged.
    for _ in range(150):
        drawn = torch.cat([circles(r, shift=rng.normal(0, noise)) for r, noise in zip(habits, noises, strict=True)], 1)
        steadiness.observe(drawn, circles(*habits) - 0.5, torch.ones(1, 5, 1), torch.eye(5)[None])
    assert steadiness()[:, 0].tolist() == pytest.approx([1, 1, 1, 0, 1], abs=0.05)


@pytest.fixture
def network():
    torch.manual_seed(0)
    recurrent = Recurrent(Architecture(size=64), [8] * 5, raters=3, structures=1)
    torch.nn.init.normal_(recurrent.diverging.heads.per_rater, std=0.3)
    return recurrent.eval(), [torch.rand(1, 8, 32 >> level, 32 >> level) for level in range(5)]


def recurrences(recurrent, encoded, drawn, shown=(1, 0, 0), members=(1, 1, 1)):
    panel = Panel(torch.eye(3)[None], weighing(*members)[..., 0, 0])
    first = recurrent.first(recurrent.converging.embed(encoded), panel.who)
    evidence = Evidence(drawn, weighing(*shown)[..., 0, 0])
    return first, recurrent.later(first, panel, evidence, torch.zeros_like(first.common))


def test_a_recurrence_has_no_batch_norm_to_mix_it_with_the_others(network):
    recurrent, encoded = network
    training, drawn = copy.deepcopy(recurrent).train(), circles(3, 4, 5, side=16)
    training.converging.laterals.eval()  # These run once a photo, before any recurrence.
    ours, theirs = (recurrences(one, encoded, drawn)[1][-1] for one in (training, recurrent))
    torch.testing.assert_close(ours.consensus, theirs.consensus)


def test_no_gradient_goes_back_to_the_recurrence_before(network):
    first, steps = recurrences(*network, circles(3, 4, 5, side=16))
    earlier = [first.raters.shapes, steps[0].consensus.shapes, steps[0].raters.shapes, steps[0].plausibility]
    gradients = torch.autograd.grad(
        steps[1].consensus.logits.sum() + steps[1].raters.logits.sum(), earlier, allow_unused=True
    )
    assert len(steps) == 3 and gradients == (None,) * 4


def test_only_shown_outlines_reach_the_other_raters_and_the_consensus(network):
    small, large, hidden = (
        recurrences(*network, circles(*radii, side=16))[1][-1] for radii in ((2, 4, 4), (7, 4, 4), (2, 7, 1))
    )
    assert large.consensus.logits.mean() > small.consensus.logits.mean()
    assert large.raters.logits[:, 2].mean() > small.raters.logits[:, 2].mean()
    torch.testing.assert_close(hidden.consensus, small.consensus)


def test_a_panel_of_one_absent_rater_gives_that_raters_predicted_outline(network):
    for step in recurrences(*network, circles(3, 4, 5, side=16), shown=(0, 1, 0), members=(1, 0, 0))[1]:
        theirs = (RATERS_SHARPNESS * step.raters.logits[:, 0]).sigmoid()
        torch.testing.assert_close(step.consensus.logits.sigmoid(), theirs, atol=1e-2, rtol=0)
