"""Templates to files. Every value is escaped."""

import re
from functools import cache
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from cupdisc.files import write_text
from cupdisc.report import STATIC
from cupdisc.report.charts import stroke_of
from cupdisc.report.text import capital, number
from cupdisc.version import __version__
from cupdisc.wording import counted, series


def _static(name: str) -> Markup:
    return Markup((STATIC / name).read_text("utf-8"))


def _breakable(name: str) -> Markup:
    """A long name wraps between its parts."""
    return Markup("<wbr>").join(re.split(r"(?<=[/\\_])", name))


@cache
def _templates() -> Environment:
    environment = Environment(
        loader=PackageLoader("cupdisc.report"), autoescape=True, undefined=StrictUndefined, trim_blocks=True
    )
    environment.filters |= {
        "number": number,
        "capital": capital,
        "counted": counted,
        "series": series,
        "breakable": _breakable,
    }
    environment.globals |= {"version": __version__, "stroke_of": stroke_of, "static": _static}
    return environment


def compile_ahead(*templates: str) -> None:
    for template in templates:
        _templates().get_template(f"{template}.html")


def write_page(path: Path, template: str, **values: Any) -> Path:
    write_text(path, _templates().get_template(f"{template}.html").render(values))
    return path
