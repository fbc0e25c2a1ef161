from typing import Annotated, Literal

from typer import Option

import cupdisc
from cupdisc.cli.options import Datasets, Epochs, Out, Preset, listed


def command(
    datasets: Datasets,
    out: Out,
    methods: Annotated[
        list[str] | None, Option(help="Methods and ablations, between commas.", show_default="all")
    ] = None,
    seeds: Annotated[int, Option(min=1, help="How many seeds to train each with.")] = 1,
    epochs: Epochs = None,
    preset: Preset = "default",
    split: Annotated[Literal["val", "test"], Option(help="The photos to score on.")] = "test",
) -> None:
    """Train and score several methods alike, as in the paper's tables."""
    page = cupdisc.compare(
        datasets, out, methods=listed(methods), seeds=range(seeds), epochs=epochs, preset=preset, split=split
    )
    print(f"See {page}.")
