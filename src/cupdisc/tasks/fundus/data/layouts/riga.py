"""RIGA as released: a clean photo, and six copies of it with a rater's two curves drawn on each."""

from collections import defaultdict
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import cv2
import numpy as np

from cupdisc.datasets.grading import Grading
from cupdisc.datasets.layouts.tree import PICTURE, Tree
from cupdisc.datasets.records import Record, Source
from cupdisc.errors import InputError
from cupdisc.geometry import Mask, Pixels, window_of
from cupdisc.images.photo import as_photo
from cupdisc.task import Task
from cupdisc.tasks.fundus.data.outlines import mended

INK_THRESHOLDS = (30, 25, 20, 15)  # JPEG noise reaches 29, and low ones fuse close curves: lower only on failure.
LEAST_INK_PIXELS = 100
LEAST_HOLE_SHARE = 0.02


def read(tree: Tree) -> list[Record]:
    drawings: dict[tuple[Path, str], dict[str, Path]] = defaultdict(dict)
    for path, match in tree.find(rf"image(\d+)-([1-6]){PICTURE}"):
        drawings[path.parent, match[1]][f"r{match[2]}"] = path
    records = []
    for photo, match in tree.find(rf"image(\d+)prime{PICTURE}"):
        copies = drawings.pop((photo.parent, match[1]), {})
        sources: dict[str, Source] = {rater: Drawing(photo, path) for rater, path in copies.items()}
        records.append(tree.record(photo, sources, split=customary_split(match.string)))
    if records and drawings:
        folders = ", ".join(sorted({folder.name for folder, _ in drawings}))
        tree.findings.notes.append(f"Left out {len(drawings)} eyes in {folders}: they have no clean (prime) photo.")
    return records


def customary_split(name: str) -> str:
    return "test" if "magrabi" in name.lower() else "train"


@lru_cache(maxsize=4)
def _clean(photo: Path, version: int) -> Pixels:
    return as_photo(photo).pixels


@dataclass(frozen=True)
class Drawing:
    photo: Path
    copy: Path

    def __str__(self) -> str:
        return str(self.copy)

    def read(self, shape: tuple[int, int], task: Task) -> Grading | None:
        clean, drawn = _clean(self.photo, self.photo.stat().st_mtime_ns), as_photo(self.copy).pixels
        if drawn.shape != clean.shape:
            raise InputError(f"{self}: is not the size of {self.photo.name}. Download it again.")
        red, green, blue = cv2.split(cv2.absdiff(clean, drawn))
        change = cv2.max(cv2.max(red, green), blue)
        ink = _without_specks(change > INK_THRESHOLDS[0])
        if not ink.any():
            return None  # A bare copy stands in for a missing rater.
        window = window_of(ink, margin=int(0.05 * min(shape)))
        for threshold in INK_THRESHOLDS:
            if found := _regions(_without_specks(change[window] > threshold)):
                return mended((found[0], window), (found[1], window), self)
        raise InputError(f"{self}: its ink does not make two closed curves. Move it out of the folder to leave it out.")


def _without_specks(ink: Mask) -> Mask:
    _, parts, stats, _ = cv2.connectedComponentsWithStats(ink.view(np.uint8))
    return (stats[:, cv2.CC_STAT_AREA] >= LEAST_INK_PIXELS)[parts] & ink


def _regions(ink: Mask) -> tuple[Mask, Mask] | None:
    """The disc and the cup, each out to the middle of its stroke."""
    _, parts, stats, _ = cv2.connectedComponentsWithStats((~ink).view(np.uint8), connectivity=4)
    outside, areas = parts[0, 0], stats[:, cv2.CC_STAT_AREA]
    enclosed = [part for part in range(1, len(areas)) if part != outside]
    holes = [parts == part for part in enclosed if areas[part] >= LEAST_HOLE_SHARE * areas[enclosed].sum()]
    if len(holes) < 2:
        return None
    # Whether the rim is a ring or, where the curves touch, a crescent, the cup is the more solid hole.
    cup = max(
        holes, key=lambda hole: hole.sum() / cv2.contourArea(cv2.convexHull(cv2.findNonZero(hole.view(np.uint8))))
    )
    rim = np.any([hole for hole in holes if hole is not cup], 0)
    to_outside, to_rim, to_cup = (
        cv2.distanceTransform((~region).view(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_5)
        for region in (parts == outside, rim, cup)
    )
    return np.minimum(to_rim, to_cup) <= to_outside, to_cup <= np.minimum(to_rim, to_outside)
