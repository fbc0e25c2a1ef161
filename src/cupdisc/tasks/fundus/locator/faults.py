"""Faults of the picture as a whole, which a close look at the disc would not show."""

import math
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
SURE_FAULT, MAYBE_FAULT = 1.0, -1.0  # Logits.
MOST_DIAMETERS = 16  # Of retina, across the disc. A 50° photo of a small disc has about 13.
MOST_ELONGATION = 1.6  # Of one eye's field, cut off above and below.
RAYS, RAY_STEPS = 32, 64
UNLIT = 12  # Of 255.


def faults_of(photo: Photo, field: Crop, disc: Crop, traits: Mapping[str, float], two_eyes: bool) -> tuple[str, ...]:
    """The network sees each channel's texture but not its level, so the levels are a second, independent witness."""
    red, green, blue, _ = cv2.mean(photo.cut(disc, 8))
    strongest, second, weakest = sorted((red, green, blue), reverse=True)
    grey, one_channel = strongest - weakest < 3, second < strongest / 12
    swapped, red_texture = (traits.get(name, -math.inf) for name in ("swapped_channels", "red_channel"))
    found = {
        "two_eyes": two_eyes,
        "on_its_side": traits.get("on_its_side", 0) > SURE_FAULT,
        "wide_field": MOST_DIAMETERS * disc.side < field.side and _retina_stretches_far(photo, disc),
        "swapped_channels": strongest > 1.05 * red and not one_channel and (blue > 2 * red or swapped > 0),
        "red_channel": (one_channel and red == strongest) or (grey and red_texture > MAYBE_FAULT),
    }
    return tuple(code for code in found if found[code])


def is_elongated(view: Pixels) -> bool:
    """Whether a photo's field, on its padded square `view`, has room for two eyes."""
    _, _, width, height = cv2.boundingRect(cv2.extractChannel(view, 0))
    return max(width, height) > MOST_ELONGATION * min(width, height)


def has_waist(view: Pixels) -> bool:
    """Whether the lit part narrows at both ends and in the middle, as two round fields do, disc or no disc."""
    lit, quarter = view.max(2) > UNLIT, len(view) // 4
    widths = max(lit.sum(0), lit.sum(1), key=np.count_nonzero)  # Along the longer side.
    narrow = max(widths[1], widths[quarter:-quarter].min(), widths[-2])
    return bool(narrow < 0.7 * min(widths[quarter], widths[-quarter]))


def _retina_stretches_far(photo: Photo, disc: Crop) -> bool:
    """On a screenshot the disc is as small as in a wide field, but the retina ends at the camera's aperture."""
    reach = MOST_DIAMETERS * disc.side
    around = photo.cut(Crop(disc.x, disc.y, 2 * reach), 2 * RAY_STEPS)
    rays = cv2.warpPolar(around, (RAY_STEPS, RAYS), (RAY_STEPS, RAY_STEPS), RAY_STEPS, cv2.WARP_FILL_OUTLIERS)
    colourful = np.ptp(rays, axis=2) > UNLIT / 2
    lit = colourful if colourful[:, : RAY_STEPS // 8].mean() > 0.5 else rays.max(2) > UNLIT
    lit[:, : RAY_STEPS // MOST_DIAMETERS] = True  # The disc itself may be white.
    chords = lit.cumprod(1).sum(1).reshape(2, -1).sum(0)
    return bool(np.median(chords) > RAY_STEPS)
