"""Annotator confusion (Tanno and others, 2019): confusion matrices for each rater, with a penalty on their trace.

As a rater's mistakes depend on the place, the matrices are drawn from the decoder's features at each pixel.
"""

import torch
from torch import Tensor, nn

from cupdisc.nn.blocks import LOGIT_GAIN
from cupdisc.training.data.batch import Batch
from cupdisc.training.methods.base import OneOutput, Reading

TRACE_WEIGHT = 0.01
NEARLY_IDENTITY = 4.0  # The logit that the diagonals start from.


class ConfusionMatrices(OneOutput):
    def build(self) -> None:
        super().build()
        self.per_rater = nn.Parameter(torch.zeros(self.raters, 2, self.structures, self.width + 1))

    def _outlines(self, encoded: list[Tensor]) -> tuple[Tensor, Tensor, Tensor]:
        """The truth's logits, the raters', and the (B, M, 2, S, h, w) sensitivities and specificities."""
        features = self.features(encoded)
        logits, (slopes, offsets) = self.decoder.head(features), (LOGIT_GAIN * self.per_rater).split(self.width, 3)
        diagonals = (
            NEARLY_IDENTITY + torch.einsum("bchw,mksc->bmkshw", features, slopes) + offsets[..., None]
        ).sigmoid()
        (sensitivity, specificity), truth = diagonals.unbind(2), logits.sigmoid()[:, None]
        return logits, (truth * sensitivity + (1 - truth) * (1 - specificity)).logit(1e-6), diagonals

    def loss(self, batch: Batch) -> Tensor:
        _, raters, diagonals = self._outlines(self.encoder(batch.pictures))
        return batch.rater_loss(raters) + TRACE_WEIGHT * diagonals.sum(2).mean()

    def read(self, encoded: list[Tensor], panel: Tensor) -> Reading:
        return Reading.once(*self._outlines(encoded)[:2])
