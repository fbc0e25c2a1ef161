"""Two looks at a disc: one where the locator points, and a mirrored one centred on what the first found."""

from dataclasses import dataclass

import numpy as np

from cupdisc.geometry import Crop, Floats, Mask, Pixels, extent, filled
from cupdisc.images.photo import Photo
from cupdisc.inference.runtime import Graph

MOST_LOOKS = 6
WELL_FRAMED, ADRIFT = 0.07, 0.2  # How far a disc lies from what a look expected, in log size or double diameters.
OUTSIDE = -1.0  # The highest logit left to a stray island.


@dataclass(frozen=True, eq=False)
class Look:
    """The network's logits on a grid over `crop`."""

    crop: Crop
    picture: Pixels  # What the network saw.
    consensus: Floats  # (T, 2, h, w): after each recurrence.
    raters: Floats  # (T, M, 2, h, w).
    weights: Floats  # (M, 2, h, w): each rater's say in the last vote.
    summary: Floats  # (C,): how the picture looks.


def one_look(segmenter: Graph, photo: Photo, crop: Crop, size: int, panel: Mask, mirrored: bool) -> Look:
    picture, step = photo.cut(crop, size), -1 if mirrored else 1
    consensus, raters, weights, summary = segmenter(picture[:, ::step], panel=panel)
    return Look(crop, picture, consensus[..., ::step], raters[..., ::step], weights[..., ::step], summary)


def disc_square(look: Look) -> Crop | None:
    """The square around the disc that all the raters together see, so that the framing is the same for any panel."""
    logits = one_piece(look.raters[-1, :, 0].mean(0))
    (top, left), (bottom, right) = extent(np.stack([logits, logits.T]))
    side = float(bottom - top + right - left) / 2
    found = Crop(float(left + right) / 2, float(top + bottom) / 2, side)
    return look.crop.to_photo(found, len(logits)) if side > len(logits) / 8 else None


def one_piece(logits: Floats) -> Floats:
    """(h, w) logits whose inside is a single region without holes."""
    inside = logits > 0
    region = filled(inside, largest_only=True)
    return np.where(region == inside, logits, np.where(region, -OUTSIDE, OUTSIDE)).astype(np.float32)


def two_looks(
    segmenter: Graph, photo: Photo, disc: Crop, size: int, diameters: float, panel: Mask
) -> tuple[Look, Look] | None:
    """The last two of a run of looks, each centred on what the one before found. None if no disc holds still.

    The network expects its disc to fill the usual share of the crop, so a badly framed look only goes part of the way.
    """
    looks: list[Look] = []
    misses: list[float] = []
    while len(looks) < MOST_LOOKS and not (len(looks) >= 2 and max(misses[-2:]) < WELL_FRAMED):
        looks.append(one_look(segmenter, photo, disc.widened(diameters), size, panel, mirrored=len(looks) % 2 == 1))
        found = disc_square(looks[-1])
        if found is None:
            return None
        shift = max(abs(found.x - disc.x), abs(found.y - disc.y)) / found.side
        misses.append(max(shift / 2, abs(np.log(found.side / disc.side))))
        disc = found
    return (looks[-2], looks[-1]) if max(misses[-2:]) < ADRIFT else None


def merge(first: Look, second: Look) -> Look:
    """The mean of two looks in the second one's frame, with a disc in one piece and its cup inside it."""
    grid = second.consensus.shape[-1]
    consensus, raters, weights = (
        (first.crop.move(getattr(first, name), second.crop, grid) + getattr(second, name)) / 2
        for name in ("consensus", "raters", "weights")
    )
    for logits in (consensus, raters):
        np.minimum(logits[..., 0, :, :], logits[..., 1, :, :], out=logits[..., 1, :, :])
    disc = one_piece(consensus[-1, 0])
    consensus[-1] = disc, one_piece(np.minimum(disc, consensus[-1, 1]))
    return Look(second.crop, second.picture, consensus, raters, weights, (first.summary + second.summary) / 2)
