"""What a picture's file, or its user, says of it."""

import math
from typing import NamedTuple

from cupdisc.errors import InputError

type Spacing = tuple[float, float]  # Millimetres a pixel: across, then down.


class Header(NamedTuple):
    eye: str = ""
    spacing: Spacing | None = None
    # Where the picture's right and its bottom point: to the patient's Left, Right, Head or Feet.
    orientation: str = "LF"


NO_HEADER = Header()


def spacing_of(mm_per_pixel: float | None) -> Spacing | None:
    """None and NaN, as an empty cell gives them, are no scale."""
    try:
        scale = math.nan if str(mm_per_pixel) in ("None", "<NA>", "") else float(mm_per_pixel)  # type: ignore[arg-type]
    except (TypeError, ValueError) as error:
        raise InputError(f"mm_per_pixel is {mm_per_pixel!r}. Give millimetres, such as 0.0065.") from error
    return None if math.isnan(scale) else (scale, scale)
