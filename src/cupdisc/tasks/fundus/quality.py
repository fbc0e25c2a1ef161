"""Reasons for a person to look at a photo.

Each check gives a severity, which is 1 at its limit. None looks at the cup's size or at a camera's colour, because
users drop flagged rows, and that would bias their study.
"""

import math

import cv2
import numpy as np

from cupdisc.geometry import Crop, Floats, Mask, Pixels
from cupdisc.images.photo import Photo
from cupdisc.inference.framing import UNFAMILIAR, Assessment
from cupdisc.inference.segmenter import Passes, Segmentation
from cupdisc.metrics import dice
from cupdisc.tasks.fundus.locator.faults import FAULTS
from cupdisc.tasks.fundus.locator.search import Location
from cupdisc.tasks.fundus.measures.ratio import vcdr_of_logits

REASONS = {
    "disc_cut": "The edge of the photo cuts the disc.",
    "dark": "The disc is too dark to read well.",
    "washed_out": "The disc is washed out.",
    "blurred": "The disc is blurred.",
    "odd_shape": "The disc's outline has an implausible shape.",
    "unsteady": "Two passes over the disc gave different outlines.",
    "unfamiliar": UNFAMILIAR,
}
SIZE = 160  # The limits below are for a crop of this many pixels.
MOST_CUT_SHARE = 0.04  # Of the disc's outline.
LEAST_BRIGHTNESS = 30  # Of 255, in the disc's brightest channel.
MOST_BURNT_SHARE = 0.65
LEAST_CONTRAST = 0.03
LEAST_SHARPNESS = 0.32
MOST_OVALITY = 1.6
MOST_RAGGEDNESS = 0.05
MOST_DISC_WOBBLE = 0.07  # 1 - Dice between two passes.
LEAST_UNCERTAINTY = 0.02


def is_doubtful(passes: Passes) -> bool:
    return dice(*(passes.logits[:2, 0] > 0)) < 96


def assess(photo: Photo, passes: Passes, location: Location, segmentation: Segmentation, novelty: float) -> Assessment:
    crop, picture = segmentation.crop, cv2.resize(segmentation.picture, (SIZE, SIZE), interpolation=cv2.INTER_AREA)
    one, other = crop.move(passes.logits[:2, 0], crop, SIZE) > 0
    disc = one | other
    outline = max(cv2.findContours(disc.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0], key=len)[:, 0]
    brightness = max(cv2.mean(picture, disc.view(np.uint8)))
    black = cv2.inRange(picture, (0, 0, 0), (brightness / 8,) * 3) > 0
    severities = {
        **dict.fromkeys(location.faults, 2.0),
        "disc_cut": _cut_share(black, outline, crop, (photo.height, photo.width)) / MOST_CUT_SHARE,
        "dark": LEAST_BRIGHTNESS / max(brightness, 1),
        **_clarity(picture[..., 1], disc),
        "odd_shape": _oddness(outline),
        "unsteady": (1 - dice(one, other) / 100) / MOST_DISC_WOBBLE,
        # Black beside a sound disc, from the photo's or the field's edge, is strange but harmless.
        "unfamiliar": novelty if black.mean() < 0.01 else 0,
    }
    reasons = {code: (FAULTS | REASONS)[code] for code, severity in severities.items() if severity > 1}
    return Assessment(1 / (1 + max(severities.values()) ** 2), reasons, _uncertainty(passes, segmentation))


def _uncertainty(passes: Passes, segmentation: Segmentation) -> Floats:
    """In units of the ratio: how soft the cup's edge is, and how far two passes differ."""
    logits, looser = segmentation.consensus[-1], np.array([0, 1], np.float32)[:, None, None]
    firsts = (one.logits for one in passes.each[:2])
    wide, narrow, one, other = vcdr_of_logits(np.stack([logits + looser, logits - looser, *firsts]))
    return np.array([math.hypot((wide - narrow) / 2, one - other, LEAST_UNCERTAINTY)])


def _cut_share(black: Mask, outline: Floats, crop: Crop, shape: tuple[int, int]) -> float:
    """The share of the outline that runs along the photo's edge, or along the black around the camera's field."""
    places = SIZE / 2 + 1.03 * (outline + 0.5 - SIZE / 2)
    on_photo = np.array([crop.left, crop.top]) + places * crop.side / SIZE
    beyond = ((on_photo < 0) | (on_photo > shape[::-1])).any(1)
    columns, rows = places.astype(int).clip(0, SIZE - 1).T
    return float(np.mean(beyond | black[rows, columns]))


def _clarity(green: Pixels, disc: Mask) -> dict[str, float]:
    """Judged by the vessels, which are darkest in green, as bands of fine and of coarse detail."""
    levels, where = green.astype(np.float32), disc.view(np.uint8)
    fine, middle, coarse = (cv2.GaussianBlur(levels, (0, 0), sigma) for sigma in (0.8, 1.6, 3.6))
    detail, structure = (cv2.norm(a, b, cv2.NORM_L2, where) + 1e-6 for a, b in ((fine, middle), (middle, coarse)))
    contrast = cv2.meanStdDev(fine, mask=where)[1].item() / max(cv2.mean(levels, where)[0], 1)
    burnt = np.count_nonzero(disc & (levels >= 250)) / np.count_nonzero(disc)
    return {
        "washed_out": max(burnt / MOST_BURNT_SHARE, LEAST_CONTRAST / max(contrast, 1e-6)),
        "blurred": LEAST_SHARPNESS * structure / detail,
    }


def _oddness(outline: Floats) -> float:
    """How far an outline is from a modest ellipse."""
    centre, axes, degrees = cv2.fitEllipse(outline)
    cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    radii = np.linalg.norm((outline - centre) @ np.array([[cos, -sin], [sin, cos]]) * 2 / axes, axis=1)
    return max(math.log(max(axes) / min(axes)) / math.log(MOST_OVALITY), float(radii.std()) / MOST_RAGGEDNESS)
