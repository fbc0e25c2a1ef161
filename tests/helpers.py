"""Builders whose values owe nothing to the code under test."""

import csv
import subprocess
import sys

import numpy as np
from PIL import Image

HEIGHT, WIDTH = 120, 160
DISC = (70, 55, 30, 36)  # x, y, and the radii across and down. Off centre and not round, so that flips show.
CUP = (66, 57, 14, 18)
CUPDISC = [sys.executable, "-m", "cupdisc"]


def oval(x, y, across, down, shape=(HEIGHT, WIDTH)):
    rows, columns = np.mgrid[: shape[0], : shape[1]] + 0.5
    return ((columns - x) / across) ** 2 + ((rows - y) / down) ** 2 < 1


def corners(x, y, across, down, count=90):
    around = np.linspace(0, 2 * np.pi, count, endpoint=False)
    return np.column_stack([x + across * np.cos(around), y + down * np.sin(around)])


def labels(disc=DISC, cup=CUP):
    return oval(*disc).astype(np.uint8) + (oval(*cup) if cup else 0)


def painted(values, **shapes):
    return np.array(values, np.uint8)[labels(**shapes)]


def save(path, pixels, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    (pixels if isinstance(pixels, Image.Image) else Image.fromarray(pixels)).save(path, **options)
    return path


def photo(path):
    """A small picture that differs with its name."""
    return save(
        path, np.random.default_rng(list(str(path).encode())).integers(256, size=(HEIGHT, WIDTH, 3), dtype=np.uint8)
    )


def write(path, text, encoding="utf-8"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode(encoding))
    return path


def rows(path):
    with path.open(newline="", encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def overlap(a, b):
    return 2 * (a & b).sum() / (a.sum() + b.sum())


def converted(manifest):
    """A written manifest's label images, by photo's stem and rater."""
    return {
        ((manifest.parent / row["photo"]).stem, row["rater"]): np.asarray(Image.open(manifest.parent / row["mask"]))
        for row in rows(manifest)
        if row["mask"].endswith(".png")
    }


def assert_drawn(found, least=0.98, **shapes):
    expected = labels(**shapes)
    assert overlap(found > 0, expected > 0) >= least
    assert overlap(found == 2, expected == 2) >= least


def run(*arguments, **options):
    done = subprocess.run([*CUPDISC, *map(str, arguments)], capture_output=True, text=True, **options)
    assert "Traceback" not in done.stderr, done.stderr
    return done
