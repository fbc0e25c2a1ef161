"""Writing label images: 0 background, 1 rim, 2 cup."""

from pathlib import Path

import numpy as np
from PIL import Image

from cupdisc.geometry import Mask, Pixels

PALETTE = bytes([0, 0, 0, 86, 180, 233, 240, 228, 66])


def palette_for(structures: int) -> bytes:
    return PALETTE[:3] + (PALETTE[3:] * structures)[: 3 * structures]


def to_labels(structures: Mask) -> Pixels:
    """(S, H, W) masks as one label image, in which a later structure covers an earlier one."""
    return (structures * np.arange(1, len(structures) + 1, dtype=np.uint8)[:, None, None]).max(0)


def write_labels(labels: Pixels, path: Path) -> None:
    image = Image.fromarray(labels)
    image.putpalette(PALETTE)
    path.parent.mkdir(parents=True, exist_ok=True)
    image.save(path, "PNG", compress_level=1)


def from_labels(labels: Pixels, count: int, nested: bool) -> Mask:
    """(S, H, W) masks from a label image. Where they nest, each includes the later ones."""
    values = np.arange(1, count + 1)[:, None, None]
    return labels >= values if nested else labels == values
