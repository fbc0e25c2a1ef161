"""The tables of a run whose photos have patients."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from cupdisc.tables import write_table
from cupdisc.tasks.fundus.change import changes
from cupdisc.tasks.fundus.participants import Row, Table, participants, visits_of

PARTICIPANTS, CHANGE = "participants.csv", "change.csv"


def cohort_tables(rows: Iterable[Row], own_columns: Sequence[str] = ()) -> dict[str, Table]:
    """By file name, from the rows of `measurements.csv`. There are none without patients."""
    visits = visits_of(rows, own_columns)
    return {PARTICIPANTS: participants(visits, own_columns), CHANGE: changes(visits)} if visits else {}


def write_cohort_tables(out: Path, rows: Iterable[Row], own_columns: Sequence[str] = ()) -> list[Path]:
    tables = cohort_tables(rows, own_columns)
    for name in (PARTICIPANTS, CHANGE):
        if name in tables:
            write_table(out / name, *tables[name])
        else:
            (out / name).unlink(missing_ok=True)
    return [out / name for name in tables]
