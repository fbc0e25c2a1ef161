from pathlib import Path
from typing import Annotated

from typer import Argument

import cupdisc


def command(model: Annotated[Path | None, Argument(show_default="the bundled model")] = None) -> None:
    """Print a model's card."""
    print(cupdisc.info(model))
