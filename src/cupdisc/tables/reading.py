"""Finding a table's header and rows, whatever lies round them."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path

from cupdisc.errors import InputError
from cupdisc.progress import log
from cupdisc.tables.headings import columns_named
from cupdisc.tables.rows import Cells, Row
from cupdisc.tables.writing import as_meant

TABLE_SUFFIXES = frozenset({".csv", ".tsv", ".txt", ".xlsx"})
MAX_TABLE_BYTES = 300_000_000
HEADER_WITHIN_ROWS = 30
FILE_NAME = re.compile(r"\.[a-z]\w{1,4}$", re.IGNORECASE)
ENCODINGS = ("utf-8", "windows-1252")  # Tried in turn where there is no byte-order mark.

type Lines = Iterator[tuple[int, list[str]]]


def read_table(path: Path, required: Sequence[str], encodings: Sequence[str] = ENCODINGS) -> list[Row]:
    """The rows below the header that has the `required` columns, whatever the separator or the sheet."""
    try:
        if path.stat().st_size > MAX_TABLE_BYTES:
            raise InputError(f"{path}: larger than the limit of {MAX_TABLE_BYTES // 10**6} MB. Split the table.")
        readings = _readings(path, encodings)
        headed = [found for lines in readings if (found := _headed(lines, required))]
        if not headed:
            raise InputError(f"{path}: found no header with the column {' and '.join(required)}. Name the columns so.")
        if len(headed) > 1 and path.suffix.lower() == ".xlsx":
            raise InputError(f"{path}: {len(headed)} sheets have such a header. Save the one that you mean by itself.")
        return _rows(path, required, *max(headed, key=lambda found: len(found[0])))
    except OSError as error:
        raise InputError(f"{path}: cannot be opened ({error.strerror}). Check the path.") from error
    except (csv.Error, KeyError, SyntaxError) as error:
        raise InputError(f"{path}: not a readable table ({error}). Save it again as CSV UTF-8.") from error


def has_column(path: Path, column: str) -> bool:
    """Whether it is a table whose header has it. Its rows are not read."""
    with suppress(InputError, OSError, csv.Error, KeyError, SyntaxError):  # Whoever reads it says what is wrong.
        if path.suffix.lower() in TABLE_SUFFIXES and path.stat().st_size <= MAX_TABLE_BYTES:
            return any(_headed(lines, [column]) for lines in _readings(path, ENCODINGS))
    return False


def read_file_list(path: Path, column: str) -> list[Row]:
    """A table with a file in each row, without any total or footnote below the last of them."""
    rows = read_table(path, [column])

    def names_a_file(row: Row) -> bool:
        return any(map(FILE_NAME.search, row.cells.values())) or row.path(column).is_file()

    end = next((index + 1 for index in reversed(range(len(rows))) if names_a_file(rows[index])), len(rows))
    for row in rows[end:]:
        log.warning("%s: names no file, so it is taken for a footnote.", row)
    return rows[:end]


def _readings(path: Path, encodings: Sequence[str]) -> Iterator[Iterable[list[str]]]:
    """Each sheet of a workbook, or a text as each separator would cut it."""
    if path.suffix.lower() == ".xlsx":
        from cupdisc.tables.workbooks import sheets

        return sheets(path)
    from bs4.dammit import UnicodeDammit

    text = UnicodeDammit(path.read_bytes(), user_encodings=list(encodings)).unicode_markup or ""
    data = text.replace("\0", "").encode()
    return (
        csv.reader(io.TextIOWrapper(io.BytesIO(data), "utf-8", newline=""), delimiter=separator, skipinitialspace=True)
        for separator in ",;\t|"
    )


def _headed(table: Iterable[list[str]], required: Sequence[str]) -> tuple[list[str], Lines] | None:
    """The header and the lines below it. A one-word title, such as "Photos", gives way to a fuller header."""
    lines = enumerate(([as_meant(cell).strip() for cell in line] for line in table), 1)
    top = list(islice(lines, HEADER_WITHIN_ROWS))
    headers = [(number, cells) for number, cells in top if set(required) <= set(columns_named(cells, required))]
    if not headers:
        return None
    number, headings = max(headers, key=lambda header: sum(map(bool, header[1])))
    return headings, chain(top[number:], lines)


def _rows(path: Path, required: Sequence[str], headings: list[str], lines: Lines) -> list[Row]:
    columns = columns_named(headings, required)
    if repeated := [name for name, count in Counter(columns).items() if name and count > 1]:
        raise InputError(f"{path}: two columns are named {repeated[0]!r}. Rename or delete one.")
    named, places = dict(zip(columns, headings, strict=True)), {column: place for place, column in enumerate(columns)}
    rows = []
    for number, cells in lines:
        if any(cells[len(columns) :]):
            raise InputError(
                f"{path}, row {number}: more cells than the header. Quote any cell with a separator in it."
            )
        if any(cells) and cells != headings:
            rows.append(Row(path, number, Cells.of(places, cells), named))
    return rows
