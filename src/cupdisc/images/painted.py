"""Reading a mask file as what is painted on its background, before any meaning is given to its values."""

import struct
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageColor, ImageOps

from cupdisc.errors import InputError
from cupdisc.geometry import Mask, Window, window_of
from cupdisc.images.labels import JPEG_NOISE, check_flat, is_npy, read_flat
from cupdisc.images.nifti import NIFTI_SUFFIXES, is_nifti
from cupdisc.images.storage import DECODING_ERRORS, PHOTO_SUFFIXES, open_image, read_bytes

MASK_SUFFIXES = (*PHOTO_SUFFIXES, ".gif", ".npy", *NIFTI_SUFFIXES)
LEAST_PAINT_SHARE = 0.004

type Colour = tuple[int, ...]  # Red, green, blue and alpha. A grey value g is (g, g, g, 255).


def grey(value: int) -> Colour:
    return value, value, value, 255


def describe(colour: Colour) -> str:
    if colour == grey(colour[0]):
        return str(colour[0])
    return "#" + "".join(f"{channel:02x}" for channel in colour[: 3 + (colour[3] != 255)])


def colour_named(name: str) -> Colour:
    """A number, a colour's name or #rrggbb. Raises ValueError for anything else."""
    return grey(int(name)) if name.isdigit() else (*ImageColor.getrgb(name), 255)[:4]


def gap(a: Colour, b: Colour) -> int:
    return max(abs(ours - theirs) for ours, theirs in zip(a, b, strict=True))


@dataclass(frozen=True, eq=False)
class Painted:
    """Only the window that differs from the border is kept, as indices into its distinct colours."""

    shape: tuple[int, int]
    window: Window
    codes: NDArray[np.integer]  # (rows, columns).
    colours: NDArray[np.int32]  # (n, 4).
    background: Colour
    palette: list[Colour]  # Of a palette image; otherwise empty.

    def nearest(self, declared: list[Colour]) -> tuple[NDArray[np.uint8], NDArray[np.int32]]:
        """For each pixel: which declared colour is nearest, and how far off it is."""
        gaps = np.abs(self.colours[:, None] - np.array(declared)).max(2)
        return gaps.argmin(1).astype(np.uint8).take(self.codes), gaps.min(1).take(self.codes)

    def everywhere(self, declared: list[Colour]) -> NDArray[np.uint8]:
        """Which declared colour is nearest, over the whole picture."""
        labels = np.full(self.shape, np.argmin([gap(self.background, colour) for colour in declared]), np.uint8)
        labels[self.window] = self.nearest(declared)[0]
        return labels

    def paints(self) -> list[Colour]:
        """The colours that fill areas, commonest first, as against those of JPEG noise and of soft edges."""
        gaps = np.abs(self.colours - self.background).max(1)
        blur = JPEG_NOISE if len(self.colours) > 8 and gaps.max() > 2 * JPEG_NOISE else 0
        flat = np.ones(self.codes.shape, bool)
        if blur:
            change = cv2.morphologyEx(self.colours.astype(np.float32)[self.codes], cv2.MORPH_GRADIENT, np.ones((3, 3)))
            flat = change.max(2) <= blur / 2
        counts = np.bincount(self.codes[flat], minlength=len(self.colours)) * (gaps > blur)
        found, least = [], LEAST_PAINT_SHARE * counts.sum() * bool(blur)
        while counts.any():
            peak = self.colours[counts.argmax()]
            alike = np.abs(self.colours - peak).max(1) <= blur
            if counts[alike].sum() > least:
                found.append(tuple(peak.tolist()))
            counts[alike] = 0
        return found

    def foreground(self) -> Mask:
        """For a mask of one structure: what is more than half way from the background to its paint."""
        gaps = np.abs(self.colours - self.background).max(1)
        return (gaps > gaps.max() / 2)[self.codes]


def read_painted(path: Path) -> Painted:
    try:
        return painted_array(read_flat(path)) if is_nifti(path) or is_npy(path) else _painted(*_picture(path))
    except DECODING_ERRORS as error:
        raise InputError(f"{path}: the mask is damaged, or no picture ({error}). Export it again as PNG.") from error


def painted_array(values: NDArray[Any]) -> Painted:
    """From (H, W) numbers, or (H, W, 3) colours."""
    if values.ndim == 3:
        return _painted(cv2.cvtColor(values.astype(np.uint8), cv2.COLOR_RGB2RGBA), [], 0)
    return _painted(_whole(values.astype(np.float32)), [], 0)


def _painted(pixels: NDArray[Any], palette: list[Colour], noise: int) -> Painted:
    border = np.concatenate([pixels[0], pixels[-1], pixels[:, 0], pixels[:, -1]])
    plain = np.sort(border, 0)[len(border) // 2]
    if pixels.ndim == 2 and not noise:
        differs = pixels != plain
    else:
        differs = cv2.inRange(pixels, np.atleast_1d(plain) - float(noise), np.atleast_1d(plain) + float(noise)) == 0
    window = window_of(differs, margin=2)
    codes, values = _distinct(pixels[window])
    # A palette that shows two labels alike tells nothing; its indices do.
    if palette and len({palette[index] for index in (plain, *values)}) < len({plain, *values}):
        palette = []
    background = tuple(_as_colours(plain[None], palette)[0].tolist())
    return Painted(pixels.shape[:2], window, codes, _as_colours(values, palette), background, palette)


def _picture(path: Path) -> tuple[NDArray[Any], list[Colour], int]:
    """Pixels, palette and how much noise to allow."""
    image = open_image(read_bytes(path), path)
    check_flat(image, path)
    noise = JPEG_NOISE if image.format == "JPEG" else 0
    ImageOps.exif_transpose(image, in_place=True)
    if image.mode == "P":
        swatch = image.crop((0, 0, 256, 1))
        swatch.frombytes(bytes(range(256)))
        palette = list(struct.iter_unpack("4B", swatch.convert("RGBA").tobytes()))
        return np.asarray(image), palette, noise
    if image.mode in ("I", "F") or image.mode.startswith("I;"):
        return _whole(np.asarray(image)), [], noise
    return np.asarray(_in_mode(image, "L" if image.mode in ("1", "L") else "RGBA")), [], noise


def _in_mode(image: Image.Image, mode: str) -> Image.Image:
    converted = image if image.mode == mode else image.convert(mode)
    if mode == "RGBA":  # What lies under full transparency was never seen by the rater.
        return Image.composite(
            converted, Image.new(mode, image.size), converted.getchannel("A").point(lambda a: 255 * (a > 0))
        )
    return converted


def _whole(values: NDArray[Any]) -> NDArray[np.float32]:
    """Fractions from 0 to 1 become grey values."""
    fractions = values.max() <= 1 and (values != np.round(values)).any()
    return np.ascontiguousarray(np.round(values * 255 if fractions else values), np.float32)


def _distinct(pixels: NDArray[Any]) -> tuple[NDArray[np.integer], NDArray[Any]]:
    if pixels.dtype == np.uint8 and pixels.ndim == 2:
        present = cv2.calcHist([pixels], [0], None, [256], [0, 256]).ravel() > 0
        return cv2.LUT(pixels, (present.cumsum() - 1).astype(np.uint8)), np.flatnonzero(present)
    packed = np.ascontiguousarray(pixels).view(np.uint32)[..., 0] if pixels.ndim == 3 else pixels
    values, codes = np.unique(packed, return_inverse=True)
    return codes.reshape(packed.shape), values.view(np.uint8).reshape(-1, 4) if pixels.ndim == 3 else values


def _as_colours(values: NDArray[Any], palette: list[Colour]) -> NDArray[np.int32]:
    if palette:
        return np.array(palette, np.int32)[values]
    if values.ndim == 2:
        return values.astype(np.int32)
    return np.column_stack([values, values, values, np.full(len(values), 255)]).astype(np.int32)
