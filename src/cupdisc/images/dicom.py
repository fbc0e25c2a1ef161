"""DICOM Ophthalmic Photography. Only the pixels, the eye and the scale are read: nothing about the patient."""

import io
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from cupdisc.errors import InputError, require_extra

MAGIC_AT, MAGIC = 128, b"DICM"


def is_dicom(start: bytes) -> bool:
    return start[MAGIC_AT : MAGIC_AT + len(MAGIC)] == MAGIC


class Dicom:
    def __init__(self, data: bytes, path: Path) -> None:
        require_extra("formats", f"{path}: reading DICOM", "pydicom")
        import pydicom

        self._path, self._file = path, pydicom.dcmread(io.BytesIO(data))
        if "PixelData" not in self._file:
            raise InputError(f"{path}: this DICOM file holds no picture, or is cut short. Export the photo again.")
        if (frames := int(self._file.get("NumberOfFrames") or 1)) > 1:
            raise InputError(f"{path}: holds {frames} frames. Export each photo as a file of its own.")
        self.area: int = self._file.Rows * self._file.Columns

    @property
    def eye(self) -> str:
        return {"R": "right", "L": "left"}.get(self._file.get("ImageLaterality") or self._file.get("Laterality"), "")

    @property
    def spacing(self) -> tuple[float, float] | None:
        """Millimetres a pixel, across and then down. DICOM gives them the other way round."""
        down, across = self._file.get("PixelSpacing") or (0, 0)
        return (float(across), float(down)) if across and down and min(across, down) > 0 else None

    def pixels(self) -> NDArray[Any]:
        from pydicom.pixels import apply_color_lut

        try:
            pixels = self._file.pixel_array  # Already RGB, even where the header says YBR.
        except RuntimeError as error:
            raise InputError(f"{self._path}: its compression cannot be decoded. Export it uncompressed.") from error
        if self._file.PhotometricInterpretation == "PALETTE COLOR":
            return apply_color_lut(pixels, self._file)
        inverted = self._file.PhotometricInterpretation == "MONOCHROME1"
        return 2**self._file.BitsStored - 1 - pixels if inverted else pixels
