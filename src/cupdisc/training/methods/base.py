"""What a training method provides."""

from dataclasses import replace
from typing import NamedTuple

import torch
from torch import Tensor, nn

from cupdisc.nn.decoder import Decoder
from cupdisc.nn.encoder import Encoder
from cupdisc.nn.recurrence import Evidence, Panel
from cupdisc.training.data.batch import Batch
from cupdisc.training.settings import Settings


class Reading(NamedTuple):
    """A method without recurrences gives T = 1."""

    consensus: Tensor  # (B, T, S, h, w) logits: the panel's outline after each recurrence.
    raters: Tensor  # (B, T, M, S, h, w) logits: each rater's outline. T may be 1 where it never changes.
    weights: Tensor  # (B, M, S, h, w), positive: each rater's weight in the vote.
    first: Tensor  # (B, S, h, w) logits: a first outline, for any panel. Framing computes no more than this.

    @classmethod
    def once(cls, consensus: Tensor, raters: Tensor, weights: Tensor | None = None) -> Reading:
        """From (B, S, h, w) and (B, M, S, h, w) logits, and weights that broadcast to the latter."""
        each = torch.ones_like(raters) * (1 if weights is None else weights)
        return cls(consensus[:, None], raters[:, None], each, raters.mean(1))


class Method(nn.Module):
    """A network on the shared encoder, with its loss.

    Name a parameter `per_rater` if its first axis is the raters, so that tuning can carry it over to new ones.
    """

    adapts = False  # Whether `loss` uses `Batch.unlabelled`.

    def __init__(self, settings: Settings, encoder: Encoder, raters: int, structures: int) -> None:
        super().__init__()
        self.settings, self.encoder, self.raters, self.structures = settings, encoder, raters, structures
        self.build()

    def build(self) -> None:
        """Make the layers."""

    @property
    def takes_evidence(self) -> bool:
        """Whether it has a `read_with`."""
        return False

    def everyone(self, like: Tensor) -> Tensor:
        """(B, M, M): each rater as themselves, for DivM."""
        return torch.eye(self.raters, device=like.device).expand(like.shape[0], -1, -1)

    def loss(self, batch: Batch) -> Tensor:
        raise NotImplementedError

    def read(self, encoded: list[Tensor], panel: Tensor) -> Reading:
        """`encoded` is the encoder's output, and `panel` is (B, M, S) with 1 for the raters who are asked."""
        raise NotImplementedError

    def read_with(self, encoded: list[Tensor], panel: Panel, evidence: Evidence, offset: Tensor) -> Reading:
        """In the light of real outlines, whose expertness are the `weights`. `offset` is added to the first outline."""
        raise NotImplementedError


class OneOutput(Method):
    """ConM's decoder without any guidance. Unless a subclass says otherwise, every rater draws its one outline."""

    def build(self) -> None:
        shape = replace(self.settings.shape, guided_stages=0)
        self.decoder = Decoder(shape, self.encoder.channels, self.structures)
        self.width = shape.widths[-1]

    def features(self, encoded: list[Tensor]) -> Tensor:
        """(B, width, h, w)."""
        return self.decoder.embed(encoded).features

    def logits(self, pictures: Tensor) -> Tensor:
        """(B, S, h, w)."""
        return self.decoder.head(self.features(self.encoder(pictures)))

    def rater_logits(self, consensus: Tensor) -> Tensor:
        return consensus[:, None].expand(-1, self.raters, -1, -1, -1)

    def read(self, encoded: list[Tensor], panel: Tensor) -> Reading:
        consensus = self.decoder.head(self.features(encoded))
        return Reading.once(consensus, self.rater_logits(consensus))
