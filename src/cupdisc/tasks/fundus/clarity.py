"""Whether a disc can be seen well. Each check gives a severity, which is 1 at its limit.

None looks at the cup's size or at a camera's colour, because users drop flagged rows, and that would bias their study.
"""

import cv2
import numpy as np

from cupdisc.geometry import Crop, Floats, Mask, Pixels
from cupdisc.images.photo import Photo

REASONS = {
    "disc_cut": "The edge of the photo cuts the disc.",
    "dark": "The disc is too dark to read well.",
    "washed_out": "The disc is washed out, or lost in haze.",
    "hazy": "Nothing of the retina can be made out, as behind a dense cataract or in a badly exposed photo.",
    "blurred": "The disc is blurred.",
    "obscured": "Text or a drawing lies across the disc.",
    "compressed": "The photo is so heavily compressed that the disc breaks into blocks.",
}
SIZE = 160  # The limits below are for a crop of this many pixels.
MOST_CUT_SHARE = 0.04  # Of the disc's outline.
LEAST_BRIGHTNESS = 30  # Of 255, in the disc's brightest channel.
MOST_BURNT_SHARE = 0.65
LEAST_CONTRAST = 0.03
LEAST_VESSELS = 0.012  # Their depth, as a share of the disc's green.
LEAST_VESSEL_SHARE = 0.15  # Of the disc's contrast.
LEAST_SHARPNESS = 0.32
STEEPEST = (80, 100, 80)  # In red, green and blue: no vessel makes such a step between neighbours.
MOST_STEEP_SHARE = 0.001
JPEG_BLOCK, MOST_BLOCK_STEP = 8, 2.0  # In grey levels, beyond twice the steps within the blocks.
LEAST_DETAIL = 0.0075  # Of a whole field.


def blackness(picture: Pixels, disc: Mask) -> tuple[float, Mask]:
    """The disc's brightness, and what is black beside it."""
    brightness = max(cv2.mean(picture, disc.view(np.uint8)))
    return brightness, cv2.inRange(picture, (0, 0, 0), (brightness / 8,) * 3) > 0


def severities(photo: Photo, crop: Crop, picture: Pixels, disc: Mask, outline: Floats) -> dict[str, float]:
    """`picture`, the `disc` and its `outline` show the `crop` of the photo at SIZE."""
    brightness, black = blackness(picture, disc)
    return {
        "disc_cut": _cut_share(black, outline, crop, photo) / MOST_CUT_SHARE,
        "dark": LEAST_BRIGHTNESS / max(brightness, 1),
        **_of_the_vessels(picture[..., 1], disc),
        "obscured": _steep_share(picture, disc, black) / MOST_STEEP_SHARE,
        "compressed": _block_step(photo, crop) / MOST_BLOCK_STEP,
    }


def _cut_share(black: Mask, outline: Floats, crop: Crop, photo: Photo) -> float:
    """The share of the outline that runs along the photo's edge, or along the black around the camera's field."""
    places = SIZE / 2 + 1.03 * (outline + 0.5 - SIZE / 2)
    on_photo = np.array([crop.left, crop.top]) + places * crop.side / SIZE
    beyond = ((on_photo < 0) | (on_photo > (photo.width, photo.height))).any(1)
    columns, rows = places.astype(int).clip(0, SIZE - 1).T
    return float(np.mean(beyond | black[rows, columns]))


def _bands(green: Pixels, where: Mask) -> tuple[float, float, float]:
    """Fine detail, the coarser band that vessels fill, and the whole spread; each as a share of the mean."""
    levels, mask = green.astype(np.float32), where.view(np.uint8)
    fine, middle, coarse = (cv2.GaussianBlur(levels, (0, 0), sigma) for sigma in (0.8, 1.6, 3.6))
    mean, spread = (max(value.item(), 1e-6) for value in cv2.meanStdDev(fine, mask=mask))
    scale = max(mean, 1) * (np.count_nonzero(where) + 1) ** 0.5
    detail, vessels = (cv2.norm(a, b, cv2.NORM_L2, mask) / scale + 1e-9 for a, b in ((fine, middle), (middle, coarse)))
    return detail, vessels, spread / max(mean, 1)


def _of_the_vessels(green: Pixels, disc: Mask) -> dict[str, float]:
    """They are darkest in green."""
    detail, vessels, contrast = _bands(green, disc)
    burnt = np.count_nonzero(disc & (green >= 250)) / np.count_nonzero(disc)
    return {
        "washed_out": max(burnt / MOST_BURNT_SHARE, LEAST_CONTRAST / contrast, LEAST_VESSELS / vessels),
        # Faint vessels can still be read. Where they are gone, a smooth glow is all that is left.
        "hazy": min(LEAST_VESSELS / 2, LEAST_VESSEL_SHARE * contrast) / vessels,
        "blurred": LEAST_SHARPNESS * vessels / detail,
    }


def _steep_share(picture: Pixels, disc: Mask, black: Mask) -> float:
    steps = cv2.morphologyEx(picture, cv2.MORPH_GRADIENT, np.ones((2, 2), np.uint8))
    # White text shows best on the darker retina round the disc, but the field's own edge is steep too.
    reach = cv2.erode if black.any() else cv2.dilate
    near = reach(disc.view(np.uint8), np.ones((15, 15), np.uint8)) > 0
    return np.count_nonzero(near & (cv2.inRange(steps, (0, 0, 0), STEEPEST) == 0)) / np.count_nonzero(disc)


def _block_step(photo: Photo, crop: Crop) -> float:
    """How much more brightness steps on some grid of every eighth column than between the others."""
    pixels = photo.pixels[crop.widened(0.8).rescaled(1 / photo.reduction).window(*photo.pixels.shape[:2])]
    if min(pixels.shape[:2]) <= 2 * JPEG_BLOCK:
        return 0
    grey, period = cv2.cvtColor(pixels[::2], cv2.COLOR_RGB2GRAY), max(JPEG_BLOCK // photo.reduction, 2)
    steps = cv2.reduce(cv2.absdiff(grey[:, 1:], grey[:, :-1]), 0, cv2.REDUCE_AVG, dtype=cv2.CV_32F)[0]
    phases = steps[: len(steps) // period * period].reshape(-1, period).mean(0)
    return float(phases.max() - 2 * phases.min())


def is_featureless(photo: Photo) -> bool:
    """A camera's round field in which nothing can be made out, as behind a dense cataract."""
    green = photo.field(2 * SIZE)[0][..., 1]
    lit = green > max(int(green[SIZE, SIZE]) // 4, 3)
    corners = photo.pixels[[0, 0, -1, -1], [0, -1, 0, -1], 1]
    if not 0.5 < lit.mean() < 0.9 or corners.max() > green[SIZE, SIZE] // 2:
        return False
    return (
        _bands(green, cv2.erode(lit.view(np.uint8), np.ones((25, 25), np.uint8), borderValue=(0,)) > 0)[1]
        < LEAST_DETAIL
    )
