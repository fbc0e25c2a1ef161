"""The measures that need more than outlines: which eye it is, how the photo lies, its scale and its fovea."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from cupdisc.images.header import Header, Spacing
from cupdisc.tasks.fundus.measures.ddls import ddls_stage

LEAST_DISC_MM, MOST_DISC_MM = 0.7, 4.5
FAULTS = {
    "eye_conflict": "The photo's header names the other eye, so the eye is left unknown.",
    "looks_like_other_eye": "The picture looks like the other eye. Check the side, and that the photo is not mirrored.",
    "impossible_scale": (
        f"At the scale given, the disc is not {LEAST_DISC_MM} to {MOST_DISC_MM} mm across, so no millimetres are "
        "given. Give the true scale as mm_per_pixel."
    ),
    "sideways": "The photo's header says that it lies on its side, so vcdr is the eye's horizontal ratio.",
}
CODES = {fault: fault for fault in FAULTS} | {"looks_like_other_eye": "eye_conflict"}
OTHER_EYE = {"left": "right", "right": "left", "": ""}
SIZES = {"height": ("px", "mm"), "width": ("px", "mm"), "area": ("px2", "mm2")}
FOVEA_COLUMNS = (
    *("fovea_x", "fovea_y", "disc_fovea_px", "disc_fovea_degrees"),
    *("disc_height_df", "disc_area_df2", "rim_area_df2"),
)
OPPOSITE = {"L": "R", "R": "L", "H": "F", "F": "H"}
SECTORS = {"right": {"L": "nasal", "R": "temporal"}, "left": {"L": "temporal", "R": "nasal"}, "": {}}


class Landmarks(NamedTuple):
    """What a model saw around the disc."""

    eye: str = ""  # As the picture shows it, mirrored or not.
    eye_sure: bool = False
    fovea: Sequence[float] | None = None  # Its x and y.


class Rim(NamedTuple):
    """Means over each 90° of the photo: its top, right, bottom and left."""

    ratios: Sequence[float]
    widths: Sequence[float]  # In one unit across and down, even where pixels are not square.
    absent_degrees: float


class Stated(NamedTuple):
    measures: dict[str, Any]
    eye: str
    faults: tuple[str, ...]  # Keys of `FAULTS`.


def in_setting(
    pixels: Mapping[str, Any], rim: Rim, header: Header, landmarks: Landmarks, eye: str, spacing: Spacing | None
) -> Stated:
    """From the measures in `pixels`. The user's `spacing` comes before the header's; their `eye` must agree with it."""
    stated, spacing = {eye, header.eye} - {""}, spacing or header.spacing
    shown = {"L": landmarks.eye, "R": OTHER_EYE[landmarks.eye]}.get(header.orientation[0], "")
    sides = {"given": eye, "dicom": header.eye, "picture": shown} if len(stated) < 2 else {}
    source, eye = next(((source, side) for source, side in sides.items() if side), ("", ""))
    impossible = spacing is not None and not all(
        LEAST_DISC_MM <= pixels[f"disc_{size}_px"] * scale <= MOST_DISC_MM
        for size, scale in zip(("width", "height"), spacing, strict=True)
    )
    measures = _millimetres(pixels, None if impossible else spacing) | _sectors(pixels, rim, header, eye)
    measures |= {"eye_source": source} | _by_the_fovea(pixels, landmarks.fovea, header, aspect_of(spacing))
    measures["ddls"], measures["ddls_disc_size"] = ddls_stage(
        pixels["rim_narrowest"], rim.absent_degrees, measures["disc_height_mm"]
    )
    found = {
        "eye_conflict": len(stated) > 1,
        "looks_like_other_eye": landmarks.eye_sure and shown == OTHER_EYE[eye] != "",
        "impossible_scale": impossible,
        "sideways": header.orientation[0] in "HF",
    }
    return Stated(measures, eye, tuple(fault for fault in FAULTS if found[fault]))


def aspect_of(spacing: Spacing | None) -> float:
    """A pixel's width over its height."""
    return spacing[0] / spacing[1] if spacing and min(spacing) > 0 and spacing[0] != spacing[1] else 1


def with_faults(row: Mapping[str, Any], faults: Sequence[str]) -> dict[str, Any]:
    """A measured row whose status and reason tell of these of the `FAULTS`, and of no other."""
    reason = row.get("reason", "")
    for text in FAULTS.values():
        reason = reason.replace(text, "")
    codes = [code for code in [row.get("reason_code")] if code and code not in FAULTS] + [CODES[f] for f in faults]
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


def _by_the_fovea(
    pixels: Mapping[str, Any], fovea: Sequence[float] | None, header: Header, aspect: float
) -> dict[str, Any]:
    """Lengths are in a pixel's height. A fovea that would touch the disc is something else."""
    x, y = fovea or (pixels["disc_x"], pixels["disc_y"])
    steps = dict(zip(header.orientation, ((x - pixels["disc_x"]) * aspect, y - pixels["disc_y"]), strict=True))
    if (distance := math.hypot(*steps.values())) <= pixels["disc_height_px"]:
        return dict.fromkeys(FOVEA_COLUMNS)
    degrees = math.degrees(math.asin((steps["F"] if "F" in steps else -steps["H"]) / distance))
    areas = (pixels[f"{part}_area_px2"] * aspect / distance**2 for part in ("disc", "rim"))
    return dict(zip(FOVEA_COLUMNS, (x, y, distance, degrees, pixels["disc_height_px"] / distance, *areas), strict=True))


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
