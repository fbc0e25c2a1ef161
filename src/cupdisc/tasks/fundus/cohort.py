"""The tables of a run whose photos have patients."""

from collections.abc import Iterable, Sequence

from cupdisc.tasks.fundus.change import changes
from cupdisc.tasks.fundus.participants import Row, Table, participants, visits_of

PARTICIPANTS, CHANGE = "participants.csv", "change.csv"


def cohort_tables(rows: Iterable[Row], own_columns: Sequence[str] = ()) -> dict[str, Table]:
    """By file name, from the rows of `measurements.csv`. There are none without patients."""
    visits = visits_of(rows, own_columns)
    return {PARTICIPANTS: participants(visits, own_columns), CHANGE: changes(visits)} if visits else {}
