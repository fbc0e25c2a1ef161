from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import cupdisc


def command(
    folder: Annotated[Path, Argument(metavar="DIR", help="The folder of a predict run.")],
    photos: Annotated[list[Path] | None, Argument(help="Photos of that run to draw.")] = None,
    share: Annotated[bool, Option("--share", help="Write a page of totals with no photo or name.")] = False,
) -> None:
    """Draw more photos in a run's report, or write totals to share."""
    print(f"See {cupdisc.draw_report(folder, photos or (), share=share)}.")
