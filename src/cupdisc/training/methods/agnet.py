"""AG-Net (Zhang and others, 2019): one label, and an attention guided filter in place of plain skip connections."""

from itertools import pairwise

from torch import Tensor, nn
from torch.nn import functional as F

from cupdisc.nn.blocks import UpStage, doubled
from cupdisc.training.methods.vote import Vote

REGULARISER = 0.1


def _box(maps: Tensor) -> Tensor:
    return F.avg_pool2d(maps, 3, 1, 1, count_include_pad=False)


class GuidedStage(UpStage):
    """Fits the coarse features as a locally linear function of the skip, and applies that at the skip's resolution."""

    def __init__(self, inputs: int, outputs: int, separable: bool) -> None:
        super().__init__(inputs, outputs, separable)
        self.attention = nn.Conv2d(outputs, 1, 1)

    def merge(self, coarse: Tensor, skip: Tensor) -> Tensor:
        guide = F.avg_pool2d(skip, 2)
        weight = self.attention(F.relu(guide + coarse)).sigmoid() ** 2 + 1e-3
        total = _box(weight)
        mean_guide, mean_coarse, square, product = (
            _box(weight * maps) / total for maps in (guide, coarse, guide**2, guide * coarse)
        )
        slope = (product - mean_guide * mean_coarse) / ((square - mean_guide**2).abs() + REGULARISER)
        return doubled(mean_coarse - slope * mean_guide) + (1 + doubled(slope)) * skip


class AGNet(Vote):
    def build(self) -> None:
        super().build()
        shape = self.settings.shape
        self.decoder.stages = nn.ModuleList(
            GuidedStage(coarse, fine, shape.separable) for coarse, fine in pairwise(shape.widths)
        )
