"""Label images: 0 is the background, and 1, 2, ... are the structures."""

from pathlib import Path

import numpy as np
from PIL import Image

from cupdisc.geometry import Mask, Pixels

PALETTE = bytes.fromhex("000000 56b4e9 f0e442 d55e00 009e73 cc79a7 0072b2 e69f00")  # Okabe and Ito's colours.


def palette_for(structures: int) -> bytes:
    return PALETTE[:3] + (PALETTE[3:] * structures)[: 3 * structures]


def to_labels(structures: Mask) -> Pixels:
    """(S, H, W) masks as one label image, in which a later structure covers an earlier one."""
    return (structures * np.arange(1, len(structures) + 1, dtype=np.uint8)[:, None, None]).max(0)


def write_labels(labels: Pixels, path: Path) -> None:
    image = Image.fromarray(labels)
    image.putpalette(palette_for(max(int(labels.max()), 2)))
    path.parent.mkdir(parents=True, exist_ok=True)
    image.save(path, "PNG", compress_level=1)


def from_labels(labels: Pixels, count: int, nested: bool) -> Mask:
    """(S, H, W) masks from a label image. Where they nest, each includes the later ones."""
    values = np.arange(1, count + 1)[:, None, None]
    return labels >= values if nested else labels == values
