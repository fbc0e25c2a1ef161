"""An outline's reach along rays from a centre."""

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


def radii(levels: Floats, centre: Floats) -> Floats:
    """How far out along each ray `levels` are last positive; 0 on a ray that misses."""
    steps = np.arange(0, 0.75 * max(levels.shape), 0.75, dtype=np.float32)
    xs, ys = (np.outer(DIRECTIONS[:, axis], steps) + np.float32(centre[axis] - 0.5) for axis in (0, 1))
    along = cv2.remap(np.ascontiguousarray(levels, np.float32), xs, ys, cv2.INTER_LINEAR, borderValue=(-1,))
    along[:, -1] = -1
    inside, rays = along > 0, np.arange(RAYS)
    last = len(steps) - 1 - inside[:, ::-1].argmax(1)
    inner, outer = along[rays, last], along[rays, np.minimum(last + 1, len(steps) - 1)]
    return np.where(inside.any(1), steps[last] + steps[1] * inner / np.maximum(inner - outer, 1e-9), 0)
