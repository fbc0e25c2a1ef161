"""How far off a disc's outline is likely to be, and the reasons for a person to look at it."""

import math

import cv2
import numpy as np

from cupdisc.geometry import Floats, sigmoid
from cupdisc.images.photo import Photo
from cupdisc.inference.framing import UNFAMILIAR, Assessment
from cupdisc.inference.segmenter import Passes, Segmentation
from cupdisc.metrics import dice
from cupdisc.tasks.fundus import clarity
from cupdisc.tasks.fundus.locator.faults import FAULTS
from cupdisc.tasks.fundus.locator.search import Location
from cupdisc.tasks.fundus.measures.ratio import vcdr_of_logits

REASONS = (
    FAULTS
    | clarity.REASONS
    | {
        "odd_shape": "The disc's outline has an implausible shape.",
        "unsteady": "Two passes over the disc gave different outlines.",
        "unfamiliar": UNFAMILIAR,
        "uncertain": "The model is unsure where the disc's edge lies.",
    }
)
MOST_OVALITY = 2.3  # Tilted myopic discs reach 2.
MOST_RAGGEDNESS = 0.06
MOST_DISC_WOBBLE = 7  # 100 - Dice between two passes.
LEAST_UNCERTAINTY = 0.02

# 100 - Dice of a disc with the usual softness and wobble, and how it grows with each. The powers were fitted on data
# sets that the network had not seen; each model's card has its own scale.
USUAL_ERROR, USUAL_SOFTNESS, USUAL_WOBBLE = 3.5, 0.06, 0.025
SOFTNESS_POWER, WOBBLE_POWER = 1.8, 0.2
DOUBTFUL_ERROR, MOST_ERROR = 5.5, 8.5


def expected_error(logits: Floats, passes: Passes) -> float:
    """Of a disc's (h, w) `logits`, in points of Dice, but for the model's own scale."""
    chances, (one, other) = sigmoid(logits), sigmoid(passes.logits[:2, 0])
    area = float(chances.sum()) + 1
    softness, wobble = float((chances * (1 - chances)).sum()) / area, float(np.abs(one - other).sum()) / area + 0.003
    return USUAL_ERROR * (softness / USUAL_SOFTNESS) ** SOFTNESS_POWER * (wobble / USUAL_WOBBLE) ** WOBBLE_POWER


def assess(
    photo: Photo, passes: Passes, location: Location, segmentation: Segmentation, novelty: float, error_scale: float
) -> Assessment:
    crop, logits, size = segmentation.crop, segmentation.consensus[-1], (clarity.SIZE, clarity.SIZE)
    picture = cv2.resize(segmentation.picture, size, interpolation=cv2.INTER_AREA)
    one, other, disc = (cv2.resize(maps, size) > 0 for maps in (*passes.logits[:2, 0], logits[0]))
    outline = max(cv2.findContours(disc.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0], key=len)[:, 0]
    error = error_scale * expected_error(logits[0], passes)
    checks = {
        **dict.fromkeys(location.faults, math.inf),
        **clarity.severities(photo, crop, picture, disc, outline),
        "odd_shape": _oddness(outline),
        "unsteady": (100 - dice(one, other)) / MOST_DISC_WOBBLE,
        # Black beside a sound disc, from the photo's or the field's edge, is strange but harmless.
        "unfamiliar": novelty > 1 and clarity.blackness(picture, disc)[1].mean() < 0.01 and novelty,
    }
    faults = [code for code, severity in checks.items() if severity > 1]
    quality = 1 / (1 + (error / MOST_ERROR) ** 2) / (2 if faults else 1)
    reasons = {code: REASONS[code] for code in faults + ["uncertain"] * (error > MOST_ERROR)}
    # With no vessels to go by, the network falls back on the usual cup, and is as sure of it as ever.
    blindness = min(max(checks["washed_out"], checks["blurred"], checks["dark"], 1), 2.5)
    return Assessment(quality, reasons, _uncertainty(passes, logits) * blindness, error)


def _uncertainty(passes: Passes, logits: Floats) -> Floats:
    """In units of the ratio: how soft the cup's edge is, and how far two passes differ."""
    looser, firsts = np.array([0, 1], np.float32)[:, None, None], (one.logits for one in passes.each[:2])
    wide, narrow, one, other = vcdr_of_logits(np.stack([logits + looser, logits - looser, *firsts]))
    return np.array([math.hypot((wide - narrow) / 2, one - other, LEAST_UNCERTAINTY)])


def _oddness(outline: Floats) -> float:
    """How far an outline is from a modest ellipse."""
    centre, axes, degrees = cv2.fitEllipse(outline)
    cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    radii = np.linalg.norm((outline - centre) @ np.array([[cos, -sin], [sin, cos]]) * 2 / axes, axis=1)
    return max(math.log(max(axes) / min(axes)) / math.log(MOST_OVALITY), float(radii.std()) / MOST_RAGGEDNESS)
