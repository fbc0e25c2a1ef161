"""DICOM pictures. Only the pixels, the eye, the scale and the orientation are read: nothing about the patient."""

import io
import re
from contextlib import suppress
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from cupdisc.errors import InputError, NotInstalledError, require_extra
from cupdisc.images.storage import DECODING_ERRORS, MAX_PIXELS, is_dicom, read_bytes, too_large

GREYS = ("MONOCHROME1", "MONOCHROME2", "PALETTE COLOR")  # Those with one sample a pixel.


class Dicom:
    def __init__(self, data: bytes, path: Path) -> None:
        require_extra("formats", f"{path}: reading DICOM", "pydicom")
        import pydicom

        self._path, self._file = path, pydicom.dcmread(io.BytesIO(data))
        if "PixelData" not in self._file:
            raise InputError(f"{path}: this DICOM file holds no picture, or is cut short. Export the photo again.")
        if (frames := int(self._file.get("NumberOfFrames") or 1)) > 1:
            raise InputError(f"{path}: holds {frames} frames. Export each picture or slice as a file of its own.")
        if self._file.Rows * self._file.Columns > MAX_PIXELS:
            raise too_large(path)

    @property
    def eye(self) -> str:
        return {"R": "right", "L": "left"}.get(self._file.get("ImageLaterality") or self._file.get("Laterality"), "")

    @property
    def spacing(self) -> tuple[float, float] | None:
        """Millimetres a pixel, across and then down. DICOM gives them the other way round."""
        down, across = self._file.get("PixelSpacing") or (0, 0)
        return (float(across), float(down)) if across and down and min(across, down) > 0 else None

    @property
    def orientation(self) -> str:
        """Where the right and the bottom point. Unless it says otherwise, as if facing the patient: left and feet."""
        ways = "".join(way[:1] for way in self._file.get("PatientOrientation") or ())
        return ways if re.fullmatch("[LR][HF]|[HF][LR]", ways) else "LF"

    def values(self) -> NDArray[Any]:
        """Grey or RGB, with larger values brighter, in the modality's own units."""
        from pydicom.pixels import apply_color_lut

        file, values = self._file, self._stored()
        if file.PhotometricInterpretation == "PALETTE COLOR":
            return apply_color_lut(values, file)
        if file.PhotometricInterpretation == "MONOCHROME1":
            values = (-1 if file.PixelRepresentation else 2**file.BitsStored - 1) - values
        slope, intercept = float(file.get("RescaleSlope") or 1), float(file.get("RescaleIntercept") or 0)
        return values if (slope, intercept) == (1, 0) else values.astype("float32") * slope + intercept

    def _stored(self) -> NDArray[Any]:
        from pydicom.pixels import get_decoder

        syntax = self._file.file_meta.TransferSyntaxUID
        if syntax.is_transfer_syntax and not syntax.is_compressed:
            self._mend_samples()
        try:
            return self._file.pixel_array  # Already RGB, even where the header says YBR.
        except NotImplementedError as error:
            raise InputError(f"{self._path}: no decoder reads {syntax.name}. Export it uncompressed.") from error
        except RuntimeError as error:
            missing = [plugin.partition(" - requires ")[2] for plugin in get_decoder(syntax).missing_dependencies]
            packages = "; or ".join(missing).replace("gdcm", "python-gdcm")  # As pip knows it.
            if missing and (not get_decoder(syntax).is_available or self._file.BitsStored > 8):
                raise NotInstalledError(
                    f"{self._path}: is stored as {syntax.name}. Install a decoder ({packages}), "
                    "or export it uncompressed."
                ) from error
            raise ValueError(f"its {syntax.name} cannot be decoded") from error

    def _mend_samples(self) -> None:
        """Some cameras miscount the samples in a pixel. The colours and the data's length between them say how many."""
        file = self._file
        samples = 1 if file.PhotometricInterpretation in GREYS else 3
        held = 8 * len(file.PixelData) // (file.Rows * file.Columns * file.BitsAllocated)
        if held > samples:
            raise InputError(
                f"{self._path}: holds {held} samples a pixel, but its header says {file.PhotometricInterpretation}. "
                "Export it again."
            )
        file.SamplesPerPixel, file.PlanarConfiguration = samples, file.get("PlanarConfiguration") or 0


def eye_in_header(path: Path) -> str:
    """For a file that gave no result. Empty unless it is DICOM, and says."""
    with suppress(InputError, *DECODING_ERRORS):
        return Dicom(data, path).eye if is_dicom(data := read_bytes(path)) else ""
    return ""
