"""An xlsx workbook's cells, as a spreadsheet shows them."""

import io
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import openpyxl
from openpyxl.utils.cell import range_boundaries

from cupdisc.files import open_archive

MERGED = re.compile(rb"""<(?:\w+:)?mergeCell\s+ref=["']([A-Z]+\d+:[A-Z]+\d+)""")


def sheets(path: Path) -> Iterator[Iterator[list[str]]]:
    open_archive(path).close()
    return map(_lines, openpyxl.load_workbook(io.BytesIO(path.read_bytes()), read_only=True, data_only=True))


def _lines(sheet: Any) -> Iterator[list[str]]:
    """A merged cell holds its value in every row."""
    merged = _merged(sheet)
    held: dict[int, tuple[int, str]] = {}  # By column: down to which row, and what.
    sheet.reset_dimensions()
    for number, line in enumerate(sheet.iter_rows(), 1):
        cells = dict(enumerate(map(_as_shown, line), 1))
        held |= {column: (last, cells.get(column, "")) for column, last in merged[number]}
        if any(cells.values()):
            cells |= {column: value for column, (last, value) in held.items() if number <= last}
        yield [cells.get(column, "") for column in range(1, max(cells, default=0) + 1)]


def _merged(sheet: Any) -> dict[int, list[tuple[int, int]]]:
    """By first row: the column and the last row. openpyxl lists these only for a sheet that it holds whole."""
    merged = defaultdict(list)
    with sheet._get_source() as source:
        for span in MERGED.findall(source.read()):
            column, first, _, last = range_boundaries(span.decode())
            merged[first].append((column, last))
    return merged


def _as_shown(cell: Any) -> str:
    if isinstance(cell.value, int) and set(cell.number_format) == {"0"}:
        return str(cell.value).zfill(len(cell.number_format))
    return "" if cell.value is None else str(cell.value).removesuffix(" 00:00:00")
