"""The measures of one disc."""

from dataclasses import dataclass, fields

import cv2
import numpy as np

from cupdisc.errors import InputError
from cupdisc.geometry import Crop, Floats, extent
from cupdisc.measure.contours import DEGREES, DIRECTIONS, RAYS, area, centre_of, contour, radii
from cupdisc.measure.ddls import ddls_stage
from cupdisc.measure.ratio import vcdr_of_logits

Spacing = tuple[float, float]  # Millimetres a pixel: across, then down.

# Clockwise from the top of an upright photo. A right eye's nose is to the photo's right.
SECTORS = {
    "right": ("superior", "nasal", "inferior", "temporal"),
    "left": ("superior", "temporal", "inferior", "nasal"),
    "": ("superior", None, "inferior", None),
}
EYE_SPELLINGS = (
    {"": ""} | dict.fromkeys(("r", "right", "od", "re"), "right") | dict.fromkeys(("l", "left", "os", "le"), "left")
)
SECTOR_OF_RAY = ((DEGREES + 45) // 90 % 4).astype(int)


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
    rim_profile: tuple[float, ...]  # At each of `contours.DEGREES`. The only measure that is not a column.

    def row(self) -> dict[str, object]:
        return {column: getattr(self, column) for column in MEASURE_COLUMNS}


MEASURE_COLUMNS = [field.name for field in fields(Measurements) if field.name != "rim_profile"]


def eye_named(text: str) -> str:
    """ "left" or "right" from any usual spelling, and empty where it is not known."""
    word = text.lower().replace(".", "").removesuffix("eye").strip()
    if word not in EYE_SPELLINGS:
        raise InputError(f"The eye is {text!r}. Write left or right (or L, R, OS, OD), or leave it empty.")
    return EYE_SPELLINGS[word]


def measure(
    levels: Floats,
    crop: Crop,
    eye: str = "",
    spacing: Spacing | None = None,
    interval: tuple[float, float] | tuple[None, None] = (None, None),
) -> Measurements:
    """From (2, n, n) maps over `crop` that are positive inside the disc and the cup."""
    cell, centre = crop.side / levels.shape[-1], centre_of(levels[0])
    disc, cup = (contour(structure, crop) for structure in levels)
    sizes = _sizes(levels, cell, area(disc), area(cup), spacing)
    disc_radii, cup_radii = (radii(structure, centre) for structure in levels)
    rim = np.maximum(disc_radii - cup_radii, 0) / np.maximum(disc_radii + np.roll(disc_radii, RAYS // 2), 1e-9)
    sectors = {name: float(rim[index == SECTOR_OF_RAY].mean()) for index, name in enumerate(SECTORS[eye])}
    inferior, superior, nasal, temporal = map(sectors.get, ("inferior", "superior", "nasal", "temporal"))
    narrowest = int(rim.argmin())
    stage, size_class = ddls_stage(rim, sizes["disc_height_mm"])
    axes = cv2.fitEllipse((disc_radii[:, None] * DIRECTIONS * (spacing or 1) / min(spacing or [1])).astype(np.float32))[
        1
    ]
    return Measurements(
        vcdr=float(vcdr_of_logits(levels)),
        vcdr_low=interval[0],
        vcdr_high=interval[1],
        hcdr=float(vcdr_of_logits(levels.swapaxes(1, 2))),
        acdr=min(area(cup) / area(disc), 1),
        disc_x=float(crop.left + centre[0] * cell),
        disc_y=float(crop.top + centre[1] * cell),
        disc_ovality=max(axes) / min(axes),
        rim_inferior=sectors["inferior"],
        rim_superior=sectors["superior"],
        rim_nasal=nasal,
        rim_temporal=temporal,
        isnt=inferior >= superior >= nasal >= temporal if eye else None,  # type: ignore[operator]
        rim_narrowest=float(rim[narrowest]),
        rim_narrowest_degrees=float(DEGREES[narrowest]) if len(cup) else None,
        rim_narrowest_sector=SECTORS[eye][SECTOR_OF_RAY[narrowest]] if len(cup) else None,
        ddls=stage,
        ddls_disc_size=size_class,
        rim_profile=tuple(rim.tolist()),
        **sizes,  # type: ignore[arg-type]
    )


def _sizes(
    levels: Floats, cell: float, disc_area: float, cup_area: float, spacing: Spacing | None
) -> dict[str, float | None]:
    across, down = spacing or (0, 0)
    sizes: dict[str, float | None] = {}
    for name, maps, millimetres in (("height", levels, down), ("width", levels.swapaxes(1, 2), across)):
        start, end = extent(maps)
        for structure, pixels in zip(("disc", "cup"), ((end - start) * cell).tolist(), strict=True):
            sizes[f"{structure}_{name}_px"] = pixels
            sizes[f"{structure}_{name}_mm"] = pixels * millimetres if spacing else None
    for structure, pixels in (("disc", disc_area), ("cup", cup_area), ("rim", max(disc_area - cup_area, 0.0))):
        sizes[f"{structure}_area_px2"] = pixels
        sizes[f"{structure}_area_mm2"] = pixels * across * down if spacing else None
    return sizes
