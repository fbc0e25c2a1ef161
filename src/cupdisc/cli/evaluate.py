from pathlib import Path
from typing import Annotated, Literal

from typer import Option

import cupdisc
from cupdisc.cli.options import Datasets, Fusion, MaskValues, Model, Out, Overwrite, Panel

HEADLINE = {"dice_disc": 2, "dice_cup": 2, "rater_dice_cup": 2, "vcdr_error": 3, "vcdr_coverage": 3, "vcdr_width": 3}


def command(
    datasets: Datasets,
    out: Out,
    model: Model = None,
    panel: Panel = None,
    split: Annotated[
        Literal["train", "val", "test", "all"] | None, Option(show_default="photos not trained on")
    ] = None,
    reference: Annotated[Fusion, Option(help="How the raters' outlines are merged.")] = "majority",
    predictions: Annotated[Path | None, Option(metavar="DIR", help="Score another tool's masks instead.")] = None,
    mask_values: MaskValues = None,
    overwrite: Overwrite = False,
) -> None:
    """Score a model, or another tool's masks, against raters."""
    summary = cupdisc.evaluate(
        datasets,
        out,
        model=model,
        panel=panel,
        split=split,
        reference=reference,
        predictions=predictions,
        mask_values=mask_values,
        overwrite=overwrite,
    )
    print(f"{summary['photos']} photos, {summary['review']} to review, {summary['refused']} refused.")
    for name, digits in HEADLINE.items():
        if score := summary["scores"].get(name):
            print(f"{name:15} {score['mean']:.{digits}f} ({score['low']:.{digits}f} to {score['high']:.{digits}f})")
    print(f"See {out / 'report.html'}.")
