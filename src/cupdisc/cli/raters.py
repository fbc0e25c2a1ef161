from typing import Annotated

from typer import Option

import cupdisc
from cupdisc.cli.options import Datasets, Nested, Out, Overwrite, Structures, Window


def command(
    datasets: Datasets,
    out: Out,
    model: Annotated[str | None, Option(help="A model file, or bundled, to add as one more rater.")] = None,
    structures: Structures = None,
    nested: Nested = False,
    window: Window = None,
    overwrite: Overwrite = False,
) -> None:
    """Compare the raters, and rank the photos to discuss."""
    from cupdisc.report.raters import rater_lines

    study = cupdisc.compare_raters(
        datasets, out, model=model, structures=structures, nested=nested, window=window, overwrite=overwrite
    )
    print(*rater_lines(study), f"See {out / 'report.html'}.", sep="\n")
