"""An outline's reach along rays from a centre."""

from functools import lru_cache

import cv2
import numpy as np

from cupdisc.geometry import Floats

RAYS = 120
DEGREES = (np.arange(RAYS) + 0.5) * 360 / RAYS  # Clockwise from 12 o'clock. None lies on a sector's border.
DIRECTIONS = np.stack([np.sin(np.radians(DEGREES)), -np.cos(np.radians(DEGREES))], 1).astype(np.float32)


def centre_of(levels: Floats) -> Floats:
    """The (x, y) centroid of where an (h, w) map is positive, or the map's middle."""
    moments = cv2.moments(np.clip(levels + 0.5, 0, 1, dtype=np.float32))
    if not moments["m00"]:
        return np.array(levels.shape[::-1], np.float32) / 2
    return np.array([moments["m10"], moments["m01"]], np.float32) / np.float32(moments["m00"]) + 0.5


@lru_cache(maxsize=4)
def _along_rays(side: int) -> tuple[Floats, Floats]:
    """Distances that cross a map, and their (2, rays, distances) x and y."""
    steps = np.arange(0, 0.75 * side, 0.75, dtype=np.float32)
    return steps, np.ascontiguousarray(DIRECTIONS.T[..., None] * steps)


def radii(levels: Floats, centre: Floats) -> Floats:
    """How far out along each ray `levels` are last positive; 0 on a ray that misses."""
    steps, offsets = _along_rays(max(levels.shape))
    places = offsets[0] + np.float32(centre[0] - 0.5), offsets[1] + np.float32(centre[1] - 0.5)
    along = cv2.remap(np.ascontiguousarray(levels, np.float32), *places, cv2.INTER_LINEAR, borderValue=(-1,))
    along[:, -1] = -1
    inside, rays = along > 0, np.arange(RAYS)
    last = len(steps) - 1 - inside[:, ::-1].argmax(1)
    inner, outer = along[rays, last], along[rays, np.minimum(last + 1, len(steps) - 1)]
    return np.where(inside.any(1), steps[last] + steps[1] * inner / np.maximum(inner - outer, 1e-9), 0)
