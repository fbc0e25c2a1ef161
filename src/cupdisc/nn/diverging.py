"""DivM: turns a consensus into the outline that each rater would draw."""

from itertools import pairwise

import timm
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from cupdisc.nn.architecture import Architecture
from cupdisc.nn.blocks import LOGIT_GAIN, UpStage, enlarge


class Pyramid(nn.Module):
    """Strided convolutions, a level each."""

    def __init__(self, channels: list[int]) -> None:
        super().__init__()
        self.levels = nn.ModuleList(nn.Conv2d(inputs, outputs, 3, 2, 1) for inputs, outputs in pairwise(channels))

    def forward(self, maps: Tensor) -> list[Tensor]:
        return [maps := F.relu(level(maps)) for level in self.levels]


class Backbone(nn.Module):
    """A timm encoder with its levels narrowed, and without batch norm, which would mix the recurrences."""

    def __init__(self, name: str, channels: list[int]) -> None:
        super().__init__()
        self.encoder = timm.create_model(name, in_chans=channels[0], features_only=True, norm_layer="groupnorm")
        found = self.encoder.feature_info.channels()  # type: ignore[union-attr,operator]
        self.narrow = nn.ModuleList(
            nn.Conv2d(wide, narrow, 1) for wide, narrow in zip(found, channels[1:], strict=True)
        )

    def forward(self, maps: Tensor) -> list[Tensor]:
        return [narrow(level) for narrow, level in zip(self.narrow, self.encoder(maps), strict=True)]


class RaterHeads(nn.Module):
    """A head a rater, which shifts and softens the consensus. Each starts as the consensus itself."""

    def __init__(self, channels: int, raters: int, structures: int) -> None:
        super().__init__()
        self.per_rater = nn.Parameter(torch.zeros(raters, 2, structures, channels + 1))

    def forward(self, features: Tensor, consensus: Tensor, who: Tensor) -> Tensor:
        """(B, K, S, h, w) logits, for the (B, K, M) mixtures of raters in `who`."""
        structures, side = int(consensus.shape[1]), int(features.shape[-1])
        heads = (who @ self.per_rater.flatten(1)).reshape(who.shape[0], -1, self.per_rater.shape[-1])
        maps = (heads[..., 1:] @ features.flatten(2) + heads[..., :1]).reshape(
            who.shape[0], -1, 2, structures, side, side
        )
        sharpness = maps[:, :, 1].clamp(-3, 1).exp()
        shift, sharpness = (
            enlarge(one, consensus.shape[-1]) for one in (LOGIT_GAIN * maps[:, :, 0] * sharpness, sharpness)
        )
        return consensus[:, None] * sharpness + shift


class Diverging(nn.Module):
    """An encoder-decoder over the consensus. Its heads also see some `context` channels of the photo's features."""

    def __init__(self, shape: Architecture, context: int, raters: int, structures: int) -> None:
        super().__init__()
        widths = shape.diverging_widths
        channels = [2 * structures, *reversed(widths)]
        self.encoder = Backbone(shape.diverging_encoder, channels) if shape.diverging_encoder else Pyramid(channels)
        self.stages = nn.ModuleList(UpStage(coarse, fine, shape.separable) for coarse, fine in pairwise(widths))
        self.context = nn.Conv2d(context, widths[-1], 1)
        self.heads = RaterHeads(widths[-1], raters, structures)

    def forward(self, consensus: Tensor, context: Tensor, who: Tensor) -> Tensor:
        # The second view changes slowly, and so tells how far a cell is from the outline.
        views = torch.cat([consensus.sigmoid(), (consensus / 8).tanh()], 1)
        features, *skips = reversed(self.encoder(views.contiguous(memory_format=torch.channels_last)))
        for stage, skip in zip(self.stages, skips, strict=True):
            features = stage(features, skip)
        context = self.context(context)
        if context.shape[-1] != features.shape[-1]:
            context = F.interpolate(context, features.shape[-2:], mode="bilinear")
        return self.heads(features + context, consensus, who)
