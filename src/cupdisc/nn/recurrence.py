"""ConM and DivM by turns, with shared weights and no gradient from one turn to the one before."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from cupdisc.nn.architecture import Architecture
from cupdisc.nn.converging import Converging
from cupdisc.nn.decoder import Embedding
from cupdisc.nn.diverging import Diverging
from cupdisc.nn.expertness import Plausibility, Steadiness, as_maps
from cupdisc.nn.presence import CERTAIN, RELUCTANCE, Always, Presence, is_drawn
from cupdisc.nn.self_fusion import informed_vote, vote


class Panel(NamedTuple):
    who: Tensor  # (B, K, M): each of K raters as a mixture of the M known ones. A stranger is their mean.
    members: Tensor  # (B, K, S): 1 for those whose consensus is wanted.


class Evidence(NamedTuple):
    drawn: Tensor  # (B, K, S, h, w), 0..1: real outlines.
    shown: Tensor  # (B, K, S): 1 where there is one.


class Outlines(NamedTuple):
    shapes: Tensor  # (..., S, h, w) logits, if each structure is drawn at all.
    presence: Tensor  # (..., S, 1, 1) logits that it is.

    @property
    def logits(self) -> Tensor:
        """A structure that is drawn keeps its whole shape: a low ceiling would pull its edge in between the cells."""
        return torch.minimum(self.shapes, self.presence + CERTAIN * (self.presence > 0))


class First(NamedTuple):
    """The first recurrence, as far as it is the same for any panel and any evidence."""

    embedding: Embedding
    features: Tensor
    common: Tensor  # (B, S, h, w) logits.
    raters: Outlines

    def of(self, photos: Tensor) -> First:
        raters = Outlines(*(part[photos] for part in self.raters))
        return First(self.embedding.of(photos), self.features[photos], self.common[photos], raters)


class Recurrence(NamedTuple):
    consensus: Outlines
    raters: Outlines
    plausibility: Tensor  # Logits of the real outlines that went in, by region.
    expertness: Tensor  # (B, K, S, h, w), 0..1; 0 for a rater who was not shown.


class Recurrent(nn.Module):
    def __init__(self, shape: Architecture, channels: list[int], raters: int, structures: int) -> None:
        super().__init__()
        self.recurrences, self.judges_presence = shape.recurrences, shape.presence
        self.converging = Converging(shape, channels, raters, structures)
        context = shape.widths[self.converging.shared_stages]
        self.diverging = Diverging(shape, context, raters, structures)
        self.presence = Presence(context, raters, structures) if shape.presence else Always()
        self.steadiness, self.plausibility = Steadiness(raters, structures), Plausibility()

    def steadiness_of(self, who: Tensor) -> Tensor:
        """(B, K, S, 1, 1)."""
        return (who @ self.steadiness())[..., None, None]

    def has_shape(self, outlines: Tensor) -> Tensor:
        """(..., 1, 1): 0 for an outline that tells only of presence."""
        return is_drawn(outlines).clamp_min(float(not self.judges_presence))

    def as_drawn(self, raters: Outlines) -> Tensor:
        """(B, K, S, h, w) logits of what each rater would draw."""
        return Outlines(raters.shapes, self.presence.allotted(raters.presence)).logits

    def _weights(self, panel: Panel) -> Tensor:
        return self.steadiness_of(panel.who) * panel.members[..., None, None]

    def _raters(self, embedding: Embedding, common: Tensor, who: Tensor, miss: Tensor) -> Outlines:
        features = embedding.features
        return Outlines(self.diverging(common, features, who), self.presence(features, common.detach(), who, miss))

    def first(self, embedding: Embedding, who: Tensor) -> First:
        common, features = self.converging(embedding)
        return First(
            embedding, features, common, self._raters(embedding, common, who, torch.zeros_like(common[..., 0, 0]))
        )

    def first_consensus(self, first: First, panel: Panel) -> Outlines:
        weights = self._weights(panel)
        shapes = self.converging.first_consensus(first.common, first.features, panel.who, weights)
        return Outlines(shapes, vote(first.raters.presence, weights) - RELUCTANCE)

    def predicted_consensus(self, first: First, panel: Panel) -> Outlines:
        """The second recurrence when no real outline is shown. The later ones would only repeat it."""
        weights = self._weights(panel)
        shapes = self.converging.consensus(first.raters.shapes.detach(), first.features, panel.who, weights)
        return Outlines(shapes, vote(first.raters.presence, weights) - RELUCTANCE)

    def later(self, first: First, panel: Panel, evidence: Evidence, offset: Tensor) -> list[Recurrence]:
        """The recurrences after the first. `offset` moves the first outline by (B, S, h, w) logits."""
        drawn, shown, weights = evidence.drawn, evidence.shown[..., None, None], self._weights(panel)
        shapes, present = first.raters.shapes.detach() + offset[:, None], self.has_shape(drawn)
        expected, steadiness = shapes.sigmoid(), self.steadiness_of(panel.who)
        surprise = shown * (present - first.raters.presence.detach().sigmoid())
        miss = (surprise.sum(1) / (shown.sum(1) + 1))[..., 0, 0]
        expertness, steps = shown, []
        for _ in range(self.recurrences - 1):
            latest = shapes.sigmoid()
            plausibility = self.plausibility(drawn, expected, latest, present * expertness.mean((3, 4), keepdim=True))
            trusted = shown * as_maps(plausibility.detach(), drawn.shape[-1])
            expertness = trusted * steadiness
            guidance = self.converging.guidance(drawn, expected, present * expertness)
            common, _ = self.converging(first.embedding, guidance)
            raters = self._raters(first.embedding, common + offset, panel.who, miss)
            consensus = informed_vote(drawn, trusted, raters.shapes, weights)
            presence = vote(torch.where(shown > 0, CERTAIN * (2 * present - 1), raters.presence), weights)
            steps.append(Recurrence(Outlines(consensus, presence - RELUCTANCE), raters, plausibility, expertness))
            shapes = raters.shapes.detach()
        return steps
