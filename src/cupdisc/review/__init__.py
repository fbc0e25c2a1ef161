"""People's decisions on photos: kept with their history, laid over a run's rows, and written out as a data set."""

FOLDER = "review"  # In a run's folder, or beside a data set.
LEDGER = "decisions.sqlite"  # In that folder.
