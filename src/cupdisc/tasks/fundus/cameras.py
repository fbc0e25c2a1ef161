"""Augmentation: the same eye through another camera, and on a worse day. Pictures are square, of any size."""

import cv2
import numpy as np
from numpy.random import Generator

from cupdisc.geometry import Floats, Pixels
from cupdisc.training.augmentation.warps import smooth_noise

LEVELS = np.linspace(0, 1, 256, dtype=np.float32)[:, None, None]
KNOTS = 16  # Light varies gently, so it is worked out on a grid this coarse.
GRID = (np.arange(KNOTS, dtype=np.float32) + 0.5) / KNOTS


def another_camera(picture: Pixels, rng: Generator) -> Pixels:
    """Nothing moves, so outlines still fit. The changes come in the order in which light meets them."""
    for chance, change in (
        (0.8, _tone),
        (0.5, _colour),
        (0.5, _light),
        (0.12, _shadow),
        (0.15, _haze),
        (0.1, _glare),
        (0.08, _red_free),
        (0.5, _focus),
        (0.08, _coarse_sensor),
        (0.3, _grain),
        (0.3, _compression),
    ):
        if rng.random() < chance:
            picture = change(picture, rng)
    return picture


def _tone(picture: Pixels, rng: Generator) -> Pixels:
    gamma = np.exp(rng.normal(0, 0.25) + rng.normal(0, 0.12, 3))
    # Seldom so bright that the disc burns out: nobody could outline a cup there.
    gain = np.exp(rng.normal(-0.17, 0.13) + rng.normal(0, 0.07, 3))
    return cv2.LUT(picture, (255 * np.clip(gain * LEVELS**gamma, 0, 1)).round().astype(np.uint8))


def _colour(picture: Pixels, rng: Generator) -> Pixels:
    saturation = rng.uniform(0.5, 1.3)
    return cv2.transform(picture, saturation * np.eye(3) + (1 - saturation) / 3 + rng.normal(-0.01, 0.04, (3, 3)))


def _light(picture: Pixels, rng: Generator) -> Pixels:
    return _dimmed(picture, np.exp(rng.uniform(0, 0.16) * (smooth_noise(rng, KNOTS, 3, 1)[..., 0] - 0.5)))


def _shadow(picture: Pixels, rng: Generator) -> Pixels:
    """A small pupil or an eyelid darkens one part."""
    return _dimmed(picture, 1 - rng.uniform(0.3, 0.8) * _soft_patch(rng))


def _haze(picture: Pixels, rng: Generator) -> Pixels:
    """A cataract scatters light into a veil, yellow or grey, and blurs what is left."""
    veil, mean = rng.uniform(0.25, 0.7), np.array(cv2.mean(picture)[:3])
    colour = (mean + rng.uniform(0, 0.8) * (mean[0] - mean) * (0, 1, rng.uniform(0.2, 1.1))) * rng.uniform(0.8, 1.2)
    blurred = cv2.GaussianBlur(picture, (0, 0), 0.3 + veil * rng.uniform(0, len(picture) / 60))
    return cv2.transform(blurred, np.column_stack([(1 - veil) * np.eye(3), veil * colour]))


def _glare(picture: Pixels, rng: Generator) -> Pixels:
    """The flash, reflected by the lens or the pupil's edge."""
    colour = rng.uniform(30, 120) * np.array([1, rng.uniform(0.8, 1.1), rng.uniform(0.4, 1.3)])
    glow = (_soft_patch(rng)[..., None] * colour).astype(np.uint8)
    return cv2.add(picture, cv2.resize(glow, picture.shape[:2]))


def _soft_patch(rng: Generator) -> Floats:
    """On the grid, from 1 in a round patch, which may lie mostly out of frame, to 0 away from it."""
    x, y = rng.uniform(-0.2, 1.2, 2).tolist()
    radius = rng.uniform(0.15, 0.8)
    return 0.5 + 0.5 * np.tanh((radius - np.hypot(GRID - x, GRID[:, None] - y)) / (radius * rng.uniform(0.2, 0.6)))


def _dimmed(picture: Pixels, light: Floats) -> Pixels:
    return cv2.multiply(picture, cv2.merge([cv2.resize(light, picture.shape[:2])] * 3), dtype=cv2.CV_8U)


def _red_free(picture: Pixels, rng: Generator) -> Pixels:
    red = rng.uniform(0, 0.35)
    return cv2.transform(picture, np.tile([red, 0.9 - red, 0.1], (3, 1)))


def _focus(picture: Pixels, rng: Generator) -> Pixels:
    blurred = cv2.GaussianBlur(picture, (0, 0), rng.uniform(0.4, 1.6))
    sharpen = rng.uniform(0.2, 1.2)
    return blurred if rng.random() < 0.7 else cv2.addWeighted(picture, 1 + sharpen, blurred, -sharpen, 0)


def _coarse_sensor(picture: Pixels, rng: Generator) -> Pixels:
    """A photo that was saved small, with its compression's blocks enlarged."""
    side = round(len(picture) * rng.uniform(0.4, 0.8))
    return cv2.resize(_compression(cv2.resize(picture, (side, side)), rng), picture.shape[:2])


def _grain(picture: Pixels, rng: Generator) -> Pixels:
    grain = rng.uniform(0, 12) * (rng.random(picture.shape, dtype=np.float32) - 0.5)
    return cv2.add(picture, grain, dtype=cv2.CV_8U)


def _compression(picture: Pixels, rng: Generator) -> Pixels:
    _, data = cv2.imencode(".jpg", picture, [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(45, 95))])
    return cv2.imdecode(data, cv2.IMREAD_COLOR)
