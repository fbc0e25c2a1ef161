from pathlib import Path
from typing import Annotated, Literal

from typer import BadParameter, Option

import cupdisc
from cupdisc.cli.options import Datasets, Epochs, Nested, Overwrite, Preset, Seed, Structures, Window

METHODS = "self-calibrated, vote, agnet, posal, beal, wdnet, uecnn, mrnet, cl, cm, aggnet, or module:Class."


def command(
    datasets: Datasets,
    out: Annotated[Path, Option(metavar="FILE", help="The model file to write.")],
    structures: Structures = None,
    nested: Nested = False,
    window: Window = None,
    method: Annotated[str, Option(help=METHODS)] = "self-calibrated",
    preset: Preset = "default",
    init: Annotated[
        str | None,
        Option(help="bundled, imagenet or a model file.", show_default="bundled; imagenet with --structures"),
    ] = None,
    epochs: Epochs = None,
    minutes: Annotated[float | None, Option(help="The whole command's wall time.")] = None,
    seed: Seed = 0,
    panel: Annotated[list[str] | None, Option(help="The model's default panel.", show_default="all its raters")] = None,
    terms: Annotated[str, Option(help="Credit and terms of use, for the model's card.")] = "",
    adapt_to: Annotated[list[Path] | None, Option(metavar="PHOTOS", help="Ungraded photos to learn from too.")] = None,
    locator: Annotated[Path | None, Option(metavar="FILE", help="Take this model's locator as it is.")] = None,
    ssim: bool = True,
    attention: Annotated[bool, Option(help="Or else plain concatenation.")] = True,
    recurrences: Annotated[int, Option(min=1)] = 4,
    label: Annotated[
        Literal["majority", "staple", "lfc"], Option(help="For the first recurrence, and one-label methods.")
    ] = "majority",
    resume: Annotated[bool, Option("--resume", help="Carry on from the checkpoint, even with another length.")] = False,
    overwrite: Overwrite = False,
) -> None:
    """Learn a model from one or more raters."""
    if epochs is not None and minutes is not None:
        raise BadParameter("Give --epochs or --minutes, not both.")
    card = cupdisc.train(
        datasets,
        out,
        structures=structures,
        nested=nested,
        window=window,
        method=method,
        preset=preset,
        init=init,
        epochs=epochs,
        minutes=minutes,
        seed=seed,
        panel=panel,
        terms=terms,
        adapt_to=adapt_to or (),
        locator=locator,
        ssim=ssim,
        attention=attention,
        recurrences=recurrences,
        label=label,
        resume=resume,
        overwrite=overwrite,
    )
    if card:
        print(f"{cupdisc.info(out)}\n\nWrote {out}. See {out}.report/report.html.")
