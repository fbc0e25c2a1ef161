"""What a method's loss is given."""

from typing import NamedTuple

import torch
from torch import Tensor

from cupdisc.nn.losses import mean_where, outline_loss


class Batch(NamedTuple):
    pictures: Tensor  # (B, 3, size, size), 0..255.
    drawn: Tensor  # (B, M, S, h, w), 0..1; meaningless where not graded.
    graded: Tensor  # (B, M, S), 0 or 1.
    label: Tensor  # (B, S, h, w), 0..1: the raters' outlines merged by an ordinary fusion.
    by_people: Tensor  # (B,): 0 where the outlines are pseudo-labels.
    adjudicated: Tensor  # (B,): 1 where `label` is an adjudicator's, which no vote may replace.
    unlabelled: Tensor | None = None  # Pictures from the camera to adapt to.

    @property
    def all_pictures(self) -> Tensor:
        return self.pictures if self.unlabelled is None else torch.cat([self.pictures, self.unlabelled])

    def of(self, photos: Tensor) -> Batch:
        return Batch(*(part[photos] for part in self[:-1]))

    def packed(self) -> tuple[Tensor, Batch]:
        """(B, K, M) who graded, and the batch of those K alone, so that a step's cost does not grow with the raters."""
        graders = self.graded.amax(2)
        order = graders.argsort(dim=1, descending=True, stable=True)[:, : int(graders.sum(1).max())]
        each = torch.arange(len(order), device=order.device)[:, None]
        who = torch.eye(graders.shape[1], device=order.device)[order]
        return who, self._replace(drawn=self.drawn[each, order], graded=self.graded[each, order])

    def mean(self, losses: Tensor) -> Tensor:
        """Of (B, S) losses, over the structures that somebody graded."""
        return mean_where(losses, self.graded.amax(1))

    def rater_loss(self, logits: Tensor, weights: Tensor | float = 1.0) -> Tensor:
        """Of (B, M, S, h, w) logits, where graded. A photo counts once, however many graded it."""
        exists = self.graded > 0
        shares = (weights * self.graded / self.graded.sum(1, keepdim=True))[exists]
        return mean_where(outline_loss(logits[exists], self.drawn[exists]), shares)
