"""Templates to files. Every value is escaped."""

from functools import cache
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from cupdisc.files import write_text
from cupdisc.report.charts import COLOURS, rim_chart
from cupdisc.version import __version__


def number(value: float | None, digits: int = 2, sign: str = "") -> str:
    return "" if value is None or value != value else f"{value:{sign},.{digits}f}"


@cache
def _templates() -> Environment:
    environment = Environment(
        loader=PackageLoader("cupdisc.report"), autoescape=True, undefined=StrictUndefined, trim_blocks=True
    )
    environment.filters["number"] = number
    environment.globals |= {"version": __version__, "colours": COLOURS, "rim_chart": rim_chart}
    return environment


def write_page(path: Path, template: str, **values: Any) -> Path:
    write_text(path, _templates().get_template(f"{template}.html").render(values))
    return path
