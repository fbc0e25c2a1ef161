from typing import Annotated

from typer import Option

import cupdisc
from cupdisc.cli.options import Out, Overwrite, Seed


def command(out: Out, photos: Annotated[int, Option(min=1)] = 60, seed: Seed = 0, overwrite: Overwrite = False) -> None:
    """Make synthetic eyes with synthetic raters, to try training on."""
    print(f"Wrote {cupdisc.synthesise(out, photos, seed=seed, overwrite=overwrite)}.")
