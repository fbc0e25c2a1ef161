"""The crowd layer (Rodrigues and Pereira, 2018): a linear layer a rater on top of one output."""

import torch
from torch import Tensor, nn

from cupdisc.nn.blocks import LOGIT_GAIN
from cupdisc.training.data.batch import Batch
from cupdisc.training.methods.base import OneOutput


class CrowdLayer(OneOutput):
    def build(self) -> None:
        super().build()
        self.per_rater = nn.Parameter(torch.zeros(self.raters, self.structures, self.structures + 1))

    def rater_logits(self, consensus: Tensor) -> Tensor:
        """Each layer starts as the identity."""
        mixing, offsets = self.per_rater.split(self.structures, 2)
        return consensus[:, None] + torch.einsum("bthw,mst->bmshw", consensus, mixing) + LOGIT_GAIN * offsets[..., None]

    def loss(self, batch: Batch) -> Tensor:
        return batch.rater_loss(self.rater_logits(self.logits(batch.pictures)))
