"""Flat NIfTI files, pictures and masks alike."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cupdisc.errors import InputError, require_extra
from cupdisc.images.storage import MAX_PIXELS, too_large

NIFTI_SUFFIXES = (".nii", ".nii.gz")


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
    return values.swapaxes(0, 1)  # Stored as (x, y).
