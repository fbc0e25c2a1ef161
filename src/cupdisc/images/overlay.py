"""Outlines on a picture, and pictures for a page."""

import base64
from collections.abc import Mapping, Sequence
from itertools import cycle

import cv2
import numpy as np
import simplejpeg
from PIL import Image

from cupdisc.geometry import Crop, Floats, Pixels

OUTLINE_COLOURS = ((86, 180, 233), (255, 255, 255), (240, 228, 66), (0, 158, 115), (204, 121, 167), (213, 94, 0))


def overlay(picture: Pixels, rings: Mapping[str, Sequence[Floats]], crop: Crop) -> Image.Image:
    """Each structure's rings, in the photo's pixels, on a picture of `crop`."""
    for own, colour in zip(rings.values(), cycle(OUTLINE_COLOURS)):
        # In sixteenths of a pixel, from pixel centres.
        places = ((points - (crop.left, crop.top)) * len(picture) / crop.side - 0.5 for points in own)
        lines = [(16 * points).round().astype(np.int32) for points in places]
        for paint, width in (((0, 0, 0), 3), (colour, 2)):
            cv2.polylines(picture, lines, True, paint, width, cv2.LINE_AA, shift=4)
    return Image.fromarray(picture)


def data_uri(picture: Pixels) -> str:
    jpeg = simplejpeg.encode_jpeg(np.ascontiguousarray(picture), quality=85, colorsubsampling="420")
    return f"data:image/jpeg;base64,{base64.b64encode(jpeg).decode()}"
