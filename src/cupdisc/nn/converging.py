"""ConM: decodes a photo's embedding into a consensus, guided by the raters' expertness."""

from dataclasses import dataclass
from itertools import pairwise

from torch import Tensor, nn

from cupdisc.nn.architecture import Architecture
from cupdisc.nn.attention import Guide
from cupdisc.nn.blocks import Head, UpStage, lateral


@dataclass(frozen=True)
class Embedding:
    """What the recurrences share: the decoder's state before its first attention, and the skips still to come."""

    features: Tensor
    skips: list[Tensor]


class Converging(nn.Module):
    def __init__(self, shape: Architecture, channels: list[int], raters: int, structures: int) -> None:
        super().__init__()
        widths = shape.widths
        self.shared_stages = len(widths) - 1 - shape.guided_stages
        self.laterals = nn.ModuleList(map(lateral, reversed(channels), widths))
        self.stages = nn.ModuleList(UpStage(coarse, fine, shape.separable) for coarse, fine in pairwise(widths))
        self.guides = nn.ModuleList(
            Guide(shape, raters, structures, widths[stage], shape.size // 32 * 2**stage)
            for stage in range(self.shared_stages, len(widths) - 1)
        )
        self.head = Head(widths[-1], structures)

    def embed(self, encoded: list[Tensor]) -> Embedding:
        features, *skips = (narrow(maps) for narrow, maps in zip(self.laterals, reversed(encoded), strict=False))
        for stage, skip in zip(self.stages, skips[: self.shared_stages], strict=False):
            features = stage(features, skip)
        return Embedding(features, skips[self.shared_stages :])

    def forward(self, embedding: Embedding, expertness: Tensor) -> Tensor:
        """(B, S, h, w) logits, given (B, M, S, h, w) expertness."""
        features = embedding.features
        for index, (guide, skip) in enumerate(zip(self.guides, embedding.skips, strict=True)):
            features = self.stages[self.shared_stages + index](guide(features, expertness), skip)
        return self.head(features)
