"""The same eye through another camera: colour, light, focus, noise and compression."""

import cv2
import numpy as np
from numpy.random import Generator

from cupdisc.geometry import Floats, Pixels

LEVELS = np.linspace(0, 1, 256, dtype=np.float32)[:, None, None]


def smooth_noise(rng: Generator, size: int, knots: int, channels: int) -> Floats:
    """(size, size, channels) gentle hills of unit height."""
    coarse = rng.standard_normal((knots, knots, channels), dtype=np.float32)
    return cv2.resize(coarse, (size, size), interpolation=cv2.INTER_CUBIC).reshape(size, size, channels)


def another_camera(picture: Pixels, rng: Generator) -> Pixels:
    for chance, change in (
        (0.8, _tone),
        (0.5, _colour),
        (0.5, _light),
        (0.08, _red_free),
        (0.5, _focus),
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
    light = np.exp(rng.uniform(0, 0.16) * (smooth_noise(rng, len(picture), 3, 1) - 0.5))
    return cv2.multiply(picture, cv2.merge([light] * 3), dtype=cv2.CV_8U)


def _red_free(picture: Pixels, rng: Generator) -> Pixels:
    red = rng.uniform(0, 0.35)
    return cv2.transform(picture, np.tile([red, 0.9 - red, 0.1], (3, 1)))


def _focus(picture: Pixels, rng: Generator) -> Pixels:
    blurred = cv2.GaussianBlur(picture, (0, 0), rng.uniform(0.4, 1.6))
    sharpen = rng.uniform(0.2, 1.2)
    return blurred if rng.random() < 0.7 else cv2.addWeighted(picture, 1 + sharpen, blurred, -sharpen, 0)


def _grain(picture: Pixels, rng: Generator) -> Pixels:
    grain = rng.uniform(0, 12) * (rng.random(picture.shape, dtype=np.float32) - 0.5)
    return cv2.add(picture, grain, dtype=cv2.CV_8U)


def _compression(picture: Pixels, rng: Generator) -> Pixels:
    _, data = cv2.imencode(".jpg", picture, [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(45, 95))])
    return cv2.imdecode(data, cv2.IMREAD_COLOR)
