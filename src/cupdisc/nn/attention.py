"""How expertness guides the decoder: the separable embedding and attention over flattened patches."""

import torch
from torch import Tensor, nn

from cupdisc.nn.architecture import Architecture


class ExpertnessEmbedding(nn.Module):
    """Pointwise to deepen, depthwise to shrink.

    There is no batch norm: it would mix the constant first input with the later ones.
    """

    def __init__(self, maps: int, channels: int, shrink: int) -> None:
        super().__init__()
        self.pointwise = nn.Conv2d(maps, channels, 1, bias=False)
        self.depthwise = nn.Conv2d(channels, channels, shrink, shrink, groups=channels)

    def forward(self, guidance: Tensor) -> Tensor:
        return self.depthwise(self.pointwise(guidance.contiguous(memory_format=torch.channels_last)))


def positions(side: int, width: int) -> Tensor:
    """Sine encodings of a `side` by `side` grid, as (side * side, width)."""
    angles = torch.arange(side)[:, None] * (1.5 * side ** -torch.linspace(0, 1, width // 4))
    line = torch.cat([angles.sin(), angles.cos()], 1)
    return torch.cat([line.repeat_interleave(side, 0), line.repeat(side, 1)], 1)


class PatchAttention(nn.Module):
    """Query: embedded expertness and position. Key: features and position. Value: features."""

    WIDTH = 32

    def __init__(self, channels: int, side: int, patch: int) -> None:
        super().__init__()
        self.patch, self.across = patch, side // patch
        self.query = nn.Linear(channels * patch**2, self.WIDTH)
        self.key = nn.Linear(channels * patch**2, self.WIDTH)
        self.gate = nn.Parameter(torch.zeros(channels, 1, 1))
        # Scaled so that each patch starts by attending to its neighbourhood.
        self.position = nn.Buffer(2 * positions(self.across, self.WIDTH), persistent=False)

    def forward(self, features: Tensor, embedded: Tensor) -> Tensor:
        value = self._patches(features)
        query = self.query(self._patches(embedded)) + self.position
        key = self.key(value) + self.position
        weights = (query @ key.transpose(1, 2) / self.WIDTH**0.5).softmax(-1)
        return features + embedded + self.gate * self._maps(weights @ value)

    def _patches(self, maps: Tensor) -> Tensor:
        tiles = maps.permute(0, 2, 3, 1).reshape(-1, self.across, self.patch, self.across, self.patch * maps.shape[1])
        return tiles.transpose(2, 3).flatten(3).flatten(1, 2)

    def _maps(self, patches: Tensor) -> Tensor:
        side = self.across * self.patch
        tiles = patches.reshape(patches.shape[0], self.across, self.across, self.patch, -1).transpose(2, 3)
        return tiles.reshape(patches.shape[0], side, side, -1).permute(0, 3, 1, 2)


class Concatenation(nn.Module):
    """What the paper's ablation puts in attention's place."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.mix = nn.Conv2d(2 * channels, channels, 1)

    def forward(self, features: Tensor, embedded: Tensor) -> Tensor:
        return features + self.mix(torch.cat([features, embedded], 1))


class Guide(nn.Module):
    """Lets `maps` of expertness on the output's grid guide features on a `side` by `side` one."""

    MOST_PATCHES_ACROSS = 16

    def __init__(self, shape: Architecture, maps: int, channels: int, side: int) -> None:
        super().__init__()
        self.embed = ExpertnessEmbedding(maps, channels, shape.grid // side)
        patch = next(size for size in (1, 2, 4, 8, 16) if side <= size * self.MOST_PATCHES_ACROSS)
        self.attend = PatchAttention(channels, side, patch) if shape.attention else Concatenation(channels)

    def forward(self, features: Tensor, guidance: Tensor) -> Tensor:
        return self.attend(features, self.embed(guidance))
