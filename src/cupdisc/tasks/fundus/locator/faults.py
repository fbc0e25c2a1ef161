"""Faults of the picture as a whole, which a close look at the disc would not show."""

from collections.abc import Mapping

import cv2
import numpy as np

from cupdisc.geometry import Crop, Pixels
from cupdisc.images.photo import Photo

FAULTS = {
    "two_eyes": "The picture shows more than one disc. Save each eye as a photo of its own.",
    "on_its_side": "The photo seems to lie on its side, so vcdr would be the horizontal ratio. Turn it upright.",
    "wide_field": "This seems to be a wide-field picture, in which the disc is small and distorted.",
    "swapped_channels": "The colour channels seem to be swapped. Give the photo as RGB, not as OpenCV's BGR.",
    "red_channel": "This seems to be the red channel alone, in which the cup hardly shows. Use the colour photo.",
}
SURE_FAULT = 1.0  # A logit.
MOST_DIAMETERS = 16  # Of retina, across the disc. A 50° photo of a small disc has about 13.
RAYS, RAY_STEPS = 32, 64
UNLIT = 12  # Of 255.


def colour_faults(close_up: Pixels, traits: Mapping[str, float]) -> list[str]:
    """The network sees each channel's texture but not its level, so the levels are a second, independent witness."""
    red, green, blue, _ = cv2.mean(close_up)
    pixels = close_up.astype(np.int16)
    grey = np.abs(pixels - pixels[..., 1:2]).mean() < 2
    found = {
        "swapped_channels": max(green, blue) > 1.05 * red and traits.get("swapped_channels", 0) > SURE_FAULT,
        "red_channel": max(green, blue) < red / 30 or (grey and traits.get("red_channel", 0) > 0),
    }
    return [code for code in found if found[code]]


def is_wide_field(photo: Photo, disc: Crop) -> bool:
    """Whether retina stretches far on all sides of the disc. On a screenshot it ends at the camera's aperture."""
    reach = MOST_DIAMETERS * disc.side
    if reach > max(photo.height, photo.width):
        return False
    around = photo.cut(Crop(disc.x, disc.y, 2 * reach), 2 * RAY_STEPS)
    rays = cv2.warpPolar(around, (RAY_STEPS, RAYS), (RAY_STEPS, RAY_STEPS), RAY_STEPS, cv2.WARP_FILL_OUTLIERS)
    colourful = np.ptp(rays, axis=2) > UNLIT / 2
    lit = colourful if colourful[:, : RAY_STEPS // 8].mean() > 0.5 else rays.max(2) > UNLIT
    lit[:, : RAY_STEPS // MOST_DIAMETERS] = True  # The disc itself may be white.
    chords = lit.cumprod(1).sum(1).reshape(2, -1).sum(0)
    return bool(np.median(chords) > RAY_STEPS)
