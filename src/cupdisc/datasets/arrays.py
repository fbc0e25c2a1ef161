"""A data set of arrays, kept in a private temporary folder for as long as it is in use."""

import shutil
import tempfile
import weakref
from collections.abc import Mapping, Sequence, Sized
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from cupdisc.datasets.given import grading_of
from cupdisc.datasets.manifest import write_manifest
from cupdisc.datasets.reading import read_datasets
from cupdisc.datasets.records import Record, Source
from cupdisc.datasets.writing import TEMPORARY, save_grading, write_task
from cupdisc.errors import InputError, raise_all
from cupdisc.files import absolute, as_folder_name
from cupdisc.images.raw import Raw, read_raw
from cupdisc.task import Task


class ArrayDataset(PathLike[str]):
    """It goes wherever a data set's path does. Its files are deleted with it."""

    def __init__(
        self,
        pictures: Sequence[Any],
        masks: Sequence[Any] | Mapping[str, Sequence[Any]],
        task: Task,
        raters: Sequence[str] | None,
        details: Mapping[str, Sequence[Any]],
        name: str,
    ) -> None:
        """`details` are columns of a manifest, each with a value for every picture."""
        by_rater = masks if isinstance(masks, Mapping) else {}
        columns: dict[str, Sized] = {f"masks[{rater!r}]": own for rater, own in by_rater.items()}
        for what, values in {**(columns or {"masks": masks}), **details}.items():
            if len(values) != len(pictures) or not len(values):
                raise InputError(f"There are {len(pictures)} pictures, but {len(values)} of {what}. Give one for each.")
        temporary = tempfile.mkdtemp(prefix=TEMPORARY)
        weakref.finalize(self, shutil.rmtree, temporary, ignore_errors=True)
        self._folder, self._task = Path(temporary, as_folder_name(name)), task
        (self._folder / "photos").mkdir(parents=True)
        records = []
        for index, picture in enumerate(pictures):
            drawn = {rater: own[index] for rater, own in by_rater.items()} or _by_rater(masks[index], raters, index)  # type: ignore[index]
            about = {column: _cell(values[index]) for column, values in details.items()}
            records.append(self._record(index, picture, drawn, about))
        write_manifest(records, self._folder / "manifest.csv")
        write_task(task, self._folder)
        raise_all(read_datasets(self._folder, task=task).findings.errors)

    def __fspath__(self) -> str:
        return str(self._folder)

    def _record(self, index: int, picture: Any, drawn: Mapping[Any, Any], about: dict[str, Any]) -> Record:
        if isinstance(picture, str | PathLike):
            photo, raw = absolute(Path(picture)), read_raw(Path(picture))
        else:
            photo = self._folder / "photos" / f"{index:05}.npy"
            raw = (
                read_raw(picture) if hasattr(picture, "getexif") else Raw.of(np.asarray(picture), f"pictures[{index}]")
            )
            np.save(photo, raw.values)
        shape, dataset, sources = (raw.height, raw.width), self._folder.name, dict[str, Source]()
        for rater, labels in drawn.items():
            if labels is not None:
                grading = grading_of(labels, shape, self._task, f"The mask of picture {index} by {rater}")
                name = f"masks/{len(sources)}/{index:05}"
                sources[f"{dataset}/{rater}"] = save_grading(grading, shape, self._task, self._folder, name)
        return Record(photo, dataset, sources, task=self._task, **about)


def _by_rater(masks: Any, raters: Sequence[str] | None, index: int) -> Mapping[Any, Any]:
    """One picture's masks. A lone label image is one rater's."""
    if isinstance(masks, Mapping):
        return masks
    lone = masks is None or isinstance(masks, str | PathLike) or getattr(masks, "ndim", None) == 2
    masks = [masks] if lone else masks
    names = [f"rater{number}" for number in range(1, len(masks) + 1)] if raters is None else raters
    if len(names) != len(masks) or len(set(names)) < len(names):
        raise InputError(
            f"masks[{index}] holds {len(masks)} masks for {len(set(names))} raters. Give (pictures, raters, height, "
            "width), with None where a rater did not grade."
        )
    return dict(zip(names, masks, strict=True))


def _cell(value: Any) -> str:
    return "" if value is None else str(value)
