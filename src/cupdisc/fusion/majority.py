"""A vote at each pixel."""

import numpy as np

from cupdisc.fusion.drawings import Drawings, Fused
from cupdisc.metrics import dice


def majority(drawings: Drawings) -> Fused:
    """The label is the share of raters inside. Its view of a rater is their Dice with the majority."""
    labels, views = [], []
    for drawn in map(drawings.structure, range(drawings.masks.shape[1])):
        labels.append(drawn.sum(0, dtype=np.uint16) / np.float32(max(len(drawn), 1)))
        inside = labels[-1] >= 0.5
        views.append({"dice": np.array([dice(outline, inside) for outline in drawn])})
    return Fused.of(drawings, labels, views)
