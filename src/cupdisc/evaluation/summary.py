"""Means over photos, with bootstrap intervals that resample patients."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from cupdisc.metrics import bootstrap

LARGE_CUP = 0.7

Row = Mapping[str, Any]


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


def shrinkage(rows: Iterable[Row]) -> dict[str, Any]:
    """Networks pull ratios towards the mean, and large cups are the ones that matter."""
    pairs = [(row["vcdr_reference"], row["vcdr"]) for row in rows if _known(row.get("vcdr_error"))]
    true, ours = (np.array([pair[side] for pair in pairs]) for side in (0, 1))
    large = true >= LARGE_CUP
    misses = (ours - true)[large]
    large_cups = {"photos": int(large.sum()), "found": int((ours[large] >= LARGE_CUP).sum())}
    return {
        "vcdr_slope": float(np.polyfit(true, ours, 1)[0]) if len(set(true)) > 2 else None,
        "large_cups": large_cups
        | ({"error": float(np.abs(misses).mean()), "bias": float(misses.mean())} if large.any() else {}),
    }
