"""Outlines on a picture, and pictures for a page."""

import base64
import io
from collections.abc import Mapping

import cv2
import numpy as np
from PIL import Image

from cupdisc.geometry import Crop, Floats, Pixels

OUTLINE_COLOURS = {"disc": (86, 180, 233), "cup": (255, 255, 255)}


def overlay(picture: Pixels, contours: Mapping[str, Floats], crop: Crop) -> Image.Image:
    """Contours in the photo's pixels, on a picture of `crop`."""
    for structure, points in contours.items():
        # In sixteenths of a pixel, from pixel centres.
        line = (16 * ((points - (crop.left, crop.top)) * len(picture) / crop.side - 0.5)).round().astype(np.int32)
        for colour, width in (((0, 0, 0), 3), (OUTLINE_COLOURS[structure], 2)):
            cv2.polylines(picture, [line], True, colour, width, cv2.LINE_AA, shift=4)
    return Image.fromarray(picture)


def data_uri(picture: Pixels, kind: str = "jpeg") -> str:
    buffer = io.BytesIO()
    Image.fromarray(picture).save(buffer, kind, quality=85)
    return f"data:image/{kind};base64,{base64.b64encode(buffer.getvalue()).decode()}"
