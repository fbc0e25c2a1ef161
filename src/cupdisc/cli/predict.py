from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

import cupdisc
from cupdisc.cli.options import Model, Out, Overwrite, Panel, listed

if TYPE_CHECKING:
    from cupdisc.api.predict import Run


def command(
    photos: Annotated[list[Path], Argument(help="Photos, folders, or tables with a photo column.")],
    out: Out,
    model: Model = None,
    panel: Panel = None,
    names: Annotated[
        str | None,
        Option(metavar="PATTERN", help='Take details from names: "{patient}_{eye}_{visit}.jpg", or ukbiobank.'),
    ] = None,
    masks: Annotated[bool, Option(help="Write a mask for each photo.")] = True,
    export: Annotated[list[str] | None, Option(help="Also write: overlays, probabilities, raters, contours.")] = None,
    workers: Annotated[int | None, Option(min=1, help="Processes.", show_default="a core each")] = None,
    scheduler: Annotated[str | None, Option(metavar="ADDRESS", help="Run on this dask cluster.")] = None,
    timeout: Annotated[float, Option(min=1, help="Seconds before a photo is given up.")] = 120,
    overwrite: Overwrite = False,
) -> None:
    """Segment and measure photos. The same command carries on a broken run."""
    run = cupdisc.predict(
        photos,
        out,
        model=model,
        panel=panel,
        names=names,
        masks=masks,
        export=listed(export),
        workers=workers,
        scheduler=scheduler,
        timeout=timeout,
        overwrite=overwrite,
    )
    conclude(run)


def conclude(run: Run) -> None:
    print(f"{run.ok} ok, {run.review} to review, {run.refused} refused.")
    print(f"See {run.out / 'report.html'} and {run.out / 'measurements.csv'}; for a paper, {run.out / 'methods.md'}.")
    for finding in run.findings:
        print(finding)
    if run.may_mend:
        print(f"{run.may_mend} photos could not be reached, decoded or finished. The same command tries them again.")
    if run.may_mend or not run.ok + run.review:
        raise Exit(1)
