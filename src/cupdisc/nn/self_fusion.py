"""Expertness, and the vote that it weights. docs/method.md says why this differs from the paper's Eq. 2."""

import torch
from torch import Tensor
from torch.nn import functional as F

from cupdisc.nn.blocks import enlarge

TRUST_REGIONS = 4  # Across the map.
TRUST_POWER = 2.0
TRUST_FLOOR = 0.01
CERTAIN = 1e-4


def disagreement(raters: Tensor, consensus: Tensor) -> Tensor:
    """The chance that a rater and the consensus differ, from (B, M, S, h, w) and (B, S, h, w) probabilities."""
    return raters * (1 - 2 * consensus[:, None]) + consensus[:, None]


def expertness(differs: Tensor) -> Tensor:
    """The log chance that a rater agrees with the consensus."""
    return (1 + TRUST_FLOOR - differs).log()


def trust(differs: Tensor) -> Tensor:
    """Each rater's weight in the vote: large where that rater seldom strays nearby."""
    nearby = F.avg_pool2d(differs.flatten(1, 2), differs.shape[-1] // TRUST_REGIONS)
    # The whole map's share steadies regions that hold little of the outline.
    strays = (nearby + nearby.mean((2, 3), keepdim=True)) / 2
    weights = (TRUST_FLOOR / (strays + TRUST_FLOOR)) ** TRUST_POWER
    return enlarge(weights, differs.shape[-1]).reshape(differs.shape)


def vote(outlines: Tensor, weights: Tensor, voters: Tensor) -> Tensor:
    """Logits, positive where the weighted majority of `voters` is inside. A tie is inside.

    `outlines` are (B, M, S, h, w) probabilities, `weights` broadcast to them, and `voters` is (B, M, S) with 1 for those who count.
    """
    weights = weights * voters[..., None, None]
    share = (weights * outlines).sum(1) / weights.sum(1).clamp_min(1e-30)
    count = voters.sum(1).clamp_min(1)[..., None, None]
    # Midway between the least share that wins and the greatest that loses.
    level = ((count / 2).ceil() - 0.5) / count
    return _logit(share) - _logit(level)


def _logit(share: Tensor) -> Tensor:
    return ((share + CERTAIN) / (1 + CERTAIN - share)).log()


def lean(predicted: Tensor, weights: Tensor, voters: Tensor) -> Tensor:
    """How far these voters' predicted vote lies from that of all raters, in logits."""
    return vote(predicted, weights, voters) - vote(predicted, weights, torch.ones_like(voters))
