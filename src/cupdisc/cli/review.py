from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from cupdisc.cli.options import MaskValues, MissingCup, Nested, Structures, Window


def command(
    folder: Annotated[Path, Argument(metavar="FOLDER", help="A predict run, or a data set.")],
    rater: Annotated[str, Option(metavar="NAME", help="The name that your decisions carry.")],
    mode: Annotated[
        Literal["review", "grade", "adjudicate"] | None,
        Option(
            help="Check a run's readings, draw without seeing others' outlines, or settle the raters' disputes.",
            show_default="review for a run, grade for a data set",
        ),
    ] = None,
    port: Annotated[int, Option(metavar="N", min=0, max=65535, help="On 127.0.0.1.", show_default="any free one")] = 0,
    no_browser: Annotated[bool, Option("--no-browser", help="Only print the address.")] = False,
    model: Annotated[
        Path | None,
        Option(metavar="FILE", help="To start outlines from.", show_default="the run's, or the bundled one"),
    ] = None,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="Where a data set's review is kept.", show_default="FOLDER/review")
    ] = None,
    structures: Structures = None,
    nested: Nested = False,
    window: Window = None,
    mask_values: MaskValues = None,
    missing_cup: MissingCup = None,
) -> None:
    """Look at, correct, grade and adjudicate outlines in the browser."""
    from cupdisc.api.review import open_desk
    from cupdisc.app.server import serve

    desk = open_desk(
        folder,
        rater,
        mode,
        model=model,
        out=out,
        structures=structures,
        nested=nested,
        window=window,
        mask_values=mask_values,
        missing_cup=missing_cup,
    )
    serve(desk, port, browser=not no_browser)
