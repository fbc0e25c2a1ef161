from pathlib import Path
from typing import Annotated, Literal

from typer import Option

import cupdisc
from cupdisc.cli.options import Datasets, Epochs, Nested, Out, Preset, Structures, Window, listed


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
    careless: Annotated[
        list[str] | None, Option(metavar="RATER,RATER...", help="Spoil these raters' training outlines.")
    ] = None,
    adapt_to: Annotated[
        list[Path] | None,
        Option(metavar="PHOTOS", help="Ungraded photos for posal and beal.", show_default="the validation photos"),
    ] = None,
    locator: Annotated[Path | None, Option(metavar="FILE", help="Take this model's locator as it is.")] = None,
    structures: Structures = None,
    nested: Nested = False,
    window: Window = None,
) -> None:
    """Train and score several methods alike, as in the paper's tables."""
    page = cupdisc.compare(
        datasets,
        out,
        methods=listed(methods),
        seeds=range(seeds),
        epochs=epochs,
        preset=preset,
        split=split,
        careless=listed(careless),
        adapt_to=adapt_to or (),
        locator=locator,
        structures=structures,
        nested=nested,
        window=window,
    )
    print(f"See {page}.")
