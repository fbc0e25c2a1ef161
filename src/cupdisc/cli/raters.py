from typing import Annotated

from typer import Option

import cupdisc
from cupdisc.cli.options import Datasets, Out, Overwrite

BIASES = {"vcdr_bias": "ratio bias {:+.3f}", "disc_area_bias_percent": "disc area bias {:+.1f}%"}  # The first known.


def command(
    datasets: Datasets,
    out: Out,
    model: Annotated[str | None, Option(help="A model file, or bundled, to add as one more rater.")] = None,
    overwrite: Overwrite = False,
) -> None:
    """Compare the raters, and rank the photos to discuss."""
    for row in cupdisc.compare_raters(datasets, out, model=model, overwrite=overwrite).raters:
        known = (text.format(row[column]) for column, text in BIASES.items() if row[column] == row[column])
        bias = next(known, "none shared")
        print(f"{row['rater']}: {row['photos']} photos, {bias}")
    print(f"See {out / 'report.html'}.")
