"""Synthetic 16-bit pictures of separate structures with a known truth, and synthetic raters with planted habits."""

from collections.abc import Mapping
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator
from PIL import Image

from cupdisc.datasets.grading import Grading
from cupdisc.datasets.manifest import write_manifest
from cupdisc.datasets.records import Record
from cupdisc.datasets.synthetic import SyntheticRater, split_of, who_grades
from cupdisc.datasets.writing import save_grading
from cupdisc.errors import InputError
from cupdisc.files import as_folder_name
from cupdisc.geometry import Floats, sigmoid
from cupdisc.images.masks import from_labels, to_labels, write_labels
from cupdisc.tables import write_table
from cupdisc.task import Task

HEIGHT, WIDTH = 96, 128
MOST_STRUCTURES = 6
SHARE_ABSENT = 0.4  # Of pictures without the last structure.
BACKGROUND, CONTRAST, NOISE = 20_000, 16_000, 500  # In 16-bit levels.


def _reaches(task: Task, rng: Generator) -> Floats:
    """(S, H, W): each pixel's distance from a lumpy structure's centre, as a share of the way to its edge."""
    count, reaches = len(task.structures), []
    places = np.add.outer(1j * np.arange(HEIGHT), np.arange(WIDTH)) + 0.5 + 0.5j
    # Each has a cell of its own, in any order, so that only its look tells which it is.
    rows, columns = (1, 1) if task.nested or count == 1 else (2, max(2, -(-count // 2)))
    room = min(HEIGHT / rows, WIDTH / columns) / 2
    for cell in rng.permutation(rows * columns)[:count]:
        row, column = divmod(cell, columns)
        centre = complex((column + 0.5) * WIDTH / columns, (row + 0.5) * HEIGHT / rows)
        offsets = places - centre - complex(*rng.uniform(-0.15, 0.15, 2)) * room
        lumps = sum(rng.uniform(0, 0.1) * np.cos(k * np.angle(offsets) + rng.uniform(0, 7)) for k in (2, 3))
        reaches.append(np.abs(offsets) / (room * rng.uniform(0.4, 0.62) * (1 + lumps)))
    while len(reaches) < count:
        reaches.append(reaches[-1] / rng.uniform(0.5, 0.7))
    if rng.random() < SHARE_ABSENT:
        reaches[-1] = np.full((HEIGHT, WIDTH), np.inf)
    return np.stack(reaches)


def _picture(reaches: Floats, rng: Generator) -> Floats:
    """The structures are by turns brighter and darker than the background, each by less than the one before."""
    pixels = cv2.resize(rng.normal(BACKGROUND, 2 * NOISE, (6, 8)), (WIDTH, HEIGHT), interpolation=cv2.INTER_CUBIC)
    for index, reach in enumerate(reaches):
        level = BACKGROUND + CONTRAST * (-1) ** index / (1 + index // 2)
        pixels += sigmoid((1 - reach) * 16) * (level - pixels)
    return pixels + rng.normal(0, NOISE, pixels.shape)


def write_synthetic_pictures(
    folder: Path, task: Task, pictures: int, seed: int, raters: Mapping[str, SyntheticRater]
) -> Path:
    """Write pictures, masks, `truth.csv` and a manifest, and return the manifest's path."""
    count, records, truths, dataset = len(task.structures), [], [], folder.absolute().name
    if count > MOST_STRUCTURES:
        raise InputError(f"A synthetic picture has room for {MOST_STRUCTURES} structures. Name fewer.")
    (folder / "photos").mkdir(parents=True, exist_ok=True)
    for index in range(pictures):
        rng, name = np.random.default_rng([seed, index]), f"picture{index:04}"
        reaches, photo = _reaches(task, rng), folder / "photos" / f"{name}.png"
        Image.fromarray(_picture(reaches, rng).clip(0, 2**16 - 1).astype(np.uint16)).save(photo)
        sources = {}
        for rater in who_grades(raters, rng):
            edges = rng.normal(1 + raters[rater].bias, raters[rater].noise, (count, 1, 1))
            drawn = Grading.of_masks(from_labels(to_labels(reaches < edges), count, task.nested))
            file = f"masks/{name}-{as_folder_name(rater)}"
            sources[f"{dataset}/{rater}"] = save_grading(drawn, (HEIGHT, WIDTH), task, folder, file)
        write_labels(to_labels(reaches < 1), folder / "truth" / f"{name}.png")
        records.append(Record(photo, dataset, sources, split=split_of(index), patient=name, task=task))
        truth = Grading.of_masks(reaches < 1).quantities(task)
        truths.append({"photo": f"photos/{name}.png", "mask": f"truth/{name}.png", **truth})
    write_table(folder / "truth.csv", ["photo", "mask", *task.quantities], truths)
    write_manifest(records, folder / "manifest.csv")
    return folder / "manifest.csv"
