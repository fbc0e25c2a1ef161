"""Photos as a browser can show them, whatever they were saved as."""

import math
from functools import lru_cache
from pathlib import Path

import cv2
import numpy as np
import simplejpeg

from cupdisc.errors import InputError
from cupdisc.geometry import Crop, Pixels
from cupdisc.images.photo import Photo
from cupdisc.review.photos import Entry
from cupdisc.task import Task

WHOLE_SIDE, PART_SIDE, TILE_SIDE = 1100, 1600, 320  # The most pixels that are sent of each.
TILE_WIDTHS = 1.6  # Of what is outlined.
MOST_KEPT = 4  # Decoded photos: the one on the screen and those about to be.

type Box = tuple[float, float, float, float]  # x, y, width and height.


def as_box(crop: Crop) -> Box:
    return crop.left, crop.top, crop.side, crop.side


class Pictures:
    def __init__(self, task: Task) -> None:
        self.task = task
        self._decoded = lru_cache(MOST_KEPT)(self._decode)

    def _decode(self, path: Path, version: str, least_side: int | None = None) -> Photo:
        return self.task.read(path, least_side)

    def photo(self, entry: Entry) -> Photo:
        if entry.fault:
            raise InputError(entry.fault)
        return self._decoded(entry.record.photo, str(entry.stamp))

    def whole(self, entry: Entry) -> bytes:
        photo = self.photo(entry)
        scale = WHOLE_SIDE / max(photo.height, photo.width)
        if scale >= 1:
            return _jpeg(photo.pixels)
        size = [max(round(side * scale), 1) for side in (photo.width, photo.height)]
        halvings = photo.pixels
        while max(halvings.shape) >= 2 * WHOLE_SIDE:  # Averaging by a whole factor is many times quicker.
            halvings = cv2.resize(halvings, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
        return _jpeg(cv2.resize(halvings, size))

    def part(self, entry: Entry, box: Box) -> bytes:
        """A square box, in the photo's own pixels where it is small enough."""
        left, top, side, _ = box
        crop = Crop(left + side / 2, top + side / 2, side)
        return _jpeg(self.photo(entry).cut(crop, min(max(math.ceil(side), 1), PART_SIDE)))

    def tile(self, entry: Entry, square: Crop | None) -> tuple[bytes, Crop]:
        """It decodes no more of the photo than so small a picture needs."""
        if entry.fault:
            raise InputError(entry.fault)
        photo = self.task.read(entry.record.photo, 3 * TILE_SIDE if square else TILE_SIDE)
        crop = square.widened(TILE_WIDTHS) if square else photo.field(1)[1] if self.task.required else photo.square
        return _jpeg(photo.cut(crop, min(math.ceil(crop.side), TILE_SIDE)), 88), crop


def _jpeg(pixels: Pixels, quality: int = 95) -> bytes:
    whole_numbers = pixels if pixels.dtype == np.uint8 else pixels.round().astype(np.uint8)
    return simplejpeg.encode_jpeg(np.ascontiguousarray(whole_numbers), quality, colorsubsampling="444")
