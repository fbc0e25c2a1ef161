"""Learning from crowds (Raykar and others, 2010): STAPLE with Beta priors, and a classifier as the prior for the truth.

The classifier is a logistic regression on each pixel's colour and place, fitted to this photo within the same EM.
"""

from functools import partial

import numpy as np

from cupdisc.fusion.drawings import Drawings, Fused
from cupdisc.fusion.reliability import Estimate, expect, maximise, near_the_outlines
from cupdisc.geometry import Floats, Mask, Pixels, Window, reframe, sigmoid

ITERATIONS = 25
PIXELS_FITTED = 6000
PRIOR_HITS, PRIOR_MISSES = 90, 10  # In fitted pixels: raters are expected to be right nine times in ten.
RIDGE = 5.0


def lfc(drawings: Drawings) -> Fused:
    if drawings.picture is None:
        raise ValueError("lfc looks at the photo: give Drawings its picture.")
    return near_the_outlines(drawings, partial(_estimate, np.atleast_3d(drawings.picture)))


def _features(picture: Pixels, window: Window) -> Floats:
    """(pixels, n), standardised: a constant, the colours, and the terms of an ellipse."""
    whole = (slice(0, picture.shape[0]), slice(0, picture.shape[1]))
    colours = reframe(np.moveaxis(picture, 2, 0), whole, window).astype(float)
    y, x = np.meshgrid(*(np.linspace(-1, 1, size) for size in colours.shape[1:]), indexing="ij")
    terms = np.stack([*colours, x, y, x * x, y * y, x * y]).reshape(-1, x.size).T
    return np.column_stack([np.ones(x.size), (terms - terms.mean(0)) / (terms.std(0) + 1e-6)])


def _estimate(picture: Pixels, drawn: Mask, window: Window) -> Estimate:
    all_votes, all_features = drawn.reshape(len(drawn), -1).astype(float), _features(picture, window)
    fitted = np.random.default_rng(0).permutation(len(all_features))[:PIXELS_FITTED]
    votes, features = all_votes[:, fitted], all_features[fitted]
    truth, weights = votes.mean(0), np.zeros(features.shape[1])
    share = len(fitted) / PIXELS_FITTED
    for _ in range(ITERATIONS):
        reliability = maximise(votes, truth, np.ones(len(truth)), PRIOR_HITS * share, PRIOR_MISSES * share)
        chance = sigmoid(features @ weights)
        curvature = (features.T * (chance * (1 - chance))) @ features + RIDGE * np.eye(len(weights))
        weights = weights + np.linalg.solve(curvature, features.T @ (truth - chance) - RIDGE * weights)
        truth = expect(votes, features @ weights, *reliability)
    label = expect(all_votes, all_features @ weights, *reliability)
    # The photo settles disputes; it never overrules raters who all agree.
    return np.clip(label, all_votes.min(0), all_votes.max(0)).reshape(drawn.shape[1:]), *reliability
