"""Annotator confusion (Tanno and others, 2019): a confusion matrix a rater, with a penalty on its trace."""

import torch
from torch import Tensor, nn

from cupdisc.nn.blocks import LOGIT_GAIN
from cupdisc.training.data.batch import Batch
from cupdisc.training.methods.base import OneOutput

TRACE_WEIGHT = 0.01
NEARLY_IDENTITY = 4.0  # The logit that the diagonals start from.


class ConfusionMatrices(OneOutput):
    def build(self) -> None:
        super().build()
        self.per_rater = nn.Parameter(torch.zeros(self.raters, 2, self.structures))

    def _diagonals(self) -> tuple[Tensor, ...]:
        """Sensitivity and specificity, each (M, S, 1, 1)."""
        return (NEARLY_IDENTITY + LOGIT_GAIN * self.per_rater).sigmoid()[..., None, None].unbind(1)

    def rater_logits(self, consensus: Tensor) -> Tensor:
        (sensitivity, specificity), truth = self._diagonals(), consensus.sigmoid()[:, None]
        return (truth * sensitivity + (1 - truth) * (1 - specificity)).logit(1e-6)

    def loss(self, batch: Batch) -> Tensor:
        sensitivity, specificity = self._diagonals()
        trace = (sensitivity + specificity).mean()
        return batch.rater_loss(self.rater_logits(self.logits(batch.pictures))) + TRACE_WEIGHT * trace
