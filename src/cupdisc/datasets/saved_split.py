"""The split that training made, as a data set: a table of photos that names the data sets with their outlines."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from cupdisc.datasets.manifest import add_details, relative, with_details_read
from cupdisc.datasets.records import Findings, Record
from cupdisc.errors import InputError
from cupdisc.tables import Row, read_table, write_table
from cupdisc.tables.reading import has_column

SOURCES = "outlines_from"
BETWEEN = " | "


def save_split(records: Sequence[Record], inputs: Sequence[Path], path: Path) -> None:
    """`inputs` are those of the data set that the records came from."""
    sources = BETWEEN.join(relative(source, path.parent) for source in inputs if not is_saved_split(source))
    rows = (
        {
            "photo": relative(record.photo, path.parent),
            "patient": record.patient,
            "split": record.split,
            SOURCES: sources,
        }
        for record in records
    )
    write_table(path, ["photo", "patient", "split", SOURCES], rows)


def is_saved_split(path: Path) -> bool:
    return has_column(path, SOURCES)


class SavedSplit:
    def __init__(self, path: Path, findings: Findings) -> None:
        self._findings = findings
        self._rows: list[Row] = list(with_details_read(read_table(path, ["photo", SOURCES]), [SOURCES], findings))
        cells = {row[SOURCES]: row for row in self._rows if row[SOURCES]}
        self.sources = [
            row.with_cells(source=name).path("source") for cell, row in cells.items() for name in cell.split(BETWEEN)
        ]
        for source in self.sources:
            if not source.exists():
                raise InputError(
                    f"{path}: its outlines are in {source}, which is gone. Put it back, or mend {SOURCES}."
                )

    def applied_to(self, records: Sequence[Record]) -> list[Record]:
        """Those that it lists, with its details."""
        details: dict[Path, dict[str, str]] = {}
        known = {record.photo.resolve() for record in records}
        for row in self._rows:
            try:
                if (photo := row.path("photo").resolve()) not in known:
                    raise InputError(f"{row['photo']} is no longer in its data set. Delete the row.")
                add_details(details.setdefault(photo, {}), row)
            except InputError as error:
                self._findings.errors.append(f"{row}: {error}")
        listed = ((record, details.get(record.photo.resolve())) for record in records)
        return [replace(record, **about) for record, about in listed if about is not None]  # type: ignore[arg-type]
