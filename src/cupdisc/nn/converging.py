"""ConM: decodes a photo's embedding into a consensus, guided by the raters' outlines and their expertness."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from cupdisc.nn.architecture import Architecture
from cupdisc.nn.attention import Guide
from cupdisc.nn.blocks import LOGIT_GAIN, Head
from cupdisc.nn.decoder import Decoder, Embedding
from cupdisc.nn.self_fusion import shares_of, vote

REACHES = (1.5, 4.0, 12.0)  # In cells: how far along an outline a rater's miss may tell.
PICTURES_WEIGHT = 2.3  # In raters, to start from: ConM's gates learn the rest.


def _blurs(side: int) -> Tensor:
    """(reaches, side, side) Gaussian matrices."""
    apart = torch.arange(side)[:, None] - torch.arange(side)
    reaches = torch.tensor(REACHES)[:, None, None]
    return (-((apart / reaches) ** 2) / 2).exp() / (2.5 * reaches)


class Converging(Decoder):
    """It gives the outline that is common to all raters, from which DivM starts, and the panel's own."""

    blurs: Tensor

    def __init__(self, shape: Architecture, channels: list[int], raters: int, structures: int) -> None:
        super().__init__(shape, channels, structures)
        width, self.maps = shape.widths[-1], (structures * len(REACHES), shape.grid, shape.grid)
        self.guides = nn.ModuleList(
            Guide(shape, self.maps[0], shape.widths[stage], shape.size // 32 * 2**stage)
            for stage in range(self.shared_stages, len(shape.widths) - 1)
        )
        self.blurs = nn.Buffer(_blurs(shape.grid), persistent=False)
        self.gates = _from_zero(Head(width, self.maps[0]))
        self.per_rater = nn.Parameter(torch.zeros(raters, width))
        self.from_panel = nn.Conv2d(2 * structures, width, 1)
        self.to_panel = _from_zero(Head(width, structures))

    def guidance(self, drawn: Tensor, expected: Tensor, expertness: Tensor) -> Tensor:
        """At each reach, the step in logits that takes the expected outlines to the real ones, by their expertness."""
        shares = expertness / (expertness.sum(1, keepdim=True) + PICTURES_WEIGHT)
        miss, slope = (shares * (drawn - expected)).sum(1), (shares * expected * (1 - expected)).sum(1)
        miss, slope = self.blurs @ torch.stack([miss, slope])[:, :, :, None] @ self.blurs
        step = shares.sum(1)[:, :, None] * miss / (slope + 0.1 * miss.abs() + 1e-4)
        return step.flatten(1, 2) / LOGIT_GAIN

    def forward(self, embedding: Embedding, guidance: Tensor | None = None) -> tuple[Tensor, Tensor]:
        """The (B, S, h, w) common logits, and the features behind them. Guidance comes from real outlines."""
        features = embedding.features
        steps = features.new_zeros(features.shape[0], *self.maps) if guidance is None else guidance
        for index, (guide, skip) in enumerate(zip(self.guides, embedding.skips, strict=True)):
            features = self.stages[self.shared_stages + index](guide(features, steps), skip)
        common = self.head(features)
        if guidance is None:
            return common, features
        gated = LOGIT_GAIN * guidance * (1 / len(REACHES) + self.gates(features))
        return common + gated.unflatten(1, (-1, len(REACHES))).sum(2), features

    def first_consensus(self, common: Tensor, features: Tensor, who: Tensor, weights: Tensor) -> Tensor:
        """The panel's logits before anything is known of its outlines."""
        return self._corrected(common, common.sigmoid(), features, who, weights)

    def consensus(self, predicted: Tensor, features: Tensor, who: Tensor, weights: Tensor) -> Tensor:
        """The panel's logits, from the (B, K, S, h, w) logits that are predicted of its raters."""
        share = (shares_of(weights) * predicted.sigmoid()).sum(1)
        return self._corrected(vote(predicted, weights), share, features, who, weights)

    def _corrected(self, logits: Tensor, share: Tensor, features: Tensor, who: Tensor, weights: Tensor) -> Tensor:
        members = weights.sum((2, 3, 4))[:, None] @ who
        panel = members[:, 0] / members.sum(2).clamp_min(1e-20) @ self.per_rater
        views = torch.cat([(logits / 4).tanh(), 2 * share - 1], 1).contiguous(memory_format=torch.channels_last)
        return logits + self.to_panel(F.relu(features + self.from_panel(views) + panel[..., None, None]))


def _from_zero(layer: nn.Conv2d) -> nn.Conv2d:
    for parameter in layer.parameters():
        nn.init.zeros_(parameter)
    return layer
