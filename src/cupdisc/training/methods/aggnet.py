"""AggNet (Albarqouni and others, 2016): EM inside training, with the network as the prior for a STAPLE-like label."""

import torch
from torch import Tensor, nn

from cupdisc.nn.losses import outline_loss
from cupdisc.training.data.batch import Batch
from cupdisc.training.methods.base import OneOutput

MEMORY = 0.98
SUREST_PRIOR = 3.0  # In logits. Without a bound, the network would come to overrule all the raters.


class AggNet(OneOutput):
    def build(self) -> None:
        super().build()
        # Running counts of (agreeing, all) pixels, inside and outside the truth. They start at nine in ten.
        self.per_rater = nn.Buffer(torch.tensor([9.0, 10.0]).repeat(self.raters, self.structures, 2, 1))

    def loss(self, batch: Batch) -> Tensor:
        logits = self.logits(batch.pictures)
        return batch.mean(outline_loss(logits, self._aggregate(logits.detach(), batch)))

    def _aggregate(self, prior: Tensor, batch: Batch) -> Tensor:
        rates = (self.per_rater[..., 0] / self.per_rater[..., 1]).clamp(0.01, 0.999)
        sensitivity, specificity = rates[..., None, None].unbind(2)
        drawn, graded = batch.drawn, batch.graded[..., None, None]
        evidence = (
            drawn * (sensitivity / (1 - specificity)).log() + (1 - drawn) * ((1 - sensitivity) / specificity).log()
        )
        truth = (prior.clamp(-SUREST_PRIOR, SUREST_PRIOR) + (graded * evidence).sum(1)).sigmoid()
        # As in STAPLE, specificity is estimated near the outlines, where there is something to get wrong.
        near = graded * torch.max_pool2d((graded * drawn).amax(1), 5, 1, 2)[:, None]
        sides = torch.stack([near * truth[:, None], near * (1 - truth[:, None])], -1)
        agrees = torch.stack([drawn, 1 - drawn], -1) * sides
        self.per_rater.lerp_(torch.stack([agrees.sum((0, 3, 4)), sides.sum((0, 3, 4))], -1) + 1e-3, 1 - MEMORY)
        return truth
