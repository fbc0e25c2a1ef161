"""One photo, from its file to its row and its masks. Orders and outcomes are plain JSON, so that they can travel."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from cupdisc.batch.orders import Options, Order, Outcome, failure
from cupdisc.errors import InputError, UnreachableError
from cupdisc.files import as_folder_name
from cupdisc.images.masks import write_labels
from cupdisc.inference.model import Model, load
from cupdisc.inference.result import Outline, Result
from cupdisc.inference.views import view_of


@lru_cache(maxsize=1)
def model_for(path: str, identity: str, panel: tuple[str, ...], threads: int) -> Model:
    model = load(path, panel, threads)
    if model.card.identity != identity:
        raise InputError(f"{path}: is no longer the model that this run began with. Put that one back.")
    return model


def work(options: Options, order: Order, threads: int = 1) -> Outcome:
    """Raises only for trouble that would hit every photo, such as a full disk."""
    model = model_for(options["model"], options["model_identity"], tuple(options["panel"]), threads)
    path = order["path"]
    try:
        result = model.predict(path, order["eye"], order["mm_per_pixel"])
    except InputError as error:
        code = "unreachable" if isinstance(error, UnreachableError) else "unreadable"
        return failure(code, str(error).removeprefix(f"{path}: "))
    outcome: Outcome = {"row": result.row(), "files": {}, "view": None}
    if result.quality is not None:
        writer = _Writer(Path(options["out"]), order["name"], outcome["files"])
        for export in options["exports"]:
            getattr(writer, export)(result, path)
        outcome["row"]["mask"] = f"masks/{order['name']}.png" if "masks" in options["exports"] else ""
        if order["draw"] or (result.status == "review" and result.quality < order["draw_below"]):
            outcome["view"] = view_of(result, path)
    return outcome


class _Writer:
    """A method for each of `orders.EXPORTS`. Names keep the photo's extension, so that 1.jpg and 1.png never share."""

    def __init__(self, out: Path, name: str, sizes: dict[str, int]) -> None:
        self.out, self.name, self.sizes = out, name, sizes

    @contextmanager
    def _file(self, folder: str, suffix: str) -> Iterator[Path]:
        name = f"{folder}/{self.name}{suffix}"
        path = self.out / name
        path.parent.mkdir(parents=True, exist_ok=True)
        yield path
        self.sizes[name] = path.stat().st_size

    def masks(self, result: Result, photo: str) -> None:
        with self._file("masks", ".png") as path:
            write_labels(result.mask, path)

    def raters(self, result: Result, photo: str) -> None:
        for rater, outline in result.raters.items():
            with self._file(f"raters/{'/'.join(map(as_folder_name, rater.split('/')))}", ".png") as path:
                write_labels(outline.mask, path)

    def probabilities(self, result: Result, photo: str) -> None:
        for structure in ("disc", "cup"):
            with self._file(f"probabilities/{structure}", ".png") as path:
                Image.fromarray((255 * getattr(result, structure)).round().astype(np.uint8)).save(
                    path, compress_level=1
                )

    def overlays(self, result: Result, photo: str) -> None:
        with self._file("overlays", ".jpg") as path:
            result.plot(photo).save(path, quality=90)

    def contours(self, result: Result, photo: str) -> None:
        assert result.measurements
        content = {
            "height": result.shape[0],
            "width": result.shape[1],
            "consensus": _points(result.consensus),
            "raters": {rater: _points(outline) for rater, outline in result.raters.items()},
            "rim_profile": [round(rim, 4) for rim in result.measurements.rim_profile],
        }
        with self._file("contours", ".json") as path:
            path.write_text(json.dumps(content), encoding="utf-8")


def _points(outline: Outline) -> dict[str, Any]:
    return {structure: points.astype(float).round(2).tolist() for structure, points in outline.contours.items()}
