"""The measures of one disc."""

from dataclasses import dataclass, fields
from typing import Any

import cv2
import numpy as np

from cupdisc.geometry import Crop, Floats, extent, level_area
from cupdisc.images.header import NO_HEADER, Header, Spacing
from cupdisc.rays import DEGREES, DIRECTIONS, RAYS, centre_of, radii
from cupdisc.tasks.fundus.measures.ddls import NO_RIM
from cupdisc.tasks.fundus.measures.setting import CODES, FAULTS, Landmarks, Rim, aspect_of, in_setting

QUARTER_OF_RAY = ((DEGREES + 45) // 90 % 4).astype(int)
OPPOSITE_RAY = np.roll(np.arange(RAYS), RAYS // 2)
NO_LANDMARKS = Landmarks()


@dataclass(frozen=True)
class Measurements:
    """None means unknown, and is never guessed. Rims are shares of the disc's diameter along the same line."""

    vcdr: float
    vcdr_low: float | None
    vcdr_high: float | None
    hcdr: float
    acdr: float
    disc_x: float
    disc_y: float
    disc_height_px: float
    disc_width_px: float
    cup_height_px: float
    cup_width_px: float
    disc_area_px2: float
    cup_area_px2: float
    rim_area_px2: float
    disc_height_mm: float | None
    disc_width_mm: float | None
    cup_height_mm: float | None
    cup_width_mm: float | None
    disc_area_mm2: float | None
    cup_area_mm2: float | None
    rim_area_mm2: float | None
    disc_ovality: float
    rim_inferior: float
    rim_superior: float
    rim_nasal: float | None
    rim_temporal: float | None
    isnt: bool | None
    rim_narrowest: float
    rim_narrowest_degrees: float | None
    rim_narrowest_sector: str | None
    ddls: int
    ddls_disc_size: str
    eye_source: str  # "given", "dicom" or "picture". A run says "table" or "name" for the first.
    fovea_x: float | None
    fovea_y: float | None
    disc_fovea_px: float | None
    disc_fovea_degrees: float | None
    disc_height_df: float | None
    disc_area_df2: float | None
    rim_area_df2: float | None
    # The rest are not columns.
    rim_profile: tuple[float, ...]  # At each of `rays.DEGREES`.
    eye: str  # By the user, the header or else the picture.
    faults: tuple[str, ...]  # Keys of `setting.FAULTS`.
    rim: Rim  # With the next two, it lets `in_setting` give the row again for another eye or scale.
    header: Header
    landmarks: Landmarks

    @property
    def reasons(self) -> dict[str, str]:
        return {CODES[fault]: FAULTS[fault] for fault in self.faults}

    def row(self) -> dict[str, object]:
        return {column: getattr(self, column) for column in MEASURE_COLUMNS}


_FIELDS = [field.name for field in fields(Measurements)]
MEASURE_COLUMNS = _FIELDS[: _FIELDS.index("rim_profile")]


def measure(
    levels: Floats,
    crop: Crop,
    eye: str = "",
    spacing: Spacing | None = None,
    interval: tuple[float, float] | tuple[None, None] = (None, None),
    header: Header = NO_HEADER,
    landmarks: Landmarks = NO_LANDMARKS,
) -> Measurements:
    """From (2, n, n) maps over `crop` that are positive inside the disc and the cup.

    `eye` and `spacing` are what the user gave, and `header` what the photo's file says.
    """
    cell, centre = crop.side / levels.shape[-1], centre_of(levels[0])
    disc_radii, cup_radii = (radii(structure, centre) for structure in levels)
    widths = np.maximum(disc_radii - cup_radii, 0)
    ratios = widths / np.maximum(disc_radii + disc_radii[OPPOSITE_RAY], 1e-9)
    directions = DIRECTIONS * (aspect_of(spacing or header.spacing), 1)
    axes = cv2.fitEllipse((disc_radii[:, None] * directions).astype(np.float32))[1]
    rim = Rim(
        _quarters(ratios),
        _quarters(widths * cell * np.hypot(*directions.T)),
        360 * int(np.count_nonzero(ratios < NO_RIM)) / RAYS,
    )
    pixels: dict[str, Any] = _sizes(levels, cell) | {
        "vcdr_low": interval[0],
        "vcdr_high": interval[1],
        "disc_x": float(crop.left + centre[0] * cell),
        "disc_y": float(crop.top + centre[1] * cell),
        "disc_ovality": max(axes) / max(min(axes), 1e-9),
        "rim_narrowest": float(ratios.min()),
        "rim_narrowest_degrees": float(DEGREES[ratios.argmin()]) if (levels[1] > 0).any() else None,
    }
    stated = in_setting(pixels, rim, header, landmarks, eye, spacing)
    return Measurements(
        **pixels,
        **stated.measures,
        rim_profile=tuple(ratios.tolist()),
        eye=stated.eye,
        faults=stated.faults,
        rim=rim,
        header=header,
        landmarks=landmarks,
    )


def _quarters(by_ray: Floats) -> tuple[float, ...]:
    return tuple((np.bincount(QUARTER_OF_RAY, by_ray) / (RAYS / 4)).tolist())


def _sizes(levels: Floats, cell: float) -> dict[str, Any]:
    sizes: dict[str, float] = {}
    for name, ratio, maps in (("height", "vcdr", levels), ("width", "hcdr", levels.swapaxes(1, 2))):
        start, end = extent(maps)
        disc, cup = ((end - start) * cell).tolist()
        sizes |= {f"disc_{name}_px": disc, f"cup_{name}_px": cup, ratio: min(cup / max(disc, 1e-9), 1.0)}
    disc, cup = (level_area(structure) * cell**2 for structure in (levels[0], levels.min(0)))
    return sizes | {"disc_area_px2": disc, "cup_area_px2": cup, "rim_area_px2": disc - cup, "acdr": cup / disc}
