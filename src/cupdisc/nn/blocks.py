"""Layers that the networks share."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

LOGIT_GAIN = 4.0  # Lets freshly made heads reach confident logits within a few hundred steps.


def enlarge(maps: Tensor, side: int) -> Tensor:
    """Bilinear resizing of (..., n, n) maps as two matrix products, which is quicker for many small maps."""
    small = int(maps.shape[-1])
    places = ((torch.arange(side) + 0.5) * small / side - 0.5).clamp(0, small - 1)
    spread = (1 - (places - torch.arange(small)[:, None]).abs()).clamp_min(0).to(maps)
    return spread.T @ (maps @ spread)


def doubled(features: Tensor) -> Tensor:
    return F.interpolate(features, scale_factor=2.0, mode="bilinear")


def conv3(inputs: int, outputs: int, separable: bool, stride: int = 1) -> nn.Module:
    if separable:
        return nn.Sequential(nn.Conv2d(inputs, inputs, 3, stride, 1, groups=inputs), nn.Conv2d(inputs, outputs, 1))
    return nn.Conv2d(inputs, outputs, 3, stride, 1)


def lateral(inputs: int, outputs: int) -> nn.Module:
    """Narrows an encoder's features for a decoder. It runs once a photo, so batch norm is safe here."""
    return nn.Sequential(nn.Conv2d(inputs, outputs, 1, bias=False), nn.BatchNorm2d(outputs))


class UpStage(nn.Module):
    """Doubles the resolution and adds a skip connection that already has `outputs` channels."""

    def __init__(self, inputs: int, outputs: int, separable: bool) -> None:
        super().__init__()
        self.narrow = nn.Conv2d(inputs, outputs, 1)
        self.mix = conv3(outputs, outputs, separable)

    def merge(self, coarse: Tensor, skip: Tensor) -> Tensor:
        return doubled(coarse) + skip

    def forward(self, coarse: Tensor, skip: Tensor) -> Tensor:
        merged = self.merge(self.narrow(coarse), skip)
        return F.relu(merged + self.mix(F.relu(merged)))


class Head(nn.Conv2d):
    """Features to logits."""

    def __init__(self, channels: int, maps: int) -> None:
        super().__init__(channels, maps, 1)

    def forward(self, features: Tensor) -> Tensor:
        return LOGIT_GAIN * super().forward(features).contiguous()
