"""The measures of plain structures. Areas count pixels, as a person's mask does."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import cv2
import numpy as np

from cupdisc.geometry import Crop, Floats
from cupdisc.images.header import Header, Spacing
from cupdisc.task import Bounds

MEASURES = ("area_px2", "area_px2_low", "area_px2_high", "present", "pieces", "x", "y", "area_mm2")


@dataclass(frozen=True)
class PlainMeasures:
    """Each column is also an attribute."""

    values: Mapping[str, object]
    header: Header
    reasons: Mapping[str, str] = field(default_factory=dict)

    def __getattr__(self, name: str) -> object:
        if name != "values" and name in self.values:
            return self.values[name]
        raise AttributeError(f"There is no measure {name!r}.")

    def row(self) -> dict[str, object]:
        return dict(self.values)


def columns_for(structures: Sequence[str]) -> list[str]:
    return [f"{name}_{measure}" for name in structures for measure in MEASURES]


def areas(levels: Floats, cell: float) -> Floats:
    return np.count_nonzero(levels > 0, (-2, -1)) * float(cell) ** 2


def in_mm2(area: float, spacing: Spacing | None) -> float | None:
    return area * spacing[0] * spacing[1] if spacing else None


def measure(
    structures: Sequence[str],
    levels: Floats,
    crop: Crop,
    spacing: Spacing | None,
    header: Header,
    bounds: Bounds,
    panel: Floats | None,
) -> PlainMeasures:
    """`spacing` is what the user gave, and comes before the header's."""
    cell, values = crop.side / levels.shape[-1], []
    # A person's outline is a panel of one.
    present = ((levels[None] if panel is None else panel) > 0).any((2, 3)).mean(0).tolist()
    for name, inside, area, share in zip(structures, levels > 0, areas(levels, cell).tolist(), present, strict=True):
        centre = (crop.top, crop.left) + (np.argwhere(inside).mean(0) + 0.5) * cell if area else np.array([None] * 2)
        pieces = cv2.connectedComponents(inside.astype(np.uint8))[0] - 1
        low, high = bounds.get(f"{name}_area_px2", (None, None))
        values += [area, low, high, share, pieces, *centre.tolist()[::-1], in_mm2(area, spacing or header.spacing)]
    return PlainMeasures(dict(zip(columns_for(structures), values, strict=True)), header)
