"""Who said what (Guan and others, 2018): a head a rater, then learned weights to average them."""

import torch
from torch import Tensor, nn

from cupdisc.nn.blocks import LOGIT_GAIN
from cupdisc.nn.losses import outline_loss
from cupdisc.nn.self_fusion import vote
from cupdisc.training.data.batch import Batch
from cupdisc.training.methods.base import OneOutput, Reading


class WDNet(OneOutput):
    def build(self) -> None:
        super().build()
        # A rater's head is the shared one plus its own; its last entry is the log of its weight in the average.
        self.per_rater = nn.Parameter(torch.zeros(self.raters, self.structures, self.width + 2))

    def read(self, encoded: list[Tensor], panel: Tensor) -> Reading:
        features = self.features(encoded)
        slopes, offsets, log_weights = (LOGIT_GAIN * self.per_rater).split([self.width, 1, 1], 2)
        raters = (
            self.decoder.head(features)[:, None]
            + torch.einsum("bchw,msc->bmshw", features, slopes)
            + offsets[..., None]
        )
        weights = log_weights.softmax(0)[..., None]
        return Reading.once(vote(raters.detach(), weights * panel[..., None, None]), raters, weights)

    def loss(self, batch: Batch) -> Tensor:
        reading = self.read(self.encoder(batch.pictures), batch.graded)
        return batch.rater_loss(reading.raters[:, 0]) + batch.mean(outline_loss(reading.consensus[:, 0], batch.label))
