"""The disc's and the cup's outlines on the photo."""

from cupdisc.geometry import STRUCTURES, Crop, Floats, contour
from cupdisc.rays import RAYS, radii

__all__ = ["RAYS", "contours", "radii"]


def contours(levels: Floats, crop: Crop) -> dict[str, Floats]:
    return {name: contour(structure, crop) for name, structure in zip(STRUCTURES, levels, strict=True)}
