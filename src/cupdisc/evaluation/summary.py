"""Means over photos, with bootstrap intervals that resample patients."""

from collections.abc import Mapping, Sequence
from typing import Any

from cupdisc.datasets.records import Record
from cupdisc.metrics import bootstrap
from cupdisc.people import loosely

Row = Mapping[str, Any]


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
        rater, _, name = column.rpartition(":")
        if rater:
            raters.setdefault(rater, {})[name] = summary[column]
    return raters


def without_raters(summary: Mapping[str, dict[str, float]]) -> dict[str, dict[str, float]]:
    return {name: values for name, values in summary.items() if ":" not in name}
