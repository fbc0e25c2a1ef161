"""MRNet (Ji and others, 2021): expertness at the bottleneck, and the spread of rebuilt raters as attention."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from cupdisc.nn.blocks import Head, conv3
from cupdisc.nn.diverging import Diverging
from cupdisc.nn.losses import outline_loss
from cupdisc.nn.self_fusion import vote
from cupdisc.training.data.batch import Batch
from cupdisc.training.methods.base import OneOutput, Reading


class MRNet(OneOutput):
    def build(self) -> None:
        super().build()
        shape = self.settings.shape
        self.per_rater = nn.Parameter(torch.zeros(self.raters, self.encoder.channels[-1]))
        self.rebuild = Diverging(shape, self.width, self.raters, self.structures)
        self.refine = conv3(self.width * self.structures, self.width, shape.separable)
        self.correction = Head(self.width, self.structures)

    def _outlines(self, encoded: list[Tensor], expertness: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The coarse, the raters' and the refined logits, for (B, M) expertness."""
        cue = expertness / expertness.sum(1, keepdim=True) @ self.per_rater
        features = self.features([*encoded[:-1], encoded[-1] + cue[..., None, None]])
        coarse = self.decoder.head(features)
        raters = self.rebuild(coarse, features, self.everyone(coarse))
        chances = raters.sigmoid()
        spread = ((chances - chances.mean(1, keepdim=True)).square().mean(1) + 1e-6).sqrt()
        attended = (features[:, None] * (1 + 4 * spread[:, :, None])).flatten(1, 2)
        return coarse, raters, coarse + self.correction(F.relu(self.refine(attended)))

    def loss(self, batch: Batch) -> Tensor:
        # Half the photos get equal expertness, as in prediction; the others, uneven weights at random.
        graders = batch.graded.amax(2)
        expertness = graders * (torch.rand_like(graders) + 0.01) ** (3 * (torch.rand_like(graders[:, :1]) < 0.5))
        label = vote(batch.drawn, (expertness[..., None] * batch.graded)[..., None, None])
        coarse, raters, refined = self._outlines(self.encoder(batch.pictures), expertness)
        return batch.mean(outline_loss(coarse, label) + outline_loss(refined, label)) + batch.rater_loss(raters)

    def read(self, encoded: list[Tensor], panel: Tensor) -> Reading:
        _, raters, refined = self._outlines(encoded, panel.amax(2))
        return Reading.once(refined, raters)
