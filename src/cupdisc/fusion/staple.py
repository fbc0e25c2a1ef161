"""STAPLE (Warfield, Zou and Wells, 2004)."""

import numpy as np

from cupdisc.fusion.drawings import Drawings, Fused
from cupdisc.fusion.reliability import Estimate, expect, logit, maximise, near_the_outlines
from cupdisc.geometry import Mask, Window

MOST_ITERATIONS = 1000
SETTLED = 1e-7


def staple(drawings: Drawings) -> Fused:
    return near_the_outlines(drawings, _estimate)


def _estimate(drawn: Mask, _: Window) -> Estimate:
    # Pixels with the same votes get the same answer, so each pattern of votes is worked once.
    pixels = drawn.reshape(len(drawn), -1)
    pattern = np.zeros(pixels.shape[1], np.intp)
    for outline in pixels:
        pattern = 2 * pattern + outline
        pattern = (np.bincount(pattern).astype(bool).cumsum() - 1)[pattern] if pattern.max() > 2**16 else pattern
    counts = np.bincount(pattern)
    example = np.empty(len(counts), np.intp)
    example[pattern] = np.arange(len(pattern))
    votes, weights = pixels[:, example[counts > 0]].astype(float), counts[counts > 0].astype(float)

    truth = votes.mean(0)
    prior = logit(np.average(truth, weights=weights))
    for _iteration in range(MOST_ITERATIONS):
        sensitivity, specificity = maximise(votes, truth, weights)
        truth, before = expect(votes, prior, sensitivity, specificity), truth
        if np.abs(truth - before).max() < SETTLED:
            break
    # Rounded, so that an exact tie is not broken by floating point.
    return truth.round(9)[(counts > 0).cumsum() - 1][pattern].reshape(drawn.shape[1:]), sensitivity, specificity
