"""Outlines from tools that show a photo as it is stored, turned as its EXIF tag turns the photo."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Protocol, runtime_checkable

import numpy as np
from PIL import ExifTags, Image

from cupdisc.datasets.grading import Grading
from cupdisc.datasets.records import Record, Source
from cupdisc.images.storage import DECODING_ERRORS

TRANSPOSED = (5, 6, 7, 8)
REVERSED = ((3, 4, 7, 8), (2, 3, 6, 7))  # The orientations that then reverse the rows, and the columns.


@runtime_checkable
class MayIgnoreExif(Protocol):
    def ignores_exif(self, shape: tuple[int, int]) -> bool:
        """For an upright photo of this height and width."""


def exif_orientation(photo: Path) -> int:
    with suppress(*DECODING_ERRORS), Image.open(photo) as image:  # DICOM has none.
        return int(image.getexif().get(ExifTags.Base.Orientation, 1))
    return 1


def read_upright(source: Source, record: Record, shape: tuple[int, int]) -> Grading | None:
    """A source's outlines on the upright photo, which has this height and width."""
    as_stored = isinstance(source, MayIgnoreExif) and source.ignores_exif(shape)
    orientation = exif_orientation(record.photo) if as_stored else 1
    grading = source.read(shape[::-1] if orientation in TRANSPOSED else shape, record.task)
    if grading is None or orientation == 1:
        return grading
    masks, spans = grading.masks, list(grading.window)
    if orientation in TRANSPOSED:
        masks, spans = masks.swapaxes(1, 2), spans[::-1]
    for axis, (span, length) in enumerate(zip(spans, shape, strict=True)):
        if orientation in REVERSED[axis]:
            masks, spans[axis] = np.flip(masks, 1 + axis), slice(length - span.stop, length - span.start)
    return replace(grading, masks=np.ascontiguousarray(masks), window=(spans[0], spans[1]))
