"""Label Studio's JSON export: a list of tasks, each with its raters' annotations."""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np

from cupdisc.datasets.annotations.shapes import UNNAMED, Annotated, Paint, Polygon, Shape
from cupdisc.datasets.grading import Patch
from cupdisc.errors import InputError
from cupdisc.geometry import Pixels, ellipse
from cupdisc.images.storage import PHOTO_SUFFIXES

TAG_TYPES = ("choices", "taxonomy", "textarea", "rating", "number", "datetime")


def read(path: Path, tasks: list[dict[str, Any]]) -> Iterator[Annotated]:
    for task in tasks:
        photos = {key: name for key, value in task["data"].items() if (name := _photo_in(value))}
        for annotation in task.get("annotations") or task.get("completions") or ():
            if annotation.get("was_cancelled") or annotation.get("skipped"):
                continue
            who = annotation.get("completed_by")
            by_photo = defaultdict(list)
            for item in filter(lambda item: "value" in item, annotation["result"]):
                by_photo[_drawn_on(item, photos, path)].append(item)
            for photo, items in by_photo.items():
                sizes = (
                    (item["original_height"], item["original_width"]) for item in items if "original_height" in item
                )
                tags = [label for item in items if item["type"] in TAG_TYPES for label in _labels(item)]
                rater = str(who["id"] if isinstance(who, dict) else who or "")
                yield Annotated(path, photo, _shapes(items), next(sizes, None), rater, tags)


def _photo_in(value: object) -> str | list[str]:
    """The value is a URL that may carry the path in its query, or a list of them."""
    if isinstance(value, list):
        return names if all(names := [str(_photo_in(url)) for url in value]) else ""
    names = [unquote(re.sub(r"^\w+=", "", part)) for part in re.split("[?&]", str(value))]
    return next((name for name in names if name.lower().endswith(tuple(PHOTO_SUFFIXES))), "")


def _drawn_on(item: dict[str, Any], photos: dict[str, str | list[str]], path: Path) -> str:
    """`to_name` is a picture on the project's screen, which is most often named like its key in the data."""
    shown = photos.get(item.get("to_name", ""))
    if shown is None and len(set(map(str, photos.values()))) > 1:
        if item["type"] in TAG_TYPES:
            return ""  # Said of the task, and of no one photo.
        raise InputError(
            f"{path}: a task has several photos ({', '.join(photos)}), and none is called {item.get('to_name')!r}, "
            "which was drawn on. Rename that photo's key in the tasks' data to it."
        )
    shown = shown or next(iter(photos.values()), "")
    return shown[item.get("item_index") or 0] if isinstance(shown, list) else shown


def _shapes(items: list[dict[str, Any]]) -> list[Shape]:
    """A region may come twice under one id: once as a bare shape, and once with its labels."""
    regions = [item for item in items if item["type"] not in TAG_TYPES]
    labelled = {item.get("id") for item in regions if _labels(item)} - {None}
    return [
        Shape(label, _paint(item))
        for item in regions
        for label in _labels(item) or [UNNAMED] * (item.get("id") not in labelled)
    ]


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
        return Polygon(np.reshape(value["points"], (-1, 2)) * percent)
    if "radiusX" in value:
        (x, y), (across, down) = [value["x"], value["y"]] * percent, [value["radiusX"], value["radiusY"]] * percent
        return Polygon(ellipse(x, y, across, down, value.get("rotation", 0)))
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
