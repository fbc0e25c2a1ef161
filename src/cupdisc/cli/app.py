"""The commands, as one program."""

from typing import Annotated

import typer

from cupdisc.cli import (
    check,
    compare,
    convert,
    demo,
    evaluate,
    fuse,
    info,
    measure,
    predict,
    raters,
    report,
    review,
    synth,
    train,
)
from cupdisc.version import __version__

app = typer.Typer(add_completion=False, no_args_is_help=True, rich_markup_mode=None, pretty_exceptions_enable=False)
PHOTOS = (demo, predict, report, review, measure)
for module in (*PHOTOS, train, evaluate, info, check, convert, fuse, raters, compare, synth):
    app.command(module.__name__.rpartition(".")[2])(module.command)


@app.callback(invoke_without_command=True)
def start(version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False) -> None:
    """Find and measure the optic disc and cup in fundus photos. Research software, not a medical device."""
    if version:
        print(f"cupdisc {__version__}")
