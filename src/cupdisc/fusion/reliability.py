"""The two steps of expectation maximisation over raters' sensitivity and specificity, and where they are taken."""

from collections.abc import Callable

import numpy as np

from cupdisc.fusion.drawings import Drawings, Fused
from cupdisc.geometry import Floats, Mask, Window, reframe, sigmoid, window_of

MARGIN = 0.1  # Of the outlines' extent, on each side.
SURE = 1e-7

# The label over the region, and each rater's sensitivity and specificity.
type Estimate = tuple[Floats, Floats, Floats]


def logit(chance: Floats) -> Floats:
    chance = np.clip(chance, SURE, 1 - SURE)
    return np.log(chance / (1 - chance))


def expect(votes: Floats, prior: Floats, sensitivity: Floats, specificity: Floats) -> Floats:
    """The chance that each of n pixels is inside, from (m, n) votes of 0 or 1 and the prior's logit."""
    sensitivity, specificity = np.clip([sensitivity, specificity], SURE, 1 - SURE)
    if_inside, if_outside = np.log(sensitivity / (1 - specificity)), np.log((1 - sensitivity) / specificity)
    return sigmoid(prior + (if_inside - if_outside) @ votes + if_outside.sum())


def maximise(votes: Floats, truth: Floats, counts: Floats, hits: float = 0, misses: float = 0) -> tuple[Floats, Floats]:
    """Sensitivities and specificities, with a Beta prior's imagined `hits` and `misses`."""
    inside, outside = truth * counts, (1 - truth) * counts
    return (
        (votes @ inside + hits) / max(inside.sum() + hits + misses, SURE),
        ((1 - votes) @ outside + hits) / max(outside.sum() + hits + misses, SURE),
    )


def region(drawn: Mask) -> Window:
    """The box around (m, H, W) outlines with its margin. It may leave the picture: there, nobody drew anything."""
    rows, columns = (
        slice(span.start - (margin := 1 + int(MARGIN * (span.stop - span.start))), span.stop + margin)
        for span in window_of(np.logical_or.reduce(drawn))
    )
    return rows, columns


def near_the_outlines(drawings: Drawings, estimate: Callable[[Mask, Window], Estimate]) -> Fused:
    """Estimate each structure in its own region, so that the amount of background cannot change the answer."""
    whole = (slice(0, drawings.masks.shape[2]), slice(0, drawings.masks.shape[3]))
    labels, views = [], []
    for drawn in map(drawings.structure, range(drawings.masks.shape[1])):
        # Whether it exists is a plain vote: EM would sooner call blind all those who saw none.
        if drawn.any() and drawn.any((1, 2)).mean() >= 0.5:
            window = region(drawn)
            label, sensitivity, specificity = estimate(reframe(drawn, whole, window), window)
            labels.append(reframe(label.astype(np.float32), window, whole))
        else:
            labels.append(np.zeros(drawn.shape[1:], np.float32))
            sensitivity, specificity = np.full(len(drawn), np.nan), np.ones(len(drawn))
        views.append({"sensitivity": sensitivity, "specificity": specificity})
    return Fused.of(drawings, labels, views)
