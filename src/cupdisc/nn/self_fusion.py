"""Expertness, and the vote that it weights. docs/method.md says why this differs from the paper's Eq. 2."""

import torch
from torch import Tensor

from cupdisc.nn.blocks import enlarge

TRUST_REGIONS = 4  # Across the map.
TRUST_FLOOR = 0.01
CERTAIN = 1e-4


def disagreement(raters: Tensor, consensus: Tensor) -> Tensor:
    """The chance that a rater and the consensus differ, from (B, M, S, h, w) and (B, S, h, w) probabilities."""
    return raters * (1 - 2 * consensus[:, None]) + consensus[:, None]


def expertness(differs: Tensor) -> Tensor:
    """The log chance that a rater agrees with the consensus."""
    return (1 + TRUST_FLOOR - differs).log()


def trust(differs: Tensor, sharpness: Tensor, consensus: Tensor) -> Tensor:
    """Each rater's weight in the vote: large where that rater seldom strays nearby, and draws predictably.

    Straying alone cannot tell who is right once careless raters have pulled the consensus half way to them.
    """
    edge = (consensus * (1 - consensus))[:, None]
    steadiness = _nearby(sharpness * edge) / (_nearby(edge) + 1e-8)
    weights = (TRUST_FLOOR / (_nearby(differs) + TRUST_FLOOR)) ** 2 * (steadiness + 1e-3) ** 4
    return enlarge(weights, differs.shape[-1])


def _nearby(maps: Tensor) -> Tensor:
    """Means over regions, each mixed with the whole map's to steady those that hold little of the outline."""
    side = int(maps.shape[-1])
    regions = (torch.arange(side)[:, None] * TRUST_REGIONS // side == torch.arange(TRUST_REGIONS)).to(maps)
    regions = regions / regions.sum(0)
    means = regions.T @ (maps @ regions)  # ONNX Runtime pools many small maps far more slowly than this.
    return (means + means.mean((3, 4), keepdim=True)) / 2


def vote(outlines: Tensor, weights: Tensor, voters: Tensor) -> Tensor:
    """Logits, positive where the weighted majority of `voters` is inside. A tie is inside.

    `outlines` are (B, M, S, h, w) probabilities, and `weights` broadcast to them. `voters` is (B, M, S), 0 or 1.
    """
    voters = voters[..., None, None]
    total = (weights * voters).sum(1).clamp_min(1e-30)
    share = (weights * voters * outlines).sum(1) / total
    # An even number can tie. A tie is whatever half of the lightest vote would tip.
    lightest = torch.where(voters > 0, weights, total[:, None]).amin(1) / total
    level = 0.5 - (1 - voters.sum(1) % 2) * lightest.clamp_max(0.5) / 2
    return _logit(share) - _logit(level)


def _logit(share: Tensor) -> Tensor:
    return ((share + CERTAIN) / (1 + CERTAIN - share)).log()


def lean(predicted: Tensor, weights: Tensor, voters: Tensor) -> Tensor:
    """How far these voters' predicted vote lies from that of all raters, in logits."""
    return vote(predicted, weights, voters) - vote(predicted, weights, torch.ones_like(voters))
