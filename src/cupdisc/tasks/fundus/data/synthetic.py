"""Synthetic eyes: fundus-like photos with a known truth, and synthetic raters with planted habits."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator
from PIL import Image

from cupdisc.datasets.manifest import write_manifest
from cupdisc.datasets.records import Record
from cupdisc.datasets.sources import LabelImage
from cupdisc.datasets.synthetic import SyntheticRater, split_of, who_grades
from cupdisc.geometry import Floats, Pixels, sigmoid
from cupdisc.images.masks import to_labels, write_labels
from cupdisc.tables import write_table
from cupdisc.tasks.fundus.task import FUNDUS

PHOTO_SIZE = 512
GLAUCOMA_FROM = 0.6  # The ratio at which half of the synthetic eyes are labelled glaucoma.


@dataclass(frozen=True)
class SyntheticEye:
    """Two upright ellipses of the same proportions, in pixels."""

    x: float
    y: float
    height: float  # The disc's.
    width: float
    vcdr: float
    cup_offset: float  # Sideways, as a share of the rim's width.

    @classmethod
    def random(cls, rng: Generator) -> SyntheticEye:
        side, height = rng.choice([-1, 1]), PHOTO_SIZE * rng.uniform(0.15, 0.2)
        x, y = PHOTO_SIZE * (0.5 + side * rng.uniform(0.05, 0.27)), PHOTO_SIZE * rng.uniform(0.42, 0.58)
        return cls(x, y, height, height * rng.uniform(0.88, 1), rng.uniform(0.25, 0.78), -side * rng.uniform(0, 0.3))

    def depths(self) -> Floats:
        """(2, H, W): about how many pixels each one lies inside the disc and the cup."""
        ys, xs = np.ogrid[:PHOTO_SIZE, :PHOTO_SIZE]
        across = ((xs + 0.5 - self.x) * self.height / self.width).astype(np.float32)
        down, radius = (ys + 0.5 - self.y).astype(np.float32), float(self.height / 2)
        cup = float(radius * self.vcdr)
        return np.stack(
            [radius - np.hypot(across, down), cup - np.hypot(across - (radius - cup) * float(self.cup_offset), down)]
        )

    def labels(self) -> Pixels:
        return to_labels(self.depths() > 0)

    def as_drawn_by(self, rater: SyntheticRater, rng: Generator) -> SyntheticEye:
        dx, dy, dratio = rng.normal(0, rater.noise, 3)
        vcdr = float(np.clip(self.vcdr + rater.bias + dratio, 0.05, 0.97))
        return replace(self, x=self.x + dx * self.height / 2, y=self.y + dy * self.height / 2, vcdr=vcdr)

    def photo(self, rng: Generator) -> Pixels:
        size, (disc, cup) = PHOTO_SIZE, self.depths()
        line = np.linspace(-1, 1, size, dtype=np.float32)
        from_middle = np.hypot(line, line[:, None])[..., None]
        retina = rng.normal([175, 80, 38], [18, 10, 7]).astype(np.float32)
        pixels = retina + sigmoid(disc / 1.2)[..., None] * np.array([48, 55, 32], np.float32)
        pixels += sigmoid(cup / 1.8)[..., None] * np.array([20, 60, 70], np.float32)
        pixels *= 1 - self._vessels(rng)[..., None] * np.array([0.25, 0.55, 0.5], np.float32)
        mottle = cv2.resize(
            rng.normal(1, 0.025, (40, 40)).astype(np.float32), (size, size), interpolation=cv2.INTER_CUBIC
        )
        pixels *= mottle[..., None] * (1 - 0.35 * from_middle**2)
        pixels += 1.5 * rng.standard_normal(pixels.shape, dtype=np.float32)
        return (np.clip(pixels, 0, 255) * (from_middle < 0.97)).astype(np.uint8)

    def _vessels(self, rng: Generator) -> Floats:
        """Arcades that leave the disc above and below, and bend towards the middle of the photo."""
        ink, towards = np.zeros((PHOTO_SIZE, PHOTO_SIZE), np.uint8), np.sign(PHOTO_SIZE / 2 - self.x)
        for vertical in (-1, 1):
            for bend in (1.0, 0.5, -0.2, -0.7, rng.uniform(-1.5, 1.5)):
                turns = np.cumsum(rng.normal(0.035 * bend, 0.11, 45)) + 0.4 * bend
                steps = 7 * np.stack([towards * np.sin(turns), vertical * np.cos(turns)], 1)
                path = (np.cumsum(steps, 0) - steps[0] + (self.x - towards * self.width / 10, self.y)).astype(np.int32)
                widest = int(rng.integers(2, 5))
                for part in range(3):
                    piece = path[15 * part : 15 * part + 16]
                    cv2.polylines(ink, [piece], False, (255,), max(widest - part, 1), cv2.LINE_AA)
        return cv2.GaussianBlur(ink.astype(np.float32) / 255, (0, 0), 0.9)


def write_synthetic_eyes(folder: Path, photos: int, seed: int, raters: Mapping[str, SyntheticRater]) -> Path:
    """Write photos, masks, `truth.csv` and a manifest, and return the manifest's path."""
    records, truths, dataset = [], [], folder.absolute().name
    (folder / "photos").mkdir(parents=True, exist_ok=True)
    for index in range(photos):
        rng, name = np.random.default_rng([seed, index]), f"eye{index:04}"
        eye, photo = SyntheticEye.random(rng), folder / "photos" / f"{name}.jpg"
        Image.fromarray(eye.photo(rng)).save(photo, quality=92)
        diagnosis = "glaucoma" if rng.normal(eye.vcdr, 0.04) > GLAUCOMA_FROM else "normal"
        present = who_grades(raters, rng)
        masks = {f"{dataset}/{rater}": folder / "masks" / f"{name}-{rater}.png" for rater in present}
        for rater, path in zip(present, masks.values(), strict=True):
            write_labels(eye.as_drawn_by(raters[rater], rng).labels(), path)
        write_labels(eye.labels(), folder / "truth" / f"{name}.png")
        records.append(
            Record(
                photo,
                dataset,
                {rater: LabelImage(path) for rater, path in masks.items()},
                split=split_of(index),
                patient=name,
                diagnosis=diagnosis,
                task=FUNDUS,
            )
        )
        truths.append({"photo": f"photos/{name}.jpg", "mask": f"truth/{name}.png", "vcdr": eye.vcdr})
    write_table(folder / "truth.csv", ["photo", "mask", "vcdr"], truths)
    write_manifest(records, folder / "manifest.csv")
    return folder / "manifest.csv"
