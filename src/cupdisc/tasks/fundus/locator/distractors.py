"""Pictures with no optic disc, from which the locator learns to say so."""

import string

import cv2
import numpy as np
from numpy.random import Generator

from cupdisc.geometry import Pixels
from cupdisc.training.augmentation.warps import smooth_noise

SKIN_AND_RETINA = np.array([200, 120, 80])


def distractor(size: int, rng: Generator) -> Pixels:
    picture = _backdrop(size, rng)
    draw = rng.choice(np.array([_clutter, _clutter, _clutter, _rings, _text, add_spot]))
    draw(picture, rng)
    if rng.random() < 0.6:
        texture = rng.uniform(2, 30) * smooth_noise(rng, size, int(rng.integers(6, size)), 1)
        picture = np.clip(picture + texture, 0, 255).astype(np.uint8)
    if rng.random() < 0.3:  # Out of focus, any pale thing is like a disc behind a cataract.
        picture = cv2.GaussianBlur(picture, (0, 0), rng.uniform(0.5, 4), sigmaY=rng.uniform(0.5, 4))
    return cv2.transform(picture, np.full((3, 3), 1 / 3)) if rng.random() < 0.25 else picture


def _colour(rng: Generator) -> list[float]:
    base = SKIN_AND_RETINA * rng.uniform(0.2, 1.5) if rng.random() < 0.5 else rng.uniform(0, 255)
    return np.clip(base + rng.normal(0, rng.uniform(5, 50), 3), 0, 255).tolist()


def _backdrop(size: int, rng: Generator) -> Pixels:
    hills = smooth_noise(rng, size, int(np.exp(rng.uniform(0.8, np.log(size)))), int(rng.choice([1, 3])))
    return np.clip(np.array(_colour(rng)) + rng.choice([0, 10, 30, 70]) * hills, 0, 255).astype(np.uint8)


def _clutter(picture: Pixels, rng: Generator) -> None:
    """Overlapping shapes of every size have much the statistics of everyday scenes."""
    size = len(picture)
    for radius in np.sort(size * 0.4 * rng.uniform(0.1, 1, int(np.exp(rng.uniform(0, 4.5)))) ** 2)[::-1]:
        centre, kind = rng.uniform(0, size, 2), rng.random()
        if kind < 0.5:
            box = (centre.tolist(), (2 * radius * rng.uniform(0.5, 1.2, 2)).tolist(), rng.uniform(0, 180))
            cv2.ellipse(picture, box, _colour(rng), -1, cv2.LINE_AA)
        else:
            corners = [(centre + rng.normal(0, radius, (4, 2))).astype(np.int32)]
            if kind < 0.8:
                cv2.fillPoly(picture, corners, _colour(rng), cv2.LINE_AA)
            else:
                cv2.polylines(picture, corners, False, _colour(rng), int(rng.integers(1, 3)), cv2.LINE_AA)


def _rings(picture: Pixels, rng: Generator) -> None:
    """Nested ovals, as in a head scan, a face, a cell or the outside of an eye."""
    size = len(picture)
    centre, axes = rng.normal(size / 2, size / 10, 2), size * rng.uniform(0.4, 1, 2)
    for _ in range(rng.integers(2, 6)):
        cv2.ellipse(picture, (centre.tolist(), axes.tolist(), 0), _colour(rng), -1, cv2.LINE_AA)
        centre, axes = centre + rng.normal(0, 0.04, 2) * axes, axes * rng.uniform(0.4, 0.95)
    for _ in range(rng.integers(8)):
        spot = (rng.normal(size / 2, size / 6, 2).tolist(), rng.uniform(2, size / 5, 2).tolist(), 0)
        cv2.ellipse(picture, spot, _colour(rng), -1, cv2.LINE_AA)


def _text(picture: Pixels, rng: Generator) -> None:
    ink, step = _colour(rng), int(rng.integers(6, 30))
    for row in range(step, len(picture), step):
        line = "".join(rng.choice(list(string.ascii_letters + " " * 10), 30))
        cv2.putText(picture, line, (4, row), cv2.FONT_HERSHEY_SIMPLEX, step / 36, ink, 1, cv2.LINE_AA)


def add_spot(picture: Pixels, rng: Generator) -> None:
    """A bright patch with no vessels running into it, such as a reflection or an exudate."""
    size = len(picture)
    glow = np.zeros_like(picture)
    axes = size * rng.uniform(0.03, 0.25) * rng.uniform(0.6, 1.2, 2)
    colour = rng.uniform(40, 160) * np.array([1, rng.uniform(0.7, 1), rng.uniform(0.3, 1)])
    cv2.ellipse(glow, (rng.uniform(0, size, 2).tolist(), axes.tolist(), rng.uniform(0, 180)), colour.tolist(), -1)
    cv2.add(picture, cv2.GaussianBlur(glow, (0, 0), rng.uniform(0.5, 3)), picture)
