"""Tables as people save them, and as spreadsheets can safely open them."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Any

from cupdisc.errors import InputError
from cupdisc.files import absolute, as_spelt_on_disk, open_archive, replacing
from cupdisc.progress import log

TABLE_SUFFIXES = frozenset({".csv", ".tsv", ".txt", ".xlsx"})
MAX_TABLE_BYTES = 300_000_000
HEADER_WITHIN_ROWS = 30
FORMULA = re.compile(r"'*[=+\-@\t\r]")
FILE_NAME = re.compile(r"\.[a-z]\w{1,4}$", re.IGNORECASE)
ENCODINGS = ("utf-8", "windows-1252")  # Tried in turn where there is no byte-order mark.
UNKNOWN = ("na", "n/a", "#n/a", "nan", "<na>", "null", "unknown", "?", "-", ".")
OTHER_NAMES = {
    "photo": ("image", "photos", "file", "filename", "file_name", "image_path", "photo_path"),
    "rater": ("grader", "annotator", "expert", "reader"),
    "mask": ("mask_path",),
    "patient": ("patient_id", "participant", "participant_id", "subject", "subject_id"),
    "eye": ("laterality",),
}

Lines = Iterator[tuple[int, list[str]]]


@dataclass(frozen=True)
class Row:
    table: Path
    number: int  # As a spreadsheet counts them.
    cells: dict[str, str]  # By column: its heading in lower case, with underscores for spaces.
    headings: dict[str, str]  # By column: its heading as written.

    def __getitem__(self, column: str) -> str:
        return self.cells.get(column, "")

    def known(self, column: str) -> str:
        """The cell, or nothing if it says so in the way of R, pandas or a spreadsheet."""
        return "" if self[column].lower() in UNKNOWN else self[column]

    def __str__(self) -> str:
        return f"{self.table}, row {self.number}"

    def path(self, column: str) -> Path:
        """A cell's path, which is relative to the table."""
        return as_spelt_on_disk(absolute(self.table.parent / self[column].strip('"').replace("\\", "/")))


def read_table(path: Path, required: Sequence[str], encodings: Sequence[str] = ENCODINGS) -> list[Row]:
    """The rows below the header that has the `required` columns, whatever the separator or the sheet."""
    try:
        if path.stat().st_size > MAX_TABLE_BYTES:
            raise InputError(f"{path}: larger than the limit of {MAX_TABLE_BYTES // 10**6} MB. Split the table.")
        readings = _sheets(path) if path.suffix.lower() == ".xlsx" else _separations(path, encodings)
        headed = [found for lines in readings if (found := _headed(lines, required))]
        if not headed:
            raise InputError(f"{path}: found no header with the column {' and '.join(required)}. Name the columns so.")
        if len(headed) > 1 and path.suffix.lower() == ".xlsx":
            raise InputError(f"{path}: {len(headed)} sheets have such a header. Save the one that you mean by itself.")
        return _rows(path, *max(headed, key=lambda found: len(found[0])))
    except OSError as error:
        raise InputError(f"{path}: cannot be opened ({error.strerror}). Check the path.") from error
    except (csv.Error, KeyError, SyntaxError) as error:
        raise InputError(f"{path}: not a readable table ({error}). Save it again as CSV UTF-8.") from error


def read_file_list(path: Path, column: str) -> list[Row]:
    """A table with a file in each row, without any total or footnote below the last of them."""
    rows = read_table(path, [column])

    def names_a_file(row: Row) -> bool:
        return any(map(FILE_NAME.search, row.cells.values())) or row.path(column).is_file()

    end = next((index + 1 for index in reversed(range(len(rows))) if names_a_file(rows[index])), len(rows))
    for row in rows[end:]:
        log.warning("%s: names no file, so it is taken for a footnote.", row)
    return rows[:end]


def _separations(path: Path, encodings: Sequence[str]) -> Iterator[Iterable[list[str]]]:
    from bs4.dammit import UnicodeDammit

    text = UnicodeDammit(path.read_bytes(), user_encodings=list(encodings)).unicode_markup
    lines = list(io.StringIO(text, newline=""))
    return (csv.reader(lines, delimiter=separator, skipinitialspace=True) for separator in ",;\t|")


def _sheets(path: Path) -> Iterator[Iterable[list[str]]]:
    import openpyxl

    open_archive(path).close()
    for sheet in openpyxl.load_workbook(io.BytesIO(path.read_bytes()), read_only=True, data_only=True):
        sheet.reset_dimensions()
        yield ([_as_shown(cell) for cell in line] for line in sheet.iter_rows())


def _as_shown(cell: Any) -> str:
    if isinstance(cell.value, int) and set(cell.number_format) == {"0"}:
        return str(cell.value).zfill(len(cell.number_format))
    return "" if cell.value is None else str(cell.value).removesuffix(" 00:00:00")


def _columns(headings: list[str]) -> list[str]:
    columns = ["_".join(heading.lower().split()) for heading in headings]
    for name, others in OTHER_NAMES.items():
        stand_ins = [column for column in columns if column in others]
        if name not in columns and len(stand_ins) == 1:
            columns[columns.index(stand_ins[0])] = name
    return columns


def _headed(table: Iterable[list[str]], required: Sequence[str]) -> tuple[list[str], Lines] | None:
    """The header and the lines below it. A one-word title, such as "Photos", gives way to a fuller header."""
    lines = enumerate(([_plain(cell) for cell in line] for line in table), 1)
    top = list(islice(lines, HEADER_WITHIN_ROWS))
    headers = [(number, cells) for number, cells in top if set(required) <= set(_columns(cells))]
    if not headers:
        return None
    number, headings = max(headers, key=lambda header: sum(map(bool, header[1])))
    return headings, chain(top[number:], lines)


def _rows(path: Path, headings: list[str], lines: Lines) -> list[Row]:
    columns = _columns(headings)
    if repeated := [name for name in columns if name and columns.count(name) > 1]:
        raise InputError(f"{path}: two columns are named {repeated[0]!r}. Rename or delete one.")
    rows, named = [], dict(zip(columns, headings, strict=True))
    for number, cells in lines:
        if any(cells[len(columns) :]):
            raise InputError(
                f"{path}, row {number}: more cells than the header. Quote any cell with a separator in it."
            )
        if any(cells) and cells != headings:
            rows.append(Row(path, number, dict(zip(columns, cells, strict=False)), named))
    return rows


def _plain(cell: str) -> str:
    """Undo `_cell`, so that our own tables read back as they were meant."""
    return (cell[1:] if cell.startswith("'") and FORMULA.match(cell) else cell).replace("\0", "").strip()


def _cell(value: object) -> object:
    if isinstance(value, float):
        return "" if value != value else f"{value:.4f}"
    # A leading apostrophe keeps a spreadsheet from running a name as a formula.
    return f"'{value}" if isinstance(value, str) and FORMULA.match(value) else value


def write_table(path: Path, columns: Sequence[str], rows: Iterable[Mapping[str, object]]) -> None:
    with replacing(path) as temporary, temporary.open("w", newline="", encoding="utf-8", errors="replace") as file:
        writer = csv.writer(file)
        writer.writerow(map(_cell, columns))
        writer.writerows([_cell(row.get(column)) for column in columns] for row in rows)


@contextmanager
def appending(path: Path, columns: Sequence[str]) -> Iterator[Callable[[Mapping[str, object]], object]]:
    """Yield a function that adds a row to a table at once."""
    with path.open("a", buffering=1, newline="", encoding="utf-8", errors="replace") as file:
        writer = csv.writer(file)
        yield lambda row: writer.writerow([_cell(row.get(column)) for column in columns])
