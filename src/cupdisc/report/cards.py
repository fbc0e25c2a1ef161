"""A view as a card of a gallery: its picture, and a switch for each layer."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import cycle, groupby
from typing import Any, NamedTuple

from cupdisc.report.charts import Chart, Stroke, stroke_of
from cupdisc.report.reporting import Reporting
from cupdisc.report.text import number

WHITE, BAND = Stroke("#ffffff"), Stroke("#56b4e9")
RECURRENCE_STROKES = [
    Stroke("#00e5ff", "9 3"),
    Stroke("#ff5cf0", "6 6"),
    Stroke("#aaff3c", "4 8"),
    Stroke("#8f8fff", "2 10"),
]


class Layer(NamedTuple):
    key: str
    label: str
    stroke: Stroke
    paths: Sequence[str]  # By structure.
    on: bool
    band: bool = False


@dataclass(frozen=True)
class PhotoCard:
    name: str
    caption: str
    picture: str
    groups: dict[str, list[Layer]]  # By legend.
    charts: list[Chart]
    tags: Sequence[str]  # Written beside the structures, where their places do not tell them apart.
    row: str = ""  # The first cell of its row in the page's table.


def card_of(
    reporting: Reporting,
    view: Mapping[str, Any],
    name: str,
    caption: str,
    *,
    ours: str = "Consensus",
    everyone: Sequence[str] | None = None,
) -> PhotoCard:
    """For raters' real outlines, give `everyone` on the page, so that each keeps one colour."""
    task, real = reporting.task, everyone is not None

    def layer(key: str, label: str, stroke: Stroke, outline: Mapping[str, Any], on: bool) -> Layer:
        values = (number(outline[quantity], own.digits) for quantity, own in reporting.quantities.items())
        text = " / ".join(value or "\N{EN DASH}" for value in values)
        return Layer(key, f"{label}: {text}", stroke, [outline[structure] for structure in task.structures], on)

    model = [layer("consensus", ours, WHITE, view["consensus"], True)] if "consensus" in view else []
    if "doubt" in view:
        model.append(Layer("band", "Band of uncertainty", BAND, view["doubt"].splitlines(), on=False, band=True))
    steps = alike_steps(view.get("recurrences", []))
    for (label, first), stroke in zip(steps.items() if len(steps) > 1 else (), cycle(RECURRENCE_STROKES)):
        model.append(layer(f"recurrence{first + 1}", label, stroke, view["recurrences"][first], False))
    places = {rater: index for index, rater in enumerate(everyone or view["raters"])}
    raters = [
        layer(f"rater{places[rater]}", rater, stroke_of(places[rater]), outline, real)
        for rater, outline in view["raters"].items()
    ]
    values = " / ".join(label.short for label in reporting.quantities.values())
    theirs = f"What each rater {'drew' if real else 'would draw'}"
    groups = (
        {f"Outlines, with the {values}": model, theirs: raters} if model else {f"{theirs}, with the {values}": raters}
    )
    tags = task.structures if len(task.structures) > 1 and not task.nested else ()
    return PhotoCard(name, caption, view["picture"], groups, reporting.photo_charts(view), tags)


def alike_steps(steps: Sequence[object]) -> dict[str, int]:
    """A heading for each run of equal recurrences, with the index of its first."""
    runs = ([index for index, _ in run] for _, run in groupby(enumerate(steps), lambda step: step[1]))
    return {
        f"Recurrences {run[0] + 1} to {run[-1] + 1}" if len(run) > 1 else f"Recurrence {run[0] + 1}": run[0]
        for run in runs
    }
