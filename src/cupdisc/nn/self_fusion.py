"""The weighted vote that takes the place of the paper's Eq. 2. docs/method.md says why."""

from torch import Tensor

SUREST = 1e-4
# A predicted edge is soft with the network's own doubt too, which all raters share and no vote averages out.
RATERS_SHARPNESS = 1.4


def shares_of(weights: Tensor) -> Tensor:
    return weights / weights.sum(1, keepdim=True).clamp_min(1e-20)


def vote(outlines: Tensor, weights: Tensor) -> Tensor:
    """The weighted median of (B, M, S, h, w) probabilities or logits. `weights` broadcast to them; 0 leaves one out.

    Identical outlines give themselves. Where an even number tie, the upper one is taken, so a tie is inside.
    """
    shares = shares_of(weights)
    ranked, order = outlines.sort(1, descending=True)
    ranked_shares = shares.expand_as(outlines).gather(1, order)
    above = ranked_shares.cumsum(1)
    # The mean over half a vote's worth of quantiles, so that nearly equal weights act as equal ones.
    span = shares.square().sum(1, keepdim=True) / 2 + 1e-6
    overlap = (above.clamp_max(0.5) - (above - ranked_shares).maximum(0.5 - span)).relu()
    return (ranked * overlap / span).sum(1)


def informed_vote(drawn: Tensor, trusted: Tensor, predicted: Tensor, weights: Tensor) -> Tensor:
    """The logits of a vote: of `drawn` probabilities as far as they are `trusted`, and else of `predicted` logits.

    Predicted outlines lie closer together than real ones, and would outvote them as a bloc. So they are fanned out:
    at each cell, as many of the absent raters are inside as are expected to be.
    """
    absent = shares_of(weights * (1 - trusted) + SUREST**2)
    inside = (absent * (RATERS_SHARPNESS * predicted).sigmoid()).sum(1, keepdim=True)
    fanned = _logits(inside) - _logits(absent.cumsum(1) - absent / 2)
    return vote(fanned + trusted * (_logits(drawn) - fanned), weights)


def _logits(chances: Tensor) -> Tensor:
    return ((chances + SUREST) / (1 + SUREST - chances)).log()
