"""BEAL (Wang and others, 2019): one label, a boundary branch, and discriminators on boundary and entropy maps."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from cupdisc.nn.blocks import Head
from cupdisc.nn.losses import outline_loss
from cupdisc.training.data.batch import Batch
from cupdisc.training.methods.adversary import Adversary
from cupdisc.training.methods.base import OneOutput


class BEAL(OneOutput):
    adapts = True

    def build(self) -> None:
        super().build()
        self.boundary = nn.Sequential(
            nn.Conv2d(self.width, self.width, 1), nn.ReLU(), Head(self.width, self.structures), nn.Sigmoid()
        )
        self.join = nn.Conv2d(self.structures, self.width, 3, 1, 1)
        self.boundary_adversary, self.entropy_adversary = Adversary(self.structures), Adversary(self.structures)

    def _branches(self, encoded: list[Tensor]) -> tuple[Tensor, Tensor]:
        """The mask's features, which see the boundary, and the boundary."""
        features = super().features(encoded)
        boundary = self.boundary(features)
        return features + self.join(boundary), boundary

    def features(self, encoded: list[Tensor]) -> Tensor:
        return self._branches(encoded)[0]

    def loss(self, batch: Batch) -> Tensor:
        features, boundary = self._branches(self.encoder(batch.all_pictures))
        logits, graded = self.decoder.head(features), len(batch.pictures)
        edge = 4 * batch.label * (1 - batch.label)
        loss = batch.mean(outline_loss(logits[:graded], batch.label) + (boundary[:graded] - edge).square().mean((2, 3)))
        if batch.unlabelled is None:
            return loss
        entropy = -torch.sigmoid(logits) * F.logsigmoid(logits)
        return loss + self.boundary_adversary(boundary, graded) + self.entropy_adversary(entropy, graded)
