"""The weighted vote that takes the place of the paper's Eq. 2. docs/method.md says why."""

from torch import Tensor


def vote(outlines: Tensor, weights: Tensor) -> Tensor:
    """The weighted median of (B, M, S, h, w) probabilities or logits. `weights` broadcast to them; 0 leaves one out.

    Identical outlines give themselves. Where an even number tie, the upper one is taken, so a tie is inside.
    """
    shares = weights / weights.sum(1, keepdim=True).clamp_min(1e-20)
    ranked, order = outlines.sort(1, descending=True)
    ranked_shares = shares.expand_as(outlines).gather(1, order)
    above = ranked_shares.cumsum(1)
    # The mean over half a vote's worth of quantiles, so that nearly equal weights act as equal ones.
    span = shares.square().sum(1, keepdim=True) / 2 + 1e-6
    overlap = (above.clamp_max(0.5) - (above - ranked_shares).maximum(0.5 - span)).relu()
    return (ranked * overlap / span).sum(1)
