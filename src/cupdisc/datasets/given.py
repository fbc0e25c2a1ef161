"""One rater's outlines as a program gives them: an array, or mask files."""

from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from cupdisc.datasets.grading import Grading, Patch, whole_picture
from cupdisc.datasets.records import Choices
from cupdisc.datasets.sources import LabelImage, MaskFiles, check_size
from cupdisc.errors import InputError
from cupdisc.images.labels import inside
from cupdisc.task import Task


def grading_of(labels: Any, shape: tuple[int, int], task: Task, where: str) -> Grading:
    """From a label image as a file or an (H, W) array, or from a Grading; or from a mask for each structure.

    Those are an (S, H, W) array, or a list or dict of files and arrays, in which None is not graded.
    """
    names, labelling = task.structures, task.labelling()
    if isinstance(labels, Grading):
        if len(labels.masks) != len(names):
            raise InputError(f"{where}: has {len(labels.masks)} structures. Give {', '.join(names)}.")
        return labels
    if isinstance(labels, str | PathLike):
        path = Path(labels)
        if not path.is_file():
            raise InputError(f"{path}: there is no such file. Check the path.")
        convention = labelling.convention([path], Choices(), str(path), partial=True)
        return LabelImage(path, convention=convention).read(shape, task)
    if isinstance(labels, Mapping):
        if unknown := labels.keys() - set(names):
            raise InputError(f"{where}: {min(map(repr, unknown))} is no structure. Choose from: {', '.join(names)}.")
        labels = [labels.get(name) for name in names]
    if not (isinstance(labels, list | tuple) and len(labels) == len(names) and all(map(_is_mask, labels))):
        labels = _numbers(labels, where)
        if labels.ndim == 2 or labels.shape == (*shape, 3):
            check_size(where, labels.shape[:2], shape)
            return labelling.read_array(labels, where)
        if labels.shape != (len(names), *shape):
            raise InputError(
                f"{where}: has the shape {labels.shape}. Give labels of shape {shape}, "
                f"or a mask for each structure as {(len(names), *shape)}."
            )
    if all(mask is None for mask in labels):
        raise InputError(f"{where}: grades no structure. Leave this rater out.")
    return labelling.grading([_patch(mask, shape, task, where) for mask in labels], where)


def _is_mask(mask: Any) -> bool:
    return mask is None or isinstance(mask, str | PathLike) or np.ndim(mask) >= 2


def _numbers(values: Any, where: str) -> Any:
    try:
        array = np.asarray(values)
    except ValueError:
        array = np.asarray(None)
    if array.dtype.kind not in "buif":
        raise InputError(f"{where}: is a {type(values).__name__}. Give an array of labels, or a mask file.")
    return np.nan_to_num(array)


def _patch(mask: Any, shape: tuple[int, int], task: Task, where: str) -> Patch | None:
    if mask is None:
        return None
    if isinstance(mask, str | PathLike):
        return task.labelling().read_masks(MaskFiles((Path(mask), "ungraded")), shape)[0]
    values = _numbers(mask, where)
    if values.shape != shape:
        raise InputError(f"{where}: has a mask of shape {values.shape}. Give each in the picture's shape of {shape}.")
    return inside(values), whole_picture(shape)
