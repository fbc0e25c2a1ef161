"""Synthetic carelessness: the setting in which methods that weigh their raters should differ from a vote."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from cupdisc.datasets.grading import Grading
from cupdisc.datasets.orientation import read_upright
from cupdisc.datasets.records import Dataset, Record, raters_of
from cupdisc.geometry import bounding_square, signed_distance
from cupdisc.panels import members, own_name
from cupdisc.task import Task

GROWTH, MOST_SHIFT = 0.08, 0.11  # In diameters.


def with_careless(dataset: Dataset, raters: Sequence[str], seed: int = 0) -> Dataset:
    """These raters' outlines of the training photos are grown, and shifted at random. No file is touched."""
    chosen = members(raters, raters_of(dataset.records))

    def spoil(record: Record) -> Record:
        spoilt = {rater: _Careless(record, rater, seed) for rater in record.raters if rater in chosen}
        return replace(record, sources=record.sources | spoilt) if record.split == "train" else record

    return replace(dataset, records=list(map(spoil, dataset.records)))


@dataclass(frozen=True)
class _Careless:
    record: Record
    rater: str
    seed: int

    def __str__(self) -> str:
        return str(self.record.sources[self.rater])

    def read(self, shape: tuple[int, int], task: Task) -> Grading | None:
        if not (grading := read_upright(self.record.sources[self.rater], self.record, shape)):
            return None
        # By the outline itself, so that it slips the same way whenever it is read, and wherever its file is.
        rng = np.random.default_rng([self.seed, zlib.crc32(f"{own_name(self.rater)} {grading.digest}".encode())])
        return regrown(grading, task, shape, GROWTH, rng.uniform(-MOST_SHIFT, MOST_SHIFT, 2).tolist())


def regrown(grading: Grading, task: Task, shape: tuple[int, int], growth: float, shift: Sequence[float]) -> Grading:
    """The innermost structure with its edge moved outwards, then shifted across and down, in the outermost's diameters.

    It stays inside the one before it. Where structures do not nest, each is its own innermost and outermost.
    """
    margin = round(max(grading.masks.shape[1:]) * (growth + max(map(abs, shift)))) + 2
    rows, columns = (
        slice(max(span.start - margin, 0), min(span.stop + margin, end))
        for span, end in zip(grading.window, shape, strict=True)
    )
    masks = grading.on((rows, columns))
    for index in range(len(masks))[-1 if task.nested else 0 :]:
        if masks[index].any():
            diameter = bounding_square(masks[0 if task.nested else index]).side
            move = np.column_stack([np.eye(2), diameter * np.array(shift)])
            levels = signed_distance(masks[index]) + np.float32(growth * diameter)
            masks[index] = cv2.warpAffine(levels, move, masks.shape[:0:-1], borderValue=(-1,)) > 0
    return Grading.of_masks(np.logical_and.accumulate(masks) if task.nested else masks, grading.graded, (rows, columns))
