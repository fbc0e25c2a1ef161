"""CSV files that a spreadsheet shows as they were meant, and never runs."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from cupdisc.files import replacing

ENCODING = "utf-8-sig"  # Without the byte-order mark, Excel garbles accents.
FORMULA = re.compile(r"(?![+-]\d+([.,]\d+)?\Z)'*[=+\-@\t\r]")  # A signed number is none.


def write_table(path: Path, columns: Sequence[str], rows: Iterable[Mapping[str, object]]) -> None:
    with replacing(path) as temporary, temporary.open("w", newline="", encoding=ENCODING, errors="replace") as file:
        writer = csv.writer(file)
        writer.writerow(map(_cell, columns))
        writer.writerows([_cell(row.get(column)) for column in columns] for row in rows)


@contextmanager
def appending(path: Path, columns: Sequence[str]) -> Iterator[Callable[[Mapping[str, object]], bytes]]:
    """Yield a function that adds a row to a table at once, and returns what it wrote."""

    def append(row: Mapping[str, object]) -> bytes:
        csv.writer(line := io.StringIO()).writerow([_cell(row.get(column)) for column in columns])
        file.write(data := line.getvalue().encode("utf-8", "replace"))
        file.flush()
        return data

    with path.open("ab") as file:
        yield append


def _cell(value: object) -> object:
    if isinstance(value, float):
        return "" if value != value else f"{value:.4f}"
    # A leading apostrophe keeps a spreadsheet from running a name as a formula.
    return f"'{value}" if isinstance(value, str) and FORMULA.match(value) else value


def as_meant(cell: str) -> str:
    """Undo `_cell`, so that our own tables read back."""
    return cell[1:] if cell.startswith("'") and FORMULA.match(cell) else cell
