from typing import Annotated

from typer import Option

import cupdisc
from cupdisc.cli.options import Nested, Out, Overwrite, Seed, Structures


def command(
    out: Out,
    photos: Annotated[int, Option(min=1)] = 60,
    structures: Structures = None,
    nested: Nested = False,
    seed: Seed = 0,
    overwrite: Overwrite = False,
) -> None:
    """Make synthetic eyes, or pictures of --structures, with synthetic raters, to try training on."""
    manifest = cupdisc.synthesise(out, photos, structures=structures, nested=nested, seed=seed, overwrite=overwrite)
    print(f"Wrote {manifest}.")
