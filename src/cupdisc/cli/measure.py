from pathlib import Path
from typing import Annotated

from typer import Argument, Exit

import cupdisc
from cupdisc.cli.options import MaskValues, Nested, Out, Overwrite, Structures


def command(
    masks: Annotated[list[Path], Argument(help="Label images, folders or tables of them, or data sets.")],
    out: Out,
    structures: Structures = None,
    nested: Nested = False,
    mask_values: MaskValues = None,
    overwrite: Overwrite = False,
) -> None:
    """Measure outlines that people drew."""
    rows = cupdisc.measure_masks(
        masks, out, structures=structures, nested=nested, mask_values=mask_values, overwrite=overwrite
    )
    refused = sum(row["status"] == "refused" for row in rows)
    print(f"{len(rows) - refused} measured, {refused} refused. See {out / 'measurements.csv'}.")
    if refused == len(rows):
        raise Exit(1)
