"""pOSAL (Wang and others, 2019): one label, a smoothness loss, and a patch discriminator on the outputs."""

from torch import Tensor

from cupdisc.nn.losses import outline_loss
from cupdisc.training.data.batch import Batch
from cupdisc.training.methods.adversary import Adversary
from cupdisc.training.methods.base import OneOutput


class POSAL(OneOutput):
    adapts = True

    def build(self) -> None:
        super().build()
        self.adversary = Adversary(self.structures)

    def loss(self, batch: Batch) -> Tensor:
        logits, graded = self.logits(batch.all_pictures), len(batch.pictures)
        loss = batch.mean(
            outline_loss(logits[:graded], batch.label) + _roughness(logits[:graded].sigmoid(), batch.label)
        )
        return loss if batch.unlabelled is None else loss + self.adversary(logits.sigmoid(), graded)


def _roughness(chances: Tensor, label: Tensor) -> Tensor:
    """Steps between neighbours that the label does not have."""
    down, across = ((chances.diff(dim=axis).abs() - label.diff(dim=axis).abs()).relu().mean((2, 3)) for axis in (2, 3))
    return down + across
