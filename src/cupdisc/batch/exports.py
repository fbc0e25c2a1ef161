"""The files that a run writes for one photo."""

import io
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from cupdisc.batch.orders import BY_STRUCTURE, Outcome
from cupdisc.files import as_folder_name, checksum
from cupdisc.geometry import Mask, Window, sigmoid
from cupdisc.images.masks import palette_for, to_labels
from cupdisc.images.png import sparse_png
from cupdisc.inference.outline import Outline
from cupdisc.inference.result import Result
from cupdisc.task import Task

# Its folder, the suffix after the photo's name, and its content. The photo's own extension is kept, so that 1.jpg and
# 1.png never share.
type File = tuple[str, str, bytes]


def write(out: Path, name: str, file: File, outcome: Outcome) -> None:
    """The run has removed its own files. One that is left is a person's, unless it is ours cut short."""
    folder, suffix, content = file
    path = out / f"{folder}/{name}{suffix}"
    if path.is_file() and not content.startswith(path.read_bytes()):
        outcome["kept"].append(f"{folder}/{name}{suffix}")
    else:
        if not path.parent.is_dir():
            path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
    outcome["files"].append([folder, suffix, *checksum(content)])


def mask_files(task: Task, masks: Mask, window: Window, shape: tuple[int, int], *folders: str) -> Iterator[File]:
    """One label image. It cannot show structures that overlap, so those that may also get an image each."""
    yield "/".join(folders), ".png", sparse_png(to_labels(masks), window, shape, palette_for(len(masks)))
    if len(masks) > 1 and not task.nested:
        for structure, mask in zip(task.structures, masks, strict=True):
            folder = "/".join([folders[0] + BY_STRUCTURE, *folders[1:], as_folder_name(structure)])
            yield folder, ".png", sparse_png(mask.view(np.uint8), window, shape, palette_for(1))


def masks(result: Result, photo: Path) -> Iterator[File]:
    return _of_outline(result.consensus, "masks")


def raters(result: Result, photo: Path) -> Iterator[File]:
    for rater, outline in result.raters.items():
        yield from _of_outline(outline, "raters", *map(as_folder_name, rater.split("/")))


def probabilities(result: Result, photo: Path) -> Iterator[File]:
    window = result.consensus.crop.window(*result.shape)
    chances = (255 * sigmoid(result.consensus.within(window))).round().astype(np.uint8)
    for structure, values in zip(result.task.structures, chances, strict=True):
        yield f"probabilities/{as_folder_name(structure)}", ".png", sparse_png(values, window, result.shape)


def overlays(result: Result, photo: Path) -> Iterator[File]:
    result.plot(photo).save(buffer := io.BytesIO(), "JPEG", quality=90)
    yield "overlays", ".jpg", buffer.getvalue()


def contours(result: Result, photo: Path) -> Iterator[File]:
    content = {
        "height": result.shape[0],
        "width": result.shape[1],
        "consensus": _points(result.consensus),
        "raters": {rater: _points(outline) for rater, outline in result.raters.items()},
        **result.task.tabulation().profiles(result),
    }
    yield "contours", ".json", json.dumps(content).encode()


EXPORTERS = {export.__name__: export for export in (masks, raters, probabilities, overlays, contours)}


def _of_outline(outline: Outline, *folders: str) -> Iterator[File]:
    window = outline.crop.window_inside(outline.logits, *outline.shape)
    return mask_files(outline.task, outline.inside(window), window, outline.shape, *folders)


def _points(outline: Outline) -> dict[str, Any]:
    """A solid structure is one ring of x and y. Any other is a list of them, round each piece and hole."""
    if outline.task.solid:
        return {name: ring.round(2).tolist() for name, ring in outline.contours.items()}
    return {name: [ring.round(2).tolist() for ring in rings] for name, rings in outline.rings.items()}
