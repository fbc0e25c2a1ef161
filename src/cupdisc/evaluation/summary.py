"""Means over photos, with bootstrap intervals that resample patients."""

from collections.abc import Mapping, Sequence
from typing import Any

from cupdisc.datasets.records import Record
from cupdisc.metrics import bootstrap
from cupdisc.people import loosely

OF_A_RATER = ":dice_"  # Between a rater and a structure, in a column's name.

type Row = Mapping[str, Any]


def patient_of(record: Record) -> object:
    """A photo that names none is a patient of its own."""
    return (record.dataset, loosely(record.patient)) if record.patient else record.photo


def summarise(rows: Sequence[Row], patients: Sequence[object]) -> dict[str, dict[str, float]]:
    """Of each numeric column, over the rows that have it."""
    summary = {}
    for name in dict.fromkeys(name for row in rows for name, value in row.items() if isinstance(value, float)):
        present = [(row[name], patient) for row, patient in zip(rows, patients, strict=True) if _known(row.get(name))]
        if present:
            summary[name] = bootstrap(*zip(*present, strict=True))
    return summary


def _known(value: object) -> bool:
    return isinstance(value, float) and value == value


def by_rater(summary: Mapping[str, dict[str, float]]) -> dict[str, dict[str, dict[str, float]]]:
    raters: dict[str, dict[str, dict[str, float]]] = {}
    for column in sorted(summary):
        rater, _, structure = column.partition(OF_A_RATER)
        if structure:
            raters.setdefault(rater, {})[f"dice_{structure}"] = summary[column]
    return raters


def without_raters(summary: Mapping[str, dict[str, float]]) -> dict[str, dict[str, float]]:
    return {name: values for name, values in summary.items() if OF_A_RATER not in name}
