"""The baseline: one output, trained on the raters' vote."""

from torch import Tensor

from cupdisc.nn.losses import outline_loss
from cupdisc.training.data.batch import Batch
from cupdisc.training.methods.base import OneOutput


class Vote(OneOutput):
    def loss(self, batch: Batch) -> Tensor:
        return batch.mean(outline_loss(self.logits(batch.pictures), batch.label))
