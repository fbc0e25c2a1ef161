"""Photos as upright 8-bit RGB, whatever they were saved as."""

import hashlib
import io
import struct
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import simplejpeg
from numpy.typing import NDArray
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

from cupdisc.errors import InputError, UnreachableError
from cupdisc.geometry import Crop, Pixels, Window, reframe
from cupdisc.images.dicom import Dicom, is_dicom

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
    }
)
TIFF_MAGICS = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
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
    cv2.error,
)

PhotoLike = str | Path | Image.Image | NDArray[Any]


@dataclass(frozen=True, eq=False)
class Photo:
    """An upright photo. Positions are always in its full size, even when it was decoded smaller."""

    pixels: Pixels  # (height / reduction, width / reduction, 3), RGB.
    height: int
    width: int
    reduction: int = 1
    eye: str = ""  # "left" or "right", where the file says.
    spacing: tuple[float, float] | None = None  # Millimetres a pixel, across and down, where the file says.
    orientation: str = "LF"  # Where its right and its bottom point: to the patient's Left, Right, Head or Feet.

    @classmethod
    def of(cls, pixels: Pixels) -> "Photo":
        return cls(np.ascontiguousarray(pixels), pixels.shape[0], pixels.shape[1])

    def cut(self, crop: Crop, size: int) -> Pixels:
        return crop.rescaled(1 / self.reduction).cut(self.pixels, size)

    def within(self, window: Window) -> Pixels:
        """The pixels in a window of a photo that was decoded at full size; black where the window leaves it."""
        whole = (slice(0, self.height), slice(0, self.width))
        return np.ascontiguousarray(np.moveaxis(reframe(np.moveaxis(self.pixels, 2, 0), whole, window), 0, 2))

    def field(self, size: int, before: float = 0.5) -> tuple[Pixels, Crop]:
        """The photo without its plain margins at `size` by `size`, and where that square lies.

        `before` is the share of the square's black padding that goes above or to the left.
        """
        stride = max(1, min(self.pixels.shape[:2]) // 128)
        grey = cv2.cvtColor(np.ascontiguousarray(self.pixels[::stride, ::stride]), cv2.COLOR_RGB2GRAY)
        rows, columns = (slice(span.start * stride, span.stop * stride) for span in _busy_window(grey))
        inner = self.pixels[rows, columns]
        height, width = inner.shape[:2]
        side = max(width, height)
        square = Crop(side / 2 - before * (side - width), side / 2 - before * (side - height), side)
        on_photo = Crop(columns.start + square.x, rows.start + square.y, square.side)
        # Two samples a pixel are enough to find a disc, at under half the cost of three.
        return square.cut(inner, size, most_samples=2), on_photo.rescaled(self.reduction)


def _busy_window(grey: Pixels) -> Window:
    """What is left after peeling off lines of one colour; twice, for a black frame inside white padding."""
    top, left, (bottom, right) = 0, 0, grey.shape
    for _ in range(2):
        inner = grey[top:bottom, left:right]
        plain = max(3, int(np.ptp(inner)) // 40)
        rows, columns = (np.flatnonzero(np.ptp(inner, axis) > plain) for axis in (1, 0))
        if len(rows) and len(columns):
            top, bottom, left, right = top + rows[0], top + rows[-1] + 1, left + columns[0], left + columns[-1] + 1
    return slice(int(top), int(bottom)), slice(int(left), int(right))


def as_photo(source: PhotoLike, least_side: int | None = None) -> Photo:
    """Read a path, a PIL image or an array. A JPEG may be decoded smaller, down to `least_side` pixels."""
    if isinstance(source, Image.Image):
        try:
            return Photo.of(_from_pillow(source))
        except OSError as error:
            raise InputError(f"The image is damaged or cut short ({error}). Copy or export it again.") from error
    if isinstance(source, np.ndarray):
        return Photo.of(_as_rgb(source, "The array"))
    path = Path(source)
    data = read_bytes(path)
    try:
        return _decode(data, path, least_side)
    except DECODING_ERRORS as error:
        raise InputError(f"{path}: the picture is damaged or cut short ({error}). Copy or export it again.") from error


def is_photo_file(path: Path) -> bool:
    """By its extension; or by its header where it has none or is named by a DICOM UID."""
    if path.suffix and not path.suffix[1:].isdigit():
        return path.suffix.lower() in PHOTO_SUFFIXES
    with suppress(OSError), path.open("rb") as file:
        return path.name.upper() != "DICOMDIR" and is_dicom(file.read(256))
    return False


def fingerprint(path: Path) -> str:
    """A one-way name for a photo's file."""
    facts = path.stat()
    return _fingerprint(path, facts.st_size, facts.st_mtime_ns)


@lru_cache(maxsize=50_000)
def _fingerprint(path: Path, *version: int) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:16]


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


def _decode(data: bytes, path: Path, least_side: int | None) -> Photo:
    if is_dicom(data):
        dicom = Dicom(data, path)
        if dicom.area > MAX_PIXELS:
            raise too_large(path)
        return replace(Photo.of(_as_rgb(dicom.pixels(), str(path))), eye=dicom.eye, spacing=dicom.spacing)
    if data.startswith(TIFF_MAGICS) and (planes := _tiff_planes(data, path)) is not None:
        return Photo.of(_as_rgb(planes, str(path)))
    with suppress(UnidentifiedImageError):  # Pillow does not know float RGB TIFFs; OpenCV does.
        image = open_image(data, path)
        if image.format in ("JPEG", "MPO"):
            return _decode_jpeg(data, image, least_side)
    # OpenCV, because Pillow keeps only the high byte of 16-bit colour.
    flags = cv2.IMREAD_COLOR | cv2.IMREAD_ANYDEPTH
    bgr = cv2.imdecode(np.frombuffer(data, np.uint8), flags) if data else None
    if bgr is None:
        raise InputError(f"{path}: not a whole picture in a known format. Export it again as JPEG, PNG or TIFF.")
    return Photo.of(cv2.cvtColor(_as_rgb(bgr, str(path)), cv2.COLOR_BGR2RGB))


def _tiff_planes(data: bytes, path: Path) -> NDArray[Any] | None:
    """A deep TIFF whose colours are stored one after another, which OpenCV would scramble. None for any other."""
    import tifffile

    with tifffile.TiffFile(io.BytesIO(data)) as tiff:
        page = tiff.pages.first
        if page.imagewidth * page.imagelength > MAX_PIXELS:
            raise too_large(path)
        separate = page.planarconfig == tifffile.PLANARCONFIG.SEPARATE and 1 < page.samplesperpixel <= 4
        return page.asarray() if separate and page.bitspersample > 8 else None


def _decode_jpeg(data: bytes, image: Image.Image, least_side: int | None) -> Photo:
    if image.mode != "CMYK" and image.getexif().get(ExifTags.Base.Orientation, 1) == 1:
        reduction = next((k for k in (8, 4, 2) if least_side and min(image.size) >= k * least_side), 1)
        height, width = -(-image.height // reduction), -(-image.width // reduction)
        with suppress(ValueError):  # Strict: Pillow then tells a harmless quirk from a file cut short.
            pixels = simplejpeg.decode_jpeg(data, min_height=height, min_width=width)
            return Photo(pixels, image.height, image.width, reduction)
    return Photo.of(_from_pillow(image))


def _from_pillow(image: Image.Image) -> Pixels:
    upright = ImageOps.exif_transpose(image)
    deep = upright.mode.startswith(("I", "F"))  # Converting these would clip them at 255.
    return _as_rgb(np.asarray(upright if deep else upright.convert("RGB")), "The image")


def _as_rgb(array: NDArray[Any], name: str) -> Pixels:
    """Grey, RGB or RGBA, with channels first or last, in any bit depth, as (height, width, 3) bytes."""
    shape, array = array.shape, np.atleast_3d(array)
    if array.ndim == 3 and array.shape[0] <= 4 < array.shape[2]:
        array = np.moveaxis(array, 0, 2)
    if len(shape) < 2 or array.ndim != 3 or array.shape[2] > 4 or not array.size or array.dtype.kind not in "uif":
        raise InputError(f"{name} is {array.dtype} of shape {shape}. Give one photo as (height, width, 3) numbers.")
    colours = array[..., :3] if array.shape[2] >= 3 else array[..., [0, 0, 0]]
    if colours.dtype == np.uint8:
        return colours
    low, high = colours.min(), colours.max()
    if not 0 <= low <= high < 2**16:
        raise InputError(f"{name} has values from {low} to {high}. Give 0 to 1, 0 to 255, or 12 or 16 bits.")
    white = next(top for top in (1, 2**8 - 1, 2**10 - 1, 2**12 - 1, 2**14 - 1, 2**16 - 1) if high <= 1.01 * top)
    return cv2.convertScaleAbs(colours if colours.dtype == np.uint16 else colours.astype(np.float32), alpha=255 / white)
