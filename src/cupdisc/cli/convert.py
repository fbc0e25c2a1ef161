from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

import cupdisc
from cupdisc.cli.options import MaskValues, MissingCup, Nested, Out, Overwrite, Structures, Window


def command(
    out: Out,
    dataset: Annotated[Path | None, Argument(help="A manifest, a known layout, or a predict run's folder.")] = None,
    rater: Annotated[
        list[str] | None, Option(metavar="NAME=FILE", help="A grader's export or folder; repeatable.")
    ] = None,
    photos: Annotated[Path | None, Option(metavar="DIR", help="The photos that the exports are of.")] = None,
    patients: Annotated[
        Path | None, Option(metavar="TABLE", help="photo, with patient, eye, visit, diagnosis, split.")
    ] = None,
    to: Literal["manifest", "labelme", "cvat"] = "manifest",
    structures: Structures = None,
    nested: Nested = False,
    window: Window = None,
    disc_label: Annotated[str | None, Option(help="The disc's label in the exports.")] = None,
    cup_label: Annotated[str | None, Option(help="The cup's label in the exports.")] = None,
    mask_values: MaskValues = None,
    missing_cup: MissingCup = None,
    overwrite: Overwrite = False,
) -> None:
    """Rewrite any layout or export as a manifest, or as outlines to correct."""
    exports = [
        ("", text) if "=" not in text or Path(text).exists() else text.partition("=")[::2] for text in rater or ()
    ]
    written = cupdisc.convert(
        dataset,
        out,
        raters=[(name.strip(), Path(export).expanduser()) for name, export in exports],
        photos=photos,
        patients=patients,
        to=to,
        structures=structures,
        nested=nested,
        window=window,
        mask_values=mask_values,
        missing_cup=missing_cup,
        disc_label=disc_label,
        cup_label=cup_label,
        overwrite=overwrite,
    )
    print(f"Wrote {written}.")
