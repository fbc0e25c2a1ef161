"""ImageJ: `.roi` files, or a zip of them, named after the photo."""

import math
from collections.abc import Iterable
from itertools import islice
from pathlib import Path

import numpy as np

from cupdisc.datasets.annotations.shapes import UNNAMED, Annotated, Polygon, Shape
from cupdisc.errors import require_extra
from cupdisc.geometry import Floats, ellipse

MOVE, CLOSE = 0, 4  # Java's path segments. Those between are Bézier curves of that degree.
MOST_SPLINE_NODES = 1000  # With more, a spline is its polygon.
ALONG = np.linspace(0, 1, 24, endpoint=False)[:, None]  # Where each piece of a curve is sampled.


def read(path: Path, photo: str, rois: Iterable[tuple[str, bytes]]) -> list[Annotated]:
    require_extra("formats", f"{path}: reading ImageJ ROIs", "roifile")
    from roifile import ROI_OPTIONS, ROI_TYPE, ImagejRoi

    shapes = []
    for name, data in rois:
        roi = ImagejRoi.frombytes(data)
        label = name if any(map(str.isalpha, name)) else UNNAMED  # ImageJ's own are a position, such as 0312-0458.
        if roi.multi_coordinates is not None:
            shapes += [Shape(label, Polygon(part)) for part in _parts(roi.multi_coordinates.tolist()) if len(part) > 2]
        elif roi.roitype == ROI_TYPE.OVAL:  # The library would give a coarse polygon.
            fine = (roi.xd, roi.yd, roi.widthd, roi.heightd)
            left, top, width, height = (
                fine if roi.subpixelrect else (roi.left, roi.top, roi.right - roi.left, roi.bottom - roi.top)
            )
            shapes.append(Shape(label, Polygon(ellipse(left + width / 2, top + height / 2, width / 2, height / 2))))
        elif roi.roitype in (ROI_TYPE.LINE, ROI_TYPE.POINT, ROI_TYPE.ANGLE, ROI_TYPE.RECT):
            shapes.append(Shape(label or roi.roitype.name.lower(), None))
        else:
            points = np.array(roi.coordinates(), float)
            curved = roi.options & ROI_OPTIONS.SPLINE_FIT and 3 <= len(points) <= MOST_SPLINE_NODES
            shapes.append(Shape(label, Polygon(_spline(points) if curved else points)))
    return [Annotated(path, photo, shapes, as_stored=True)]


def _spline(nodes: Floats) -> Floats:
    """ImageJ's closed cubic spline, whose parameter grows by the square root of each side's length."""
    ahead = np.roll(nodes, -1, 0)
    spans = np.sqrt(np.linalg.norm(ahead - nodes, axis=1)).clip(0.001)
    slopes, to_next = (ahead - nodes) / spans[:, None], np.roll(np.diag(spans), 1, 1)
    system = to_next + to_next.T + 2 * np.diag(spans + np.roll(spans, 1))
    bends = np.linalg.solve(system, 6 * (slopes - np.roll(slopes, 1, 0)))  # Second derivatives at the nodes.

    def pull(share: Floats, points: Floats, bends: Floats) -> Floats:
        return share * points[:, None] + (share**3 - share) * (bends * spans[:, None] ** 2 / 6)[:, None]

    return (pull(1 - ALONG, nodes, bends) + pull(ALONG, ahead, np.roll(bends, -1, 0))).reshape(-1, 2)


def _parts(path: list[float]) -> list[Floats]:
    """The polygons of a composite shape, whose curves the library does not read."""
    parts: list[list[Floats]] = []
    numbers = iter(path)
    for segment in map(int, numbers):
        if not MOVE <= segment <= CLOSE:
            raise ValueError(f"a shape has a segment of kind {segment}")
        if segment == CLOSE:
            continue
        points = np.array(list(islice(numbers, 2 * max(segment, 1)))).reshape(max(segment, 1), 2)
        if segment == MOVE:
            parts.append([points])
            continue
        if segment > 1:
            controls = [parts[-1][-1][-1], *points]
            weights = [math.comb(segment, k) * ALONG**k * (1 - ALONG) ** (segment - k) for k in range(segment + 1)]
            parts[-1].append(np.hstack(weights) @ np.array(controls))
        parts[-1].append(points[-1:])
    return [np.concatenate(part) for part in parts]
