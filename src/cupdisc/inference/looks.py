"""Looking at a disc: glances, mirrored by turns, until it is well framed, and then one full reading."""

from dataclasses import dataclass

import numpy as np

from cupdisc.geometry import Crop, Floats, Mask, Pixels, extent, filled
from cupdisc.images.photo import Photo
from cupdisc.inference.runtime import Graph, as_batch

MOST_GLANCES = 6
WELL_FRAMED, ADRIFT = 0.07, 0.2  # How far a disc lies from what a glance expected, in log size or double diameters.
OUTSIDE = -1.0  # The highest logit left to a stray island.


@dataclass(frozen=True, eq=False)
class Glance:
    """The network's first outline, which is the same for any panel."""

    crop: Crop
    picture: Pixels
    logits: Floats  # (2, h, w) over `crop`.
    state: dict[str, Floats]  # What a reading carries on from.


@dataclass(frozen=True, eq=False)
class Look:
    """The network's logits on a grid over `crop`."""

    crop: Crop
    picture: Pixels  # What the network saw.
    consensus: Floats  # (T, 2, h, w): after each recurrence.
    raters: Floats  # (T, M, 2, h, w).
    weights: Floats  # (M, 2, h, w): each rater's say in the last vote.
    summary: Floats  # (C,): how the picture looks.


@dataclass(frozen=True, eq=False)
class SplitSegmenter:
    """One network, cut in two where it has its first outline."""

    glancing: Graph
    reading: Graph
    size: int  # It sees this many pixels...
    diameters: float  # ...across this many disc diameters.
    panel: Mask  # (M,): the raters who are asked.

    def glance(self, photo: Photo, disc: Crop, mirrored: bool) -> Glance:
        crop, step = disc.widened(self.diameters), -1 if mirrored else 1
        picture = photo.cut(crop, self.size)
        state = {"picture": as_batch(picture[:, ::step]), "panel": self.panel[None].astype(np.float32)}
        state |= self.glancing(state)
        return Glance(crop, picture, state["glance"][0, ..., ::step], state)

    def frame(self, photo: Photo, disc: Crop) -> tuple[Glance, Glance] | None:
        """The last plain and mirrored glances, each centred on what the one before found. None if no disc holds still.

        The network expects its disc to fill the usual share of the crop, so a badly framed glance goes part of the way.
        """
        latest: dict[bool, Glance] = {}
        misses: list[float] = []
        while len(misses) < MOST_GLANCES and not (len(misses) >= 2 and max(misses[-2:]) < WELL_FRAMED):
            mirrored = len(misses) % 2 == 0
            latest[mirrored] = self.glance(photo, disc, mirrored)
            found = _disc_square(latest[mirrored])
            if found is None:
                return None
            shift = max(abs(found.x - disc.x), abs(found.y - disc.y)) / found.side
            misses.append(max(shift / 2, abs(np.log(found.side / disc.side))))
            disc = found
        return (latest[False], latest[True]) if max(misses[-2:]) < ADRIFT else None

    def read(self, plain: Glance, other: Glance) -> Look:
        """The reading of a plain glance, moved half way to another, with a disc in one piece and its cup inside it."""
        found = self.reading(plain.state)
        half_way = (other.crop.move(other.logits, plain.crop, plain.logits.shape[-1]) - plain.logits) / 2
        consensus, raters = found["consensus"][0] + half_way, found["raters"][0] + half_way
        for logits in (consensus, raters):
            np.minimum(logits[..., 0, :, :], logits[..., 1, :, :], out=logits[..., 1, :, :])
        disc = one_piece(consensus[-1, 0])
        consensus[-1] = disc, one_piece(np.minimum(disc, consensus[-1, 1]))
        summary = (plain.state["summary"][0] + other.state["summary"][0]) / 2
        return Look(plain.crop, plain.picture, consensus, raters, found["weights"][0], summary)


def _disc_square(glance: Glance) -> Crop | None:
    logits = one_piece(glance.logits[0])
    (top, left), (bottom, right) = extent(np.stack([logits, logits.T]))
    side = float(bottom - top + right - left) / 2
    found = Crop(float(left + right) / 2, float(top + bottom) / 2, side)
    return glance.crop.to_photo(found, len(logits)) if side > len(logits) / 8 else None


def one_piece(logits: Floats) -> Floats:
    """(h, w) logits whose inside is a single region without holes."""
    inside = logits > 0
    region = filled(inside, largest_only=True)
    return np.where(region == inside, logits, np.where(region, -OUTSIDE, OUTSIDE)).astype(np.float32)
