"""COCO: one JSON file of images, categories and annotations."""

from collections import defaultdict
from pathlib import Path
from typing import Any

from cupdisc.datasets.annotations.shapes import Annotated, Paint, Polygon, Shape
from cupdisc.datasets.grading import Patch
from cupdisc.errors import require_extra


def read(path: Path, content: dict[str, Any]) -> list[Annotated]:
    labels = {category["id"]: category["name"] for category in content["categories"]}
    shapes: dict[int, list[Shape]] = defaultdict(list)
    for annotation in content["annotations"]:
        drawn = annotation.get("segmentation") or []
        paints: list[Paint | None] = (
            [_runs(drawn, path)] if isinstance(drawn, dict) else [Polygon(points) for points in drawn]
        )
        shapes[annotation["image_id"]] += [
            Shape(labels[annotation["category_id"]], paint) for paint in paints or [None]
        ]
    if orphans := shapes.keys() - {image["id"] for image in content["images"]}:
        raise ValueError(f"it has outlines on image {orphans.pop()}, which it does not list")
    return [
        Annotated(path, image["file_name"], shapes[image["id"]], (image.get("height"), image.get("width")))
        for image in content["images"]
    ]


def _runs(encoded: dict[str, Any], path: Path) -> Paint:
    require_extra("formats", f"{path}: reading COCO brush masks", "pycocotools")
    from pycocotools import mask

    def brush(height: int, width: int) -> Patch:
        counts = encoded["counts"]
        if tuple(encoded["size"]) != (height, width) or (isinstance(counts, list) and sum(counts) != height * width):
            raise ValueError("a brush mask is not the size of its photo")
        packed = mask.frPyObjects(encoded, height, width) if isinstance(counts, list) else encoded
        return mask.decode(packed) > 0, (slice(0, height), slice(0, width))

    return brush
