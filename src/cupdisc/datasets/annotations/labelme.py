"""LabelMe: a JSON file a photo."""

import base64
import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from cupdisc.datasets.annotations.shapes import Annotated, Paint, Polygon, Shape, box_at
from cupdisc.datasets.grading import Patch
from cupdisc.datasets.matching import stem_of
from cupdisc.files import write_json
from cupdisc.geometry import Floats, ellipse
from cupdisc.images.storage import open_image


def read(path: Path, content: dict[str, Any]) -> list[Annotated]:
    shapes = [Shape(shape["label"], _paint(shape, path)) for shape in content["shapes"]]
    flags = [flag for flag, ticked in (content.get("flags") or {}).items() if ticked]
    photo = (content.get("imagePath") or "").replace("\\", "/")
    renamed = stem_of(path.stem) != stem_of(photo)  # Renaming files leaves imagePath as it was.
    return [
        Annotated(
            path,
            photo,
            shapes,
            (content.get("imageHeight", 0), content.get("imageWidth", 0)),
            tags=flags,
            other_name=path.name if renamed else "",
            if_both="The file's name says one and its imagePath the other: make them agree.",
            beside=True,
        )
    ]


def _paint(shape: dict[str, Any], path: Path) -> Paint | None:
    points = shape["points"]

    def brush(height: int, width: int) -> Patch:
        image = open_image(base64.b64decode(shape["mask"]), path)
        left, top = np.min(points, 0).astype(int).tolist()
        window = box_at(top, left, image.height, image.width, height, width)
        return np.asarray(image.convert("L")) > 0, window

    match shape.get("shape_type") or "polygon":
        case "polygon" | "linestrip":
            return Polygon(points)
        case "circle":
            radius = math.dist(*points)
            return Polygon(ellipse(points[0][0], points[0][1], radius, radius))
        case "mask":
            return brush
    return None


def write(path: Path, photo: str, size: tuple[int, int], polygons: Sequence[tuple[str, Floats]]) -> None:
    shapes = [
        {"label": label, "points": points.round(2).tolist(), "group_id": None, "shape_type": "polygon", "flags": {}}
        for label, points in polygons
    ]
    about = {"imagePath": photo, "imageData": None, "imageHeight": size[0], "imageWidth": size[1]}
    write_json(path, {"version": "5.0.1", "flags": {}, "shapes": shapes} | about)
