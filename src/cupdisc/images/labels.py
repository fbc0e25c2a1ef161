"""Reading a mask file as the values that it stores, whatever lies on its border."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps, UnidentifiedImageError

from cupdisc.errors import InputError
from cupdisc.geometry import Mask
from cupdisc.images.nifti import is_nifti, read_nifti
from cupdisc.images.raw import read_raw
from cupdisc.images.storage import DECODING_ERRORS, MAX_PIXELS, open_image, read_bytes, too_large

JPEG_NOISE = 32


def read_values(path: Path, binary: bool) -> NDArray[Any]:
    """(H, W) numbers, or (H, W, 3) if they are truly colours. A palette image gives its indices.

    A JPEG serves only as a `binary` mask.
    """
    try:
        if is_nifti(path) or is_npy(path):
            return read_flat(path)
        try:
            image = open_image(read_bytes(path), path)
        except UnidentifiedImageError:
            return as_grey(read_raw(path).values)
        check_flat(image, path)
        noisy = image.format == "JPEG"
        ImageOps.exif_transpose(image, in_place=True)
        if image.mode == "P":
            return _of_palette(image)
        values = np.asarray(image) if len(image.getbands()) == 1 else _seen(np.asarray(image.convert("RGBA")))
    except DECODING_ERRORS as error:
        raise InputError(f"{path}: the mask is damaged, or no picture ({error}). Export it again as PNG.") from error
    if noisy:  # Only two levels survive the compression.
        values = np.atleast_3d(values).max(2)
        if not binary or 0 < values.max() <= JPEG_NOISE:
            raise InputError(f"{path}: is a JPEG, which does not keep such labels. Export it again as PNG.")
        return 255 * (values > values.max() / 2)
    return values


def inside(values: NDArray[Any]) -> Mask:
    """Anything but 0; of probabilities, a half or more."""
    values = np.atleast_3d(values)
    chances = values.dtype.kind == "f" and values.min() >= 0 and values.max() <= 1
    return np.logical_or.reduce(values >= 0.5 if chances else values != 0, 2)


def is_npy(path: Path) -> bool:
    return path.suffix.lower() == ".npy"


def read_flat(path: Path) -> NDArray[Any]:
    """A NIfTI or NumPy mask."""
    if not path.is_file():
        read_bytes(path)  # It says why.
    values = read_nifti(path) if is_nifti(path) else np.load(path, mmap_mode="r")
    if values.size > MAX_PIXELS:
        raise too_large(path)
    values = values.squeeze() if values.ndim > 2 else values
    if values.ndim != 2:
        raise _volume(path, f"shape {values.shape}")
    return np.nan_to_num(np.array(values))


def check_flat(image: Image.Image, path: Path) -> None:
    """A thumbnail is the same picture again."""
    if image.format != "MPO" and (pages := getattr(image, "n_frames", 1)) > 1:
        size = image.size
        image.seek(1)
        if image.size == size:
            raise _volume(path, f"{pages} pages")
        image.seek(0)


def _volume(path: Path, size: str) -> InputError:
    return InputError(f"{path}: is a volume of {size}. Save each slice, or each structure, as a file of its own.")


def as_grey(values: NDArray[Any]) -> NDArray[Any]:
    return values[..., 0] if values.ndim == 3 and (values == values[..., :1]).all() else values


def _seen(rgba: NDArray[Any]) -> NDArray[Any]:
    """What is transparent is 0. Black paint on it is known by its opacity alone."""
    colours, alpha = rgba[..., :3] * (rgba[..., 3:] > 0), rgba[..., 3]
    return alpha if not colours.any() and not alpha.all() else as_grey(colours)


def _of_palette(image: Image.Image) -> NDArray[Any]:
    """A program that shrinks a file to a palette orders it as it likes, which shows in a black that is not first."""
    indices, colours = np.asarray(image), _seen(np.asarray(image.convert("RGBA")))
    black = np.atleast_3d(colours).max(2) == 0
    shuffled = black.any() and (indices == 0).any() and not black[indices == 0].any()
    return colours if shuffled else indices
