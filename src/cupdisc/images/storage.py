"""Which files are pictures, and how large they may be."""

import io
import struct
import zlib
from contextlib import suppress
from pathlib import Path

import cv2
from PIL import Image

from cupdisc.errors import InputError, UnreachableError

PHOTO_SUFFIXES = frozenset(
    {
        ".jpg",
        ".jpeg",
        ".jpe",
        ".jfif",
        ".jp2",
        ".png",
        ".tif",
        ".tiff",
        ".bmp",
        ".ppm",
        ".pgm",
        ".webp",
        ".dcm",
        ".dicom",
        ".ima",
    }
)
ARRAY_SUFFIXES = (".npy", ".nii", ".nii.gz")
MAX_PIXELS = 100_000_000
MAX_FILE_BYTES = 1_300_000_000  # MAX_PIXELS as uncompressed float RGB.
DECODING_ERRORS = (
    OSError,
    ValueError,
    SyntaxError,
    EOFError,
    LookupError,
    AttributeError,
    TypeError,
    struct.error,
    zlib.error,
    cv2.error,
)


def is_dicom(start: bytes) -> bool:
    return start[128:132] == b"DICM"


def is_photo_file(path: Path) -> bool:
    """By its extension; or by its header where it has none or is named by a DICOM UID."""
    if path.suffix and not path.suffix[1:].isdigit():
        return path.suffix.lower() in PHOTO_SUFFIXES
    with suppress(OSError), path.open("rb") as file:
        return path.name.upper() != "DICOMDIR" and is_dicom(file.read(256))
    return False


def open_image(data: bytes, path: Path) -> Image.Image:
    """The picture's header, with its pixels not yet decoded."""
    try:
        image = Image.open(io.BytesIO(data))
    except Image.DecompressionBombError as error:
        raise too_large(path) from error
    if image.width * image.height > MAX_PIXELS:
        raise too_large(path)
    return image


def too_large(path: Path) -> InputError:
    return InputError(f"{path}: larger than the limit of {MAX_PIXELS // 10**6} megapixels. Save it at a smaller size.")


def read_bytes(path: Path) -> bytes:
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise too_large(path)
        return path.read_bytes()
    except OSError as error:
        raise UnreachableError(f"{path}: cannot be opened ({error.strerror}). Check the path and its drive.") from error
