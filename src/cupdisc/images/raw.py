"""Pictures as the upright values that were stored, in any depth and with any sign."""

import io
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import simplejpeg
from numpy.typing import NDArray
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

from cupdisc.errors import InputError
from cupdisc.images.dicom import Dicom
from cupdisc.images.nifti import is_nifti, read_nifti
from cupdisc.images.storage import DECODING_ERRORS, MAX_PIXELS, is_dicom, open_image, read_bytes, too_large

LEAST_OPAQUE = 0.2
JPEG_MAGIC = b"\xff\xd8\xff"
TIFF_MAGICS = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
# By EXIF orientation: the stored axes to reverse, and whether then to swap rows with columns.
TURNS: dict[int, tuple[tuple[int, ...], bool]] = {
    2: ((1,), False),
    3: ((0, 1), False),
    4: ((0,), False),
    5: ((), True),
    6: ((0,), True),
    7: ((0, 1), True),
    8: ((1,), True),
}

type PictureLike = str | Path | Image.Image | NDArray[Any]


@dataclass(frozen=True, eq=False)
class Raw:
    values: NDArray[Any]  # (height / reduction, width / reduction) if grey; with a last axis of 3 if RGB.
    name: str  # For errors.
    height: int
    width: int
    reduction: int = 1
    eye: str = ""  # This and the rest are as `Photo` has them.
    spacing: tuple[float, float] | None = None
    orientation: str = "LF"

    @classmethod
    def of(cls, array: NDArray[Any], name: str) -> Raw:
        """From grey or RGB, with or without alpha, and with channels first or last."""
        shape, array = array.shape, np.atleast_3d(array)
        if array.ndim == 3 and array.shape[0] <= 4 < array.shape[2]:
            array = np.moveaxis(array, 0, 2)
        if len(shape) < 2 or not array.size or array.dtype.kind not in "uif" or not _is_one_picture(array):
            raise InputError(
                f"{name} is {array.dtype} of shape {shape}. Give one picture as (height, width) or (height, width, 3) "
                "numbers; of a volume, give each slice by itself."
            )
        if array.dtype.kind == "f" and not np.isfinite(array).any():
            raise InputError(f"{name} holds no finite number. Export it again.")
        values = array[..., :3] if array.shape[2] >= 3 else array[..., 0]
        return cls(values.astype(values.dtype.newbyteorder("="), copy=False), name, *array.shape[:2])


def _is_one_picture(array: NDArray[Any]) -> bool:
    """A second or fourth channel is alpha, of which much is opaque, or else one more slice of a volume."""
    if array.ndim != 3 or array.shape[2] > 4:
        return False
    usual = array.shape[2] in (1, 3) or (array.shape[2], array.dtype) == (4, np.uint8)
    return usual or np.mean(array[..., -1] == array[..., -1].max()) > LEAST_OPAQUE


def read_raw(source: PictureLike, least_side: int | None = None) -> Raw:
    """Read a path, a PIL image or an array. A JPEG may be decoded smaller, down to `least_side` pixels."""
    if isinstance(source, np.ndarray):
        return Raw.of(source, "The array")
    name = "The image" if isinstance(source, Image.Image) else str(source)
    try:
        return _from_pillow(source, name) if isinstance(source, Image.Image) else _decode(Path(source), least_side)
    except DECODING_ERRORS as error:
        raise InputError(f"{name}: the picture is damaged or cut short ({error}). Copy or export it again.") from error


def _decode(path: Path, least_side: int | None) -> Raw:
    data, name = read_bytes(path), str(path)
    if is_nifti(path):
        return Raw.of(read_nifti(path), name)
    if data.startswith(np.lib.format.MAGIC_PREFIX):
        array = np.load(path, mmap_mode="r")
        if array.size > 4 * MAX_PIXELS:
            raise too_large(path)
        return Raw.of(np.array(array), name)
    if is_dicom(data):
        dicom = Dicom(data, path)
        return replace(
            Raw.of(dicom.values(), name), eye=dicom.eye, spacing=dicom.spacing, orientation=dicom.orientation
        )
    if data.startswith(JPEG_MAGIC) and (jpeg := _decode_jpeg(data, path, least_side)):
        return jpeg
    if data.startswith(TIFF_MAGICS):
        if (planes := _tiff_planes(data, path)) is not None:
            return Raw.of(planes, name)
    else:
        with suppress(UnidentifiedImageError):
            image = open_image(data, path)
            if image.format in ("JPEG", "MPO"):
                return _from_pillow(image, name)
            if getattr(image, "is_animated", False):
                raise _several(path)
    # OpenCV, because Pillow keeps only the high byte of 16-bit colour, and does not know float RGB.
    values = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_ANYCOLOR | cv2.IMREAD_ANYDEPTH) if data else None
    if values is None:
        raise InputError(f"{path}: not a whole picture in a known format. Export it again as JPEG, PNG or TIFF.")
    return Raw.of(values if values.ndim == 2 else cv2.merge(cv2.split(values)[2::-1]), name)


def _several(path: Path) -> InputError:
    return InputError(f"{path}: holds several pages or frames. Save each picture or slice as a file of its own.")


def _tiff_planes(data: bytes, path: Path) -> NDArray[Any] | None:
    """A TIFF whose colours are stored one after another, which OpenCV would scramble. None for any other."""
    import tifffile

    with tifffile.TiffFile(io.BytesIO(data)) as tiff:
        page: Any = tiff.pages.first
        area, imagej = page.imagewidth * page.imagelength, tiff.imagej_metadata or {}
        if area > MAX_PIXELS:
            raise too_large(path)
        if imagej.get("images") == imagej.get("channels") == 3:  # ImageJ keeps deep colour as a page a channel.
            return tiff.asarray()
        others: Any = islice(tiff.pages, 1, None)
        # A thumbnail, or a level of a pyramid, is the same picture again.
        if imagej.get("images", 1) > 1 or any(
            not (other.is_reduced or 3 * other.imagewidth * other.imagelength < area) for other in others
        ):
            raise _several(path)
        separate = page.planarconfig == tifffile.PLANARCONFIG.SEPARATE and 1 < page.samplesperpixel <= 4
        return page.asarray() if separate and page.bitspersample > 8 else None


def _decode_jpeg(data: bytes, path: Path, least_side: int | None) -> Raw | None:
    """None for CMYK, and for any fault: this decoder is strict, and Pillow tells a quirk from a file cut short."""
    try:
        *shape, colours, _ = simplejpeg.decode_jpeg_header(data)
    except ValueError, KeyError:
        return None
    if colours in ("CMYK", "YCCK") or shape[0] * shape[1] > MAX_PIXELS:
        return None
    turn = open_image(data, path).getexif().get(ExifTags.Base.Orientation, 1)
    (reversed_axes, swapped), name, grey = TURNS.get(turn, ((), False)), str(path), colours == "Gray"
    # A reduced side ends in a part of a pixel, which would shift every position if it came first.
    exact = (k for k in (8, 4, 2) if all(shape[axis] % k == 0 for axis in reversed_axes))
    reduction = next((k for k in exact if least_side and min(shape) >= k * least_side), 1)
    height, width = (-(-side // reduction) for side in shape)
    try:
        values = simplejpeg.decode_jpeg(data, "GRAY" if grey else "RGB", min_height=height, min_width=width)
    except ValueError:
        return None
    values = values[..., 0] if grey else values
    for axis in reversed_axes:
        values = cv2.flip(values, axis)
    return (
        Raw(cv2.transpose(values), name, shape[1], shape[0], reduction)
        if swapped
        else Raw(values, name, shape[0], shape[1], reduction)
    )


def _from_pillow(image: Image.Image, name: str) -> Raw:
    upright = ImageOps.exif_transpose(image)
    grey = upright.mode.startswith(("I", "F")) or upright.mode == "L"  # Converting deep ones would clip them at 255.
    return Raw.of(np.asarray(upright if grey else upright.convert("RGB")), name)
