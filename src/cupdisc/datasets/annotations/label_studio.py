"""Label Studio's JSON export: a list of tasks, each with its raters' annotations."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np

from cupdisc.datasets.annotations.shapes import Annotated, Paint, Shape, polygon
from cupdisc.datasets.grading import Patch
from cupdisc.geometry import Pixels, ellipse
from cupdisc.images.photo import PHOTO_SUFFIXES


def read(path: Path, tasks: list[dict[str, Any]]) -> Iterator[Annotated]:
    for task in tasks:
        # The key is the project's choice, and the value a URL that may carry the path in its query.
        names = (unquote(part).rpartition("=")[2] for value in task["data"].values() for part in str(value).split("?"))
        photo = next((name for name in names if name.lower().endswith(tuple(PHOTO_SUFFIXES))), "")
        for annotation in task.get("annotations") or task.get("completions") or ():
            if not (annotation.get("was_cancelled") or annotation.get("skipped")):
                items, who = [item for item in annotation["result"] if "value" in item], annotation.get("completed_by")
                sizes = (
                    (item["original_height"], item["original_width"]) for item in items if "original_height" in item
                )
                shapes = [Shape(label, _paint(item)) for item in items for label in _labels(item)]
                yield Annotated(
                    path, photo, shapes, next(sizes, None), str(who["id"] if isinstance(who, dict) else who or "")
                )


def _labels(item: dict[str, Any]) -> list[str]:
    labels = item["value"].get(item["type"])
    return [label for label in labels if isinstance(label, str)] if isinstance(labels, list) else []


def _paint(item: dict[str, Any]) -> Paint | None:
    value = item["value"]
    percent = np.array([item.get("original_width", 0), item.get("original_height", 0)]) / 100

    def brush(height: int, width: int) -> Patch:
        alpha = decode_runs(value["rle"], 4 * height * width).reshape(height, width, 4)[..., 3]
        return alpha >= 128, (slice(0, height), slice(0, width))

    if "points" in value:
        return polygon(value["points"] * percent)
    if "radiusX" in value:
        (x, y), (across, down) = [value["x"], value["y"]] * percent, [value["radiusX"], value["radiusY"]] * percent
        return polygon(ellipse(x, y, across, down, value.get("rotation", 0)))
    return brush if "rle" in value else None


def decode_runs(data: list[int], expected: int) -> Pixels:
    """The brush's bit-packed run lengths."""
    bits, position = "".join(f"{byte:08b}" for byte in data), 0

    def take(count: int) -> int:
        nonlocal position
        position += count
        return int(bits[position - count : position], 2)

    if take(32) != expected:
        raise ValueError("a brush mask is not the size of its photo")
    word, widths = take(5) + 1, [take(4) + 1 for _ in range(4)]
    values, done = np.zeros(expected, np.uint8), 0
    while done < expected:
        repeats, length = take(1), take(widths[take(2)]) + 1
        values[done : done + length] = take(word) if repeats else [take(word) for _ in range(length)]
        done += length
    return values
