"""The fusion that a trained model gives: its panel's consensus, in the light of the real outlines."""

from dataclasses import dataclass

import numpy as np

from cupdisc.datasets.grading import Grading
from cupdisc.fusion import Drawings, Fused
from cupdisc.images.photo import Photo
from cupdisc.inference.model import Model


@dataclass(frozen=True)
class SelfFusion:
    """Its view of a rater is their share of the expertness on this picture."""

    model: Model

    def __call__(self, drawings: Drawings) -> Fused:
        if drawings.picture is None or len(drawings.raters) != len(drawings.masks):
            raise ValueError("Self-fusion needs the picture and the raters' names: give them to Drawings.")
        whole = (slice(0, drawings.masks.shape[2]), slice(0, drawings.masks.shape[3]))
        drawn = {
            rater: Grading(masks, whole, tuple(graded.tolist()))
            for rater, masks, graded in zip(drawings.raters, drawings.masks, drawings.graded, strict=True)
        }
        result = self.model.predict(Photo.of(drawings.picture), drawn=drawn)
        expertness = np.array([list(own.values()) for own in result.expertness.values()]) + 1e-9
        views = [
            {"weight": own[graded] / own[graded].sum()}
            for own, graded in zip(expertness.T, drawings.graded.T, strict=True)
        ]
        labels = result.consensus.probabilities * np.logical_or.reduce(drawings.graded)[:, None, None]
        return Fused.of(drawings, list(labels), views)
