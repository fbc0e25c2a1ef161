"""Small charts as plain data, which the `chart` macro draws as SVG."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import numpy as np

from cupdisc.report.text import Label

# Okabe and Ito's palette, which colour-blind readers can tell apart. Later series are dashed as well.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#f0e442")
LEFT, RIGHT, TOP, BOTTOM = 60, 382, 10, 200
BINS = 25
MOST_POINTS = 2000


class Stroke(NamedTuple):
    colour: str
    dash: str = ""


def stroke_of(index: int) -> Stroke:
    rounds, place = divmod(index, len(COLOURS))
    return Stroke(COLOURS[place], f"{2 * rounds} 3" if rounds else "")


@dataclass(frozen=True)
class Series:
    kind: Literal["line", "points", "bars", "guide"]
    xs: Sequence[float]
    ys: Sequence[float]
    name: str = ""
    stroke: Stroke | None = None  # Unless given, by its place in the chart.


@dataclass(frozen=True)
class Axis:
    low: float
    high: float
    ticks: list[float]
    start: float  # On the drawing.
    end: float

    @classmethod
    def around(
        cls, values: Sequence[float], start: float, end: float, step: float | None = None, least_step: float = 1e-6
    ) -> Axis:
        low, high = min(values, default=0), max(values, default=1)
        rough = max((high - low) / 6 or 0.1, least_step)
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
    y_holds: Sequence[float] = ()  # So that charts can share a scale.
    x: Axis = field(init=False)
    y: Axis = field(init=False)

    def __post_init__(self) -> None:
        counts = any(series.kind == "bars" for series in self.series)
        self.x = Axis.around([x for series in self.series for x in series.xs], LEFT, RIGHT, self.x_step)
        ys = [*(y for series in self.series for y in series.ys), *self.y_holds]
        self.y = Axis.around(ys, BOTTOM, TOP, least_step=1 if counts else 1e-6)

    def places(self, series: Series) -> list[tuple[float, float]]:
        return [(self.x.at(x), self.y.at(y)) for x, y in zip(series.xs, series.ys, strict=True)]


def _end(values: Sequence[float], most: float) -> float:
    """Of an axis from 0: a quantity's own bound, or else a round number that holds the values."""
    return most if most < math.inf else Axis.around([0, max(max(values, default=0), 1)], 0, 1).high


def histogram(label: Label, values: Sequence[float], most: float) -> Chart:
    counts, edges = np.histogram(values, BINS, (0, _end(values, most)))
    bars = Series("bars", edges.tolist(), [*counts.tolist(), 0])
    return Chart(f"Spread of the {label.short}", label.axis, "Photos", [bars])


def scatter(label: Label, ours: Sequence[float], theirs: Sequence[float], most: float) -> Chart:
    shown, ends = slice(None, None, 1 + len(ours) // MOST_POINTS), [0, _end([*ours, *theirs], most)]
    series = [Series("points", theirs[shown], ours[shown]), Series("guide", ends, ends)]
    return Chart(label.heading, "Reference", "Predicted", series)


def bland_altman(
    title: str,
    label: Label,
    pairs: tuple[Sequence[float], Sequence[float]],
    most: float,
    reach: float = 0,
    stroke: Stroke | None = None,
) -> Chart:
    """Differences against means, with their mean and 95% limits of agreement. `reach` lets charts share a scale."""
    differences, means = np.subtract(*pairs), np.add(*pairs) / 2
    spread = 1.96 * differences.std(ddof=1) if len(differences) > 1 else 0
    shown, ends = slice(None, None, 1 + len(means) // MOST_POINTS), [0, _end(means.tolist(), most)]
    series = [Series("points", means[shown].tolist(), differences[shown].tolist(), stroke=stroke)]
    series += [Series("guide", ends, [differences.mean() + side * spread] * 2) for side in (-1, 0, 1)]
    return Chart(title, f"{label.heading}: mean of the two", "Difference", series, y_holds=(-reach, reach))
