"""One photo, from its file to its row and its masks. Orders and outcomes are plain JSON, so that they can travel."""

import json
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from cupdisc.batch.orders import MAY_MEND, Options, Order, Outcome, failure, of_row
from cupdisc.errors import InputError, NotInstalledError, UnreachableError
from cupdisc.files import as_folder_name, checksum
from cupdisc.images.dicom import eye_in_header
from cupdisc.images.masks import write_labels
from cupdisc.images.storage import read_bytes
from cupdisc.inference.model import Load, Model
from cupdisc.inference.outline import Outline
from cupdisc.inference.result import Result

CODES: dict[type, str] = {UnreachableError: "unreachable", NotInstalledError: "not_installed"}


@lru_cache(maxsize=1)
def model_for(load: Load, path: str, identity: str, panel: tuple[str, ...], threads: int) -> Model:
    model = load(path, panel, threads)
    if model.card.identity != identity:
        raise InputError(f"{path}: is no longer the model that this run began with. Put that one back.")
    return model


def work(
    load: Load, view_of: Callable[[Result, Path], dict[str, Any]], options: Options, order: Order, threads: int
) -> Outcome:
    """Raises only for trouble that would hit every photo, such as a full disk."""
    model = model_for(load, options["model"], options["model_identity"], tuple(options["panel"]), threads)
    path = Path(order["path"])
    stamp = _stamp(path)  # First, so that a photo that changes while it is read is done again.
    try:
        result = model.predict(path, order["eye"], order["mm_per_pixel"])
    except InputError as error:
        outcome = failure(CODES.get(type(error), "unreadable"), str(error).removeprefix(f"{path}: "))
    else:
        outcome = of_row(result.row())
        if measured := result.measurements:
            outcome["basis"] = {"rim": measured.rim, "header": measured.header}
            writer = _Writer(Path(options["out"]), order["name"], outcome)
            for export in options["exports"]:
                getattr(writer, export)(result, str(path))
            if order["draw"] or (result.status == "review" and (result.quality or 0) < order["draw_below"]):
                outcome["view"] = view_of(result, path)
    row = outcome["row"]
    if row["status"] == "refused":
        row["eye"] = order["eye"] or eye_in_header(path)
    if row["reason_code"] not in MAY_MEND:
        outcome["stamp"] = stamp
    return outcome


def _stamp(path: Path) -> list[int] | None:
    with suppress(InputError, OSError):  # Reading the photo will say why.
        time = path.stat().st_mtime_ns
        return [*checksum(read_bytes(path)), time]
    return None


class _Writer:
    """A method for each of `orders.EXPORTS`. Names keep the photo's extension, so that 1.jpg and 1.png never share."""

    def __init__(self, out: Path, name: str, outcome: Outcome) -> None:
        self.out, self.name, self.outcome = out, name, outcome

    @contextmanager
    def _file(self, folder: str, suffix: str) -> Iterator[Path]:
        """The run has removed its own files. One that is left is a person's, unless it is ours cut short."""
        name = f"{folder}/{self.name}{suffix}"
        path = self.out / name
        path.parent.mkdir(parents=True, exist_ok=True)
        target = path.with_name(f".{os.getpid()}.partial{suffix}") if path.is_file() else path
        yield target
        content = target.read_bytes()
        self.outcome["files"].append([folder, suffix, *checksum(content)])
        if target != path and content.startswith(path.read_bytes()):
            target.replace(path)
        elif target != path:
            target.unlink()
            self.outcome["kept"].append(name)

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
