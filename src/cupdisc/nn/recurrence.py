"""ConM and DivM by turns, with shared weights and no gradient from one turn to the one before."""

from typing import NamedTuple

from torch import Tensor, nn

from cupdisc.nn.architecture import Architecture
from cupdisc.nn.converging import Converging
from cupdisc.nn.diverging import Diverging
from cupdisc.nn.self_fusion import disagreement, expertness, trust


class Recurrence(NamedTuple):
    consensus: Tensor  # (B, S, h, w) logits.
    raters: Tensor  # (B, M, S, h, w) logits.
    predicted: Tensor  # The same as probabilities, without gradient.
    weights: Tensor  # (B, M, S, h, w): each rater's say in the vote, without gradient.


class Recurrent(nn.Module):
    def __init__(self, shape: Architecture, channels: list[int], raters: int, structures: int) -> None:
        super().__init__()
        self.recurrences = shape.recurrences
        self.maps = (raters, structures, shape.grid, shape.grid)
        self.converging = Converging(shape, channels, raters, structures)
        self.diverging = Diverging(shape, shape.widths[self.converging.shared_stages], raters, structures)

    def forward(self, encoded: list[Tensor]) -> list[Recurrence]:
        embedding = self.converging.embed(encoded)
        guidance = encoded[0].new_zeros(encoded[0].shape[0], *self.maps)  # Says nothing, and the same every time.
        recurrences = []
        for _ in range(self.recurrences):
            consensus = self.converging(embedding, guidance)
            raters, sharpness = self.diverging(consensus, embedding.features)
            predicted, chances = raters.detach().sigmoid(), consensus.detach().sigmoid()
            differs = disagreement(predicted, chances)
            guidance = expertness(differs)
            recurrences.append(Recurrence(consensus, raters, predicted, trust(differs, sharpness.detach(), chances)))
        return recurrences
