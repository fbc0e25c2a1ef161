"""How far to trust an outline: how steadily its rater draws, times how plausible this one is."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from cupdisc.nn.blocks import LOGIT_GAIN, enlarge

REGIONS = 4  # Across the map.
MEMORY = 0.99
CARELESS_NOISE = 1.25  # Times that of the others who graded the same photos.


class Steadiness(nn.Module):
    """Each rater's noise about their own predicted outline, against the others' on the same photos.

    A habit costs nothing, as the prediction shares it. Nobody gains by being smoother than people are.
    """

    per_rater: Tensor

    def __init__(self, raters: int, structures: int) -> None:
        super().__init__()
        self.per_rater = nn.Buffer(torch.ones(raters, structures, 2))  # Running sums: their noise, and the others'.

    def forward(self) -> Tensor:
        """(M, S): 1 for a careful rater, and near 0 for a careless one."""
        own, others = self.per_rater.unbind(2)
        return 0.01 + 0.99 * (24 * (CARELESS_NOISE - own / others)).sigmoid()

    @torch.no_grad()
    def observe(self, drawn: Tensor, predicted: Tensor, graded: Tensor, who: Tensor) -> None:
        # Whether a structure is there at all is an opinion, so only outlines that exist are judged.
        graded = graded * (drawn.amax((3, 4)) > 0.5) * (predicted.amax((3, 4)) > 0)
        # The area between two outlines over the root of their own is a distance, which favours no size.
        noise = (drawn - (predicted > 0).float()).abs().sum((3, 4))
        noise = noise / ((drawn + (predicted > 0)).sum((3, 4)) + 1).sqrt()
        count = graded.sum(1, keepdim=True)
        absent = (graded[:, None] == 0) | torch.eye(graded.shape[1], dtype=torch.bool, device=graded.device)[..., None]
        others = -(-noise)[:, None].masked_fill(absent, torch.nan).nanmedian(2).values.nan_to_num()
        seen = torch.stack([noise, others], 3) * (graded * (count > 2))[..., None]  # Of two, neither is the odd one.
        sums = torch.einsum("bkm,bksn->msn", who, seen)
        self.per_rater.copy_(torch.where(sums.sum(2, keepdim=True) > 0, MEMORY * self.per_rater + sums, self.per_rater))


class Plausibility(nn.Module):
    """Judges a real outline by how it sits with what was expected of its rater, and with the other real ones."""

    def __init__(self) -> None:
        super().__init__()
        self.layers = nn.Sequential(nn.Linear(12, 16), nn.ReLU(), nn.Linear(16, 1))

    def forward(self, drawn: Tensor, expected: Tensor, latest: Tensor, weights: Tensor) -> Tensor:
        """(B, K, S, REGIONS, REGIONS) logits, from (B, K, S, h, w) probabilities and (B, K, S, 1, 1) weights so far.

        `expected` comes from the picture and the rater's habit alone; `latest` has seen the real outlines too.
        """
        rest = weights.sum(1, keepdim=True) - weights
        others = ((weights * drawn).sum(1, keepdim=True) - weights * drawn + 0.01 * expected) / (rest + 0.01)
        miss = drawn - expected
        maps = (drawn + expected, expected * (1 - expected), miss.relu(), (-miss).relu())
        sums = torch.stack([_regional(one) for one in (*maps, (drawn - latest).abs(), (drawn - others).abs())], 5)
        whole = sums.sum((3, 4), keepdim=True)
        size = whole[..., :1] + 1
        nearby = (sums + whole / REGIONS**2)[..., 1:] / (sums + size / REGIONS**2)[..., :1]
        overall = torch.cat([whole[..., 1:] / size, size.log() / 32, rest[..., None].tanh() / 4], 5)
        features = torch.cat([nearby, overall + 0 * nearby[..., :1]], 5)
        return 3 + LOGIT_GAIN * self.layers(8 * features)[..., 0]


def _regional(maps: Tensor) -> Tensor:
    """Sums over regions. ONNX Runtime pools many small maps far more slowly than it multiplies them."""
    side = int(maps.shape[-1])
    regions = (torch.arange(side)[:, None] * REGIONS // side == torch.arange(REGIONS)).to(maps)
    return regions.T @ (maps @ regions)


def plausibility_loss(logits: Tensor, sound: Tensor) -> Tensor:
    """(B, K, S), against 1 for an outline as it was drawn and 0 for one that was made to slip."""
    return F.binary_cross_entropy_with_logits(logits, sound[..., None, None].expand_as(logits), reduction="none").mean(
        (3, 4)
    )


def as_maps(logits: Tensor, side: int) -> Tensor:
    return enlarge(logits.sigmoid(), side)
