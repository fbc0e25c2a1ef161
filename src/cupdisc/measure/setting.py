"""The measures that need more than outlines: which eye it is, how the photo lies, and its scale."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from cupdisc.errors import InputError
from cupdisc.measure.ddls import ddls_stage

Spacing = tuple[float, float]  # Millimetres a pixel: across, then down.

LEAST_DISC_MM, MOST_DISC_MM = 0.7, 4.5
FAULTS = {
    "eye_conflict": "The photo's header names the other eye, so the eye is left unknown.",
    "impossible_scale": (
        f"At the scale given, the disc is not {LEAST_DISC_MM} to {MOST_DISC_MM} mm across, so no millimetres are "
        "given. Give the true scale as mm_per_pixel."
    ),
    "sideways": "The photo's header says that it lies on its side, so vcdr is the eye's horizontal ratio.",
}
SIZES = {"height": ("px", "mm"), "width": ("px", "mm"), "area": ("px2", "mm2")}
OPPOSITE = {"L": "R", "R": "L", "H": "F", "F": "H"}
SECTORS = {"right": {"L": "nasal", "R": "temporal"}, "left": {"L": "temporal", "R": "nasal"}, "": {}}


class Header(NamedTuple):
    """What a photo's file says of it."""

    eye: str = ""
    spacing: Spacing | None = None
    # Where the photo's right and its bottom point: to the patient's Left, Right, Head or Feet.
    orientation: str = "LF"


class Rim(NamedTuple):
    """Means over each 90° of the photo: its top, right, bottom and left."""

    ratios: Sequence[float]
    widths: Sequence[float]  # In one unit across and down, even where pixels are not square.
    absent_degrees: float


class Stated(NamedTuple):
    measures: dict[str, Any]
    eye: str
    faults: tuple[str, ...]  # Keys of `FAULTS`.


def spacing_of(mm_per_pixel: float | None) -> Spacing | None:
    """None and NaN, as an empty cell gives them, are no scale."""
    try:
        scale = math.nan if str(mm_per_pixel) in ("None", "<NA>", "") else float(mm_per_pixel)  # type: ignore[arg-type]
    except (TypeError, ValueError) as error:
        raise InputError(f"mm_per_pixel is {mm_per_pixel!r}. Give millimetres, such as 0.0065.") from error
    return None if math.isnan(scale) else (scale, scale)


def in_setting(pixels: Mapping[str, Any], rim: Rim, header: Header, eye: str, spacing: Spacing | None) -> Stated:
    """From the measures in `pixels`. The user's `spacing` comes before the header's; their `eye` must agree with it."""
    eyes, spacing = {eye, header.eye} - {""}, spacing or header.spacing
    eye = min(eyes) if len(eyes) == 1 else ""
    impossible = spacing is not None and not all(
        LEAST_DISC_MM <= pixels[f"disc_{size}_px"] * scale <= MOST_DISC_MM
        for size, scale in zip(("width", "height"), spacing, strict=True)
    )
    measures = _millimetres(pixels, None if impossible else spacing) | _sectors(pixels, rim, header, eye)
    measures["ddls"], measures["ddls_disc_size"] = ddls_stage(
        pixels["rim_narrowest"], rim.absent_degrees, measures["disc_height_mm"]
    )
    found = {"eye_conflict": len(eyes) > 1, "impossible_scale": impossible, "sideways": header.orientation[0] in "HF"}
    return Stated(measures, eye, tuple(code for code in FAULTS if found[code]))


def with_faults(row: Mapping[str, Any], faults: Sequence[str]) -> dict[str, Any]:
    """A measured row whose status and reason tell of these of the `FAULTS`, and of no other."""
    reason = row.get("reason", "")
    for text in FAULTS.values():
        reason = reason.replace(text, "")
    codes = [code for code in [row.get("reason_code")] if code and code not in FAULTS] + list(faults)
    return dict(row) | {
        "status": "review" if codes else "ok",
        "reason": " ".join([*reason.split(), *(FAULTS[code] for code in faults)]),
        "reason_code": codes[0] if codes else "",
    }


def _millimetres(pixels: Mapping[str, Any], spacing: Spacing | None) -> dict[str, Any]:
    across, down = spacing or (0, 0)
    scales = {"height": down, "width": across, "area": across * down}
    return {
        f"{part}_{size}_{mm}": pixels[f"{part}_{size}_{px}"] * scales[size] if spacing else None
        for size, (px, mm) in SIZES.items()
        for part in ("disc", "cup", "rim")
        if f"{part}_{size}_{px}" in pixels
    }


def _sectors(pixels: Mapping[str, Any], rim: Rim, header: Header, eye: str) -> dict[str, Any]:
    right, bottom = header.orientation[0], header.orientation[1]
    named = {"H": "superior", "F": "inferior"} | SECTORS[eye]
    sectors = [named.get(way) for way in (OPPOSITE[bottom], right, bottom, OPPOSITE[right])]
    ratios, widths = (dict(zip(sectors, values, strict=True)) for values in (rim.ratios, rim.widths))
    order, degrees = ("inferior", "superior", "nasal", "temporal"), pixels["rim_narrowest_degrees"]
    return {f"rim_{sector}": ratios.get(sector) for sector in order} | {
        "isnt": widths["inferior"] >= widths["superior"] >= widths["nasal"] >= widths["temporal"] if eye else None,
        "rim_narrowest_sector": None if degrees is None else sectors[int((degrees + 45) // 90 % 4)],
    }
