"""ConM and DivM by turns, with shared weights and no gradient from one turn to the one before."""

from typing import NamedTuple

from torch import Tensor, nn

from cupdisc.nn.architecture import Architecture
from cupdisc.nn.converging import Converging
from cupdisc.nn.decoder import Embedding
from cupdisc.nn.diverging import Diverging
from cupdisc.nn.expertness import Plausibility, Steadiness, as_maps


class Panel(NamedTuple):
    who: Tensor  # (B, K, M): each of K raters as a mixture of the M known ones. A stranger is their mean.
    members: Tensor  # (B, K, S): 1 for those whose consensus is wanted.


class Evidence(NamedTuple):
    drawn: Tensor  # (B, K, S, h, w), 0..1: real outlines.
    shown: Tensor  # (B, K, S): 1 where there is one.


class First(NamedTuple):
    """The first recurrence, as far as it is the same for any panel and any evidence."""

    embedding: Embedding
    features: Tensor
    common: Tensor  # (B, S, h, w) logits.
    raters: Tensor  # (B, K, S, h, w) logits.


class Recurrence(NamedTuple):
    consensus: Tensor  # (B, S, h, w) logits.
    raters: Tensor  # (B, K, S, h, w) logits.
    plausibility: Tensor  # Logits of the real outlines that went in, by region.
    expertness: Tensor  # (B, K, S, h, w), 0..1; 0 for a rater who was not shown.


class Recurrent(nn.Module):
    def __init__(self, shape: Architecture, channels: list[int], raters: int, structures: int) -> None:
        super().__init__()
        self.recurrences = shape.recurrences
        self.converging = Converging(shape, channels, raters, structures)
        self.diverging = Diverging(shape, shape.widths[self.converging.shared_stages], raters, structures)
        self.steadiness, self.plausibility = Steadiness(raters, structures), Plausibility()

    def steadiness_of(self, who: Tensor) -> Tensor:
        """(B, K, S, 1, 1)."""
        return (who @ self.steadiness())[..., None, None]

    def weights(self, panel: Panel) -> Tensor:
        return self.steadiness_of(panel.who) * panel.members[..., None, None]

    def first(self, embedding: Embedding, who: Tensor) -> First:
        common, features = self.converging(embedding)
        return First(embedding, features, common, self.diverging(common, embedding.features, who))

    def first_consensus(self, first: First, panel: Panel) -> Tensor:
        return self.converging.first_consensus(first.common, first.features, panel.who, self.weights(panel))

    def predicted_consensus(self, first: First, panel: Panel) -> Tensor:
        """The second recurrence when no real outline is shown. The later ones would only repeat it."""
        return self.converging.consensus(first.raters.detach(), None, first.features, panel.who, self.weights(panel))

    def later(self, first: First, panel: Panel, evidence: Evidence, offset: Tensor) -> list[Recurrence]:
        """The recurrences after the first. `offset` moves the first outline by (B, S, h, w) logits."""
        raters = first.raters.detach() + offset[:, None]
        expected, drawn = raters.sigmoid(), evidence.drawn
        shown = evidence.shown[..., None, None]
        expertness, steps = shown, []
        for _ in range(self.recurrences - 1):
            latest = raters.detach().sigmoid()
            plausibility = self.plausibility(drawn, expected, latest, expertness.mean((3, 4), keepdim=True))
            trusted = shown * as_maps(plausibility.detach(), drawn.shape[-1])
            expertness = trusted * self.steadiness_of(panel.who)
            common, features = self.converging(first.embedding, self.converging.guidance(drawn, expected, expertness))
            consensus = self.converging.consensus(
                raters.detach(), trusted * (drawn - latest), features, panel.who, self.weights(panel)
            )
            raters = self.diverging(common + offset, first.embedding.features, panel.who)
            steps.append(Recurrence(consensus, raters, plausibility, expertness))
        return steps
