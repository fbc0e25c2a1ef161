"""One row of a table."""

from collections import ChainMap
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

from cupdisc.files import absolute, as_spelt_on_disk

UNKNOWN = frozenset({"na", "n/a", "n.a.", "#n/a", "nan", "nat", "<na>", "null", "\\n", "unknown", *"?.-\u2013\u2014"})


@dataclass(frozen=True, eq=False, slots=True)
class Cells(Mapping[str, str]):
    """Cells by column, kept as one string: a dict of strings takes 30 times the room of the table's file."""

    places: Mapping[str, int]  # Shared by all rows of a table.
    packed: str

    @classmethod
    def of(cls, places: Mapping[str, int], cells: Sequence[str]) -> Cells:
        return cls(places, "\0".join(cells))

    def __getitem__(self, column: str) -> str:
        place, cells = self.places[column], _unpacked(self.packed)
        return cells[place] if place < len(cells) else ""

    def __iter__(self) -> Iterator[str]:
        return iter(self.places)

    def __len__(self) -> int:
        return len(self.places)


@lru_cache(maxsize=8)
def _unpacked(packed: str) -> list[str]:
    return packed.split("\0")


@dataclass(frozen=True, slots=True)
class Row:
    table: Path
    number: int  # As a spreadsheet counts them.
    cells: Mapping[str, str]  # By column, as `headings.columns_named` calls it.
    headings: dict[str, str]  # By column: its heading as written.

    def __getitem__(self, column: str) -> str:
        return self.cells.get(column, "")

    def known(self, column: str) -> str:
        """The cell, or nothing if it says so in the way of R, pandas or a spreadsheet."""
        cell = self[column]
        return "" if cell.lower() in UNKNOWN else cell

    def __str__(self) -> str:
        return f"{self.table}, row {self.number}"

    def with_cells(self, **cells: str) -> Row:
        return replace(self, cells=ChainMap(cells, self.cells))  # type: ignore[arg-type]

    def path(self, column: str) -> Path:
        """A cell's path, which is relative to the table."""
        cell = self[column].strip('"').replace("\\", "/")
        path = as_spelt_on_disk(absolute(self.table.parent / cell))
        if ".." in cell:  # Out of a linked folder, it leads to what lies beside the real one.
            real = as_spelt_on_disk(absolute(self.table.parent.resolve() / cell))
            if real.exists() and real.resolve() != path.resolve():
                return real
        return path
