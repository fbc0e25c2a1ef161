from typing import Annotated

from typer import Option

import cupdisc
from cupdisc.cli.options import Datasets, Out, Overwrite


def command(
    datasets: Datasets,
    out: Out,
    model: Annotated[str | None, Option(help="A model file, or bundled, to add as one more rater.")] = None,
    overwrite: Overwrite = False,
) -> None:
    """Compare the raters, and rank the photos to discuss."""
    for row in cupdisc.compare_raters(datasets, out, model=model, overwrite=overwrite).raters:
        bias = f"ratio bias {row['vcdr_bias']:+.3f}" if row["vcdr_bias"] == row["vcdr_bias"] else "none shared"
        print(f"{row['rater']}: {row['photos']} photos, {bias}")
    print(f"See {out / 'report.html'}.")
