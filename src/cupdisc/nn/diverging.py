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

    def forward(self, features: Tensor, consensus: Tensor) -> tuple[Tensor, Tensor]:
        """(B, M, S, h, w) logits, and how much sharper than the consensus they are."""
        heads = self.per_rater.transpose(0, 1).flatten(0, 2)
        shift, log_sharpness = F.conv2d(features, heads[:, 1:, None, None], heads[:, 0]).contiguous().chunk(2, 1)
        sharpness = log_sharpness.clamp(-3, 1).exp()
        shift, sharpness = (
            enlarge(maps, consensus.shape[-1]).unflatten(1, (len(self.per_rater), -1))
            for maps in (LOGIT_GAIN * shift * sharpness, sharpness)
        )
        return consensus[:, None] * sharpness + shift, sharpness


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

    def forward(self, consensus: Tensor, context: Tensor) -> tuple[Tensor, Tensor]:
        # The second view changes slowly, and so tells how far a cell is from the outline.
        views = torch.cat([consensus.sigmoid(), (consensus / 8).tanh()], 1)
        features, *skips = reversed(self.encoder(views.contiguous(memory_format=torch.channels_last)))
        for stage, skip in zip(self.stages, skips, strict=True):
            features = stage(features, skip)
        context = self.context(context)
        if context.shape[-1] != features.shape[-1]:
            context = F.interpolate(context, features.shape[-2:], mode="bilinear")
        return self.heads(features + context, consensus)
