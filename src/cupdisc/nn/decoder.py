"""The decoder that every method shares."""

from itertools import pairwise
from typing import NamedTuple

from torch import Tensor, nn

from cupdisc.nn.architecture import Architecture
from cupdisc.nn.blocks import Head, UpStage, lateral


class Embedding(NamedTuple):
    """The decoder's state before its guided stages, and the skips still to come."""

    features: Tensor
    skips: list[Tensor]

    def of(self, photos: Tensor) -> Embedding:
        return Embedding(self.features[photos], [skip[photos] for skip in self.skips])


class Decoder(nn.Module):
    def __init__(self, shape: Architecture, channels: list[int], structures: int) -> None:
        super().__init__()
        widths = shape.widths
        self.shared_stages = len(widths) - 1 - shape.guided_stages
        self.laterals = nn.ModuleList(map(lateral, reversed(channels), widths, strict=False))
        self.stages = nn.ModuleList(UpStage(coarse, fine, shape.separable) for coarse, fine in pairwise(widths))
        self.head = Head(widths[-1], structures)

    def embed(self, encoded: list[Tensor]) -> Embedding:
        features, *skips = (narrow(maps) for narrow, maps in zip(self.laterals, reversed(encoded), strict=False))
        for stage, skip in zip(self.stages, skips[: self.shared_stages], strict=False):
            features = stage(features, skip)
        return Embedding(features, skips[self.shared_stages :])
