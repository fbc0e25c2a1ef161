from fnmatch import fnmatchcase
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Option

import cupdisc
from cupdisc.cli.options import Datasets, Fusion, MaskValues, Nested, Out, Overwrite, Panel, Structures, Window

HEADLINE = {"dice_*": 2, "rater_dice_*": 2, "energy_distance_*": 3, "*_error": 3, "*_coverage": 3, "*_width": 3}


def command(
    datasets: Datasets,
    out: Out,
    model: Annotated[
        list[Path] | None,
        Option(
            metavar="FILE",
            help="A model file, or bundled. Repeat it to set others against the first.",
            show_default="the bundled model",
        ),
    ] = None,
    panel: Panel = None,
    split: Annotated[
        Literal["train", "val", "test", "all"] | None, Option(show_default="photos not trained on")
    ] = None,
    reference: Annotated[Fusion, Option(help="How the raters' outlines are merged.")] = "majority",
    predictions: Annotated[
        list[Path] | None, Option(metavar="DIR", help="Another tool's masks to score; repeatable.")
    ] = None,
    mask_values: MaskValues = None,
    structures: Structures = None,
    nested: Nested = False,
    window: Window = None,
    overwrite: Overwrite = False,
) -> None:
    """Score models, or other tools' masks, against raters."""
    summary = cupdisc.evaluate(
        datasets,
        out,
        model=model,
        panel=panel,
        split=split,
        reference=reference,
        predictions=predictions,
        mask_values=mask_values,
        structures=structures,
        nested=nested,
        window=window,
        overwrite=overwrite,
    )
    for name, own in summary.get("models", {"": summary}).items():
        print(f"{name and f'{name}: '}{own['photos']} photos, {own['review']} to review, {own['refused']} refused.")
        _print_scores(own["scores"])
    print(*summary.get("verdicts", ()), f"See {out / 'report.html'}.", sep="\n")


def _print_scores(scores: dict[str, Any]) -> None:
    from cupdisc.report.text import with_interval

    shown = {name: digits for pattern, digits in HEADLINE.items() for name in scores if fnmatchcase(name, pattern)}
    for name, digits in shown.items():
        print(f"{name:{max(map(len, shown))}} {with_interval(scores[name], digits)}")
