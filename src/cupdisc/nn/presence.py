"""Whether a rater would draw a structure at all, judged apart from where they would draw it.

One map of chances would mix the two: a structure that half of the raters see would come out at half its size.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from cupdisc.nn.blocks import LOGIT_GAIN

CERTAIN = 30.0  # A logit.
WIDTH = 32
# In logits. An outline that is rightly there still earns only some three quarters of what a rightly empty one does.
RELUCTANCE = 0.3


def is_drawn(outlines: Tensor) -> Tensor:
    """(..., 1, 1), 0 or 1, from (..., h, w) probabilities."""
    return (outlines.amax((-2, -1), keepdim=True) > 0.5).float()


class Presence(nn.Module):
    def __init__(self, channels: int, raters: int, structures: int) -> None:
        super().__init__()
        self.describe = nn.Sequential(nn.Linear(channels + 3, WIDTH), nn.ReLU())
        self.shared = nn.Linear(WIDTH, 1)
        self.per_rater = nn.Parameter(torch.zeros(raters, structures, WIDTH + 1))

    def forward(self, features: Tensor, common: Tensor, who: Tensor, miss: Tensor) -> Tensor:
        """(B, K, S, 1, 1) logits. `miss` is (B, S): by how much more than expected the shown raters drew each."""
        where = F.interpolate(common, features.shape[-2:], mode="bilinear").flatten(2).softmax(2)
        within = F.layer_norm(where @ features.flatten(2).transpose(1, 2), (int(features.shape[1]),))
        sizes = [(common.sigmoid().sum((2, 3)) + 0.1).log() - 2, (common.amax((2, 3)) / 8).tanh() * 2, 4 * miss]
        described = self.describe(torch.cat([within, torch.stack(sizes, 2)], 2))
        heads = (who @ self.per_rater.flatten(1)).unflatten(2, self.per_rater.shape[1:])
        own = (heads[..., 1:] * described[:, None]).sum(3) + LOGIT_GAIN * heads[..., 0]
        return (own + LOGIT_GAIN * (self.shared(described)[..., 0] + miss)[:, None])[..., None, None]

    def allotted(self, logits: Tensor) -> Tensor:
        """As many of the raters draw a structure as are expected to, the likeliest first."""
        rank = (logits[:, None] > logits[:, :, None]).float().sum(2)
        return LOGIT_GAIN * ((logits - RELUCTANCE).sigmoid().sum(1, keepdim=True) - rank - 0.5)


class Always(nn.Module):
    """For structures whose absence, if ever, is only the limit of being small."""

    def forward(self, features: Tensor, common: Tensor, who: Tensor, miss: Tensor) -> Tensor:
        return (CERTAIN + 0 * who[..., :1] * miss[:, None])[..., None, None]

    def allotted(self, logits: Tensor) -> Tensor:
        return logits
