"""Label sampling (Jensen and others, 2019): one output, and a rater drawn at random at each step."""

import torch
from torch import Tensor

from cupdisc.nn.losses import mean_where, outline_loss
from cupdisc.training.data.batch import Batch
from cupdisc.training.methods.base import OneOutput


class UECNN(OneOutput):
    def loss(self, batch: Batch) -> Tensor:
        chosen = torch.arange(len(batch.graded)), torch.multinomial(batch.graded.amax(2), 1)[:, 0].cpu()
        return mean_where(outline_loss(self.logits(batch.pictures), batch.drawn[chosen]), batch.graded[chosen])
