"""One rater's outlines as a program gives them: an array of labels, or a mask file."""

from pathlib import Path
from typing import Any

import numpy as np

from cupdisc.datasets.grading import Grading
from cupdisc.datasets.records import Choices
from cupdisc.datasets.sources import LabelImage, decide_convention
from cupdisc.errors import InputError
from cupdisc.task import Task


def grading_of(labels: Any, shape: tuple[int, int], task: Task, where: str) -> Grading:
    if isinstance(labels, Grading):
        return labels
    if isinstance(labels, str | Path):
        return LabelImage(Path(labels), convention=decide_convention([Path(labels)], Choices(), where)).read(shape)
    labels, whole = np.asarray(labels), (slice(0, shape[0]), slice(0, shape[1]))
    if labels.shape != shape or labels.max() > len(task.structures):
        raise InputError(f"{where}: give labels from 0 to {len(task.structures)}, in the photo's shape of {shape}.")
    return Grading.of((labels > 0, whole), (labels > 1, whole), where)
