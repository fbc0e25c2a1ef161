"""Flat NIfTI files, pictures and masks alike."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cupdisc.errors import InputError, require_extra
from cupdisc.images.storage import MAX_PIXELS, too_large

NIFTI_SUFFIXES = (".nii", ".nii.gz")


def is_nifti(path: Path) -> bool:
    return path.name.lower().endswith(NIFTI_SUFFIXES)


def read_nifti(path: Path) -> NDArray[Any]:
    """(rows, columns) values, with a last axis of colours if it has one. Raises ValueError if the file is damaged."""
    require_extra("formats", f"{path}: reading NIfTI", "nibabel")
    import nibabel

    try:
        volume: Any = nibabel.load(path)
    except nibabel.filebasedimages.ImageFileError as error:
        raise ValueError(error) from error
    if sum(side > 1 for side in volume.shape[:4]) != 2:
        raise InputError(f"{path}: is a volume of shape {volume.shape}. Export each slice as a file of its own.")
    if np.prod(volume.shape, dtype=float) > MAX_PIXELS:
        raise too_large(path)
    values = np.asarray(volume.dataobj).squeeze()
    if values.dtype.names:
        values = np.stack([values[colour] for colour in values.dtype.names], -1)
    axes = [axis for axis, side in enumerate(volume.shape[:3]) if side > 1]
    return (_as_placed(values, volume.affine, axes) if len(axes) == 2 else values).swapaxes(0, 1)


def _as_placed(values: NDArray[Any], affine: NDArray[Any], axes: list[int]) -> NDArray[Any]:
    """Values as (x, y), where the affine lays them on a photo that ITK has opened.

    ITK's photo starts at the origin, and runs to NIfTI's left and back. An affine that lays the values elsewhere, as
    the identity does, was not written for that photo and says nothing.
    """
    steps, origin = -affine[:2, axes], -affine[:2, 3]
    if abs(steps[0, 1] * steps[1, 0]) > abs(steps[0, 0] * steps[1, 1]):
        values, steps = values.swapaxes(0, 1), steps[:, ::-1]
    for axis, step in enumerate(steps.diagonal()):
        if step < 0 and abs(origin[axis] / step + values.shape[axis] - 1) < 1.5:
            values = np.flip(values, axis)
    return values
