"""Small charts as plain data, which the `chart` macro draws as SVG."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

# Okabe and Ito's palette, which colour-blind readers can tell apart. Later series are dashed as well.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#f0e442")
LEFT, RIGHT, TOP, BOTTOM = 52, 388, 10, 200


@dataclass(frozen=True)
class Series:
    kind: Literal["line", "points", "bars", "guide"]
    xs: Sequence[float]
    ys: Sequence[float]
    name: str = ""


@dataclass(frozen=True)
class Axis:
    low: float
    high: float
    ticks: list[float]
    start: float  # On the drawing.
    end: float

    @classmethod
    def around(cls, values: Sequence[float], start: float, end: float, step: float | None = None) -> "Axis":
        low, high = min(values, default=0), max(values, default=1)
        rough = (high - low) / 6 or 0.1
        step = step or next(size for k in (1, 2, 5, 10) if (size := k * 10 ** math.floor(math.log10(rough))) >= rough)
        first = math.floor(low / step + 1e-6)
        ticks = [round(k * step, 9) for k in range(first, max(math.ceil(high / step - 1e-6), first + 1) + 1)]
        return cls(ticks[0], ticks[-1], ticks, start, end)

    def at(self, value: float) -> float:
        return round(self.start + (value - self.low) / (self.high - self.low) * (self.end - self.start), 1)


@dataclass
class Chart:
    title: str
    x_label: str
    y_label: str
    series: Sequence[Series]
    x_step: float | None = None
    x: Axis = field(init=False)
    y: Axis = field(init=False)

    def __post_init__(self) -> None:
        floor = [0.0] * any(series.kind == "bars" for series in self.series)
        self.x = Axis.around([x for series in self.series for x in series.xs], LEFT, RIGHT, self.x_step)
        self.y = Axis.around([y for series in self.series for y in series.ys] + floor, BOTTOM, TOP)

    def places(self, series: Series) -> list[tuple[float, float]]:
        return [(self.x.at(x), self.y.at(y)) for x, y in zip(series.xs, series.ys, strict=True)]


def ratio_histogram(ratios: Sequence[float]) -> Chart:
    counts, edges = np.histogram(ratios, 25, (0, 1))
    bars = Series("bars", edges.tolist(), [*counts.tolist(), 0])
    return Chart("Spread of ratios", "Vertical cup-to-disc ratio", "Photos", [bars])


def rim_chart(profile: Sequence[float]) -> Chart:
    degrees = ((np.arange(len(profile)) + 0.5) * 360 / len(profile)).tolist()
    series = [Series("line", degrees, profile), Series("guide", [0, 360], [0, 0])]
    return Chart("Rim profile", "Degrees clockwise from the top", "Rim / disc diameter", series, x_step=90)


def bland_altman(title: str, ours: Sequence[float], theirs: Sequence[float], reach: float = 0) -> Chart:
    """Differences against means, with their mean and 95% limits of agreement. `reach` lets charts share a scale."""
    differences, means = np.subtract(ours, theirs), np.add(ours, theirs) / 2
    spread = 1.96 * differences.std(ddof=1) if len(differences) > 1 else 0
    shown = slice(None, None, 1 + len(means) // 2000)
    series = [Series("points", means[shown].tolist(), differences[shown].tolist())]
    series += [Series("guide", [0, 1], [differences.mean() + side * spread] * 2) for side in (-1, 0, 1)]
    series += [Series("bars", [0, 0], [-reach, reach])] * bool(reach)
    return Chart(title, "Mean of the two ratios", "Difference", series)
