"""Arguments that several commands share."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

Datasets = Annotated[list[Path], Argument(metavar="DATASET...", help="Manifests, or folders in a known layout.")]
Structures = Annotated[
    str | None,
    Option(
        metavar="NAME,NAME...",
        help="What is outlined, in the order of the masks' values.",
        show_default="the optic disc and cup",
    ),
]
Nested = Annotated[bool, Option("--nested", help="Each of --structures lies inside the one before.")]
Window = Annotated[
    str | None,
    Option(
        metavar="LOW,HIGH",
        help="The values that are black and white, for deep or CT pictures.",
        show_default="from the pictures",
    ),
]
Out = Annotated[Path, Option(metavar="DIR", help="A new folder for the results.")]
Model = Annotated[Path | None, Option(metavar="FILE", help="A model file.", show_default="the bundled model")]
Panel = Annotated[
    list[str] | None, Option(metavar="NAME", help="A rater or data set whose reading to give; repeatable.")
]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace earlier results in --out.")]
MaskValues = Annotated[
    str | None, Option(metavar="BACKGROUND,RIM,CUP", help="Masks' values, where they are ambiguous.")
]
MissingCup = Annotated[
    Literal["none", "ungraded"] | None, Option(help="A disc without a cup: there is none, or it was not graded.")
]
Preset = Annotated[Literal["default", "paper"], Option(help="The paper's settings want a GPU.")]
Epochs = Annotated[int | None, Option(min=1, help="Passes over the training photos.", show_default="about 1,500 steps")]
Seed = Annotated[int, Option(min=0)]
Fusion = Literal["majority", "staple", "lfc", "diag", "self"]


def listed(values: list[str] | None) -> list[str]:
    """An option that may be repeated, or hold several values between commas."""
    return [part.strip() for value in values or () for part in value.split(",")]
