"""People's decisions on photos: kept with their history, laid over a run's rows, and written out as a data set."""

from collections.abc import Iterable

FOLDER = "review"  # In a run's folder, or beside a data set.
LEDGER = "decisions.sqlite"  # In that folder.


def columns_for(quantities: Iterable[str]) -> list[str]:
    """Those that a reviewed run's rows gain."""
    return ["decision", "decided_by", "decided_at", *(f"model_{name}" for name in quantities)]
