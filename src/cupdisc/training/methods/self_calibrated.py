"""Self-calibration (Wu and others, MICCAI 2022)."""

import torch
from torch import Tensor

from cupdisc.nn.losses import dissimilarity, outline_loss
from cupdisc.nn.recurrence import Recurrent
from cupdisc.nn.self_fusion import lean, vote
from cupdisc.training.crops import Batch
from cupdisc.training.methods.base import Method, Reading

SSIM_WEIGHT = 0.5


class SelfCalibrated(Method):
    def build(self) -> None:
        self.recurrent = Recurrent(self.settings.shape, self.encoder.channels, self.raters, self.structures)

    def loss(self, batch: Batch) -> Tensor:
        steps = self.recurrent(self.encoder(batch.pictures))
        # The first recurrence learns an ordinary label; each later one, the vote weighted by the expertness before it.
        weights = [batch.graded.new_ones(1), *(step.weights for step in steps[:-1])]
        labels = torch.stack([batch.label, *(vote(batch.drawn, say, batch.graded).sigmoid() for say in weights[1:])])
        # Those who graded are a panel like any other, so gaps in the grading do not bias the consensus.
        logits = torch.stack(
            [step.consensus + lean(step.predicted, say, batch.graded) for step, say in zip(steps, weights, strict=True)]
        )
        converging = outline_loss(logits, labels)
        if self.settings.ssim:
            converging = converging + SSIM_WEIGHT * dissimilarity(logits.sigmoid(), labels)
        return batch.mean(converging.sum(0)) + sum(batch.rater_loss(step.raters) for step in steps)

    def read(self, encoded: list[Tensor], panel: Tensor) -> Reading:
        steps = self.recurrent(encoded)
        first, last = steps[0], steps[-1]
        return Reading(
            torch.stack([step.consensus for step in steps], 1) + lean(last.predicted, last.weights, panel)[:, None],
            torch.stack([step.raters for step in steps], 1),
            last.weights,
            first.consensus,
        )
