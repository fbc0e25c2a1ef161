"""What is asked of models and raters of the disc: how they read large cups, and where on the rim they differ."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from cupdisc.datasets.cases import Case
from cupdisc.evaluation.study import Study
from cupdisc.geometry import Floats
from cupdisc.rays import radii

LARGE_CUP = 0.7
HOURS = 12


class FundusStudy(Study):
    measures = ("vcdr", "acdr")

    def summary(self, rows: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
        """Networks pull ratios towards the mean, and large cups are the ones that matter."""
        pairs = [(row["vcdr_reference"], row["vcdr"]) for row in rows if np.isfinite(row.get("vcdr_error", np.nan))]
        true, ours = np.reshape(pairs, (-1, 2)).T
        large = true >= LARGE_CUP
        misses = (ours - true)[large]
        large_cups = {"photos": int(large.sum()), "found": int((ours[large] >= LARGE_CUP).sum())}
        return {
            "vcdr_slope": float(np.polyfit(true, ours, 1)[0]) if len(set(true)) > 2 else None,
            "large_cups": large_cups
            | ({"error": float(np.abs(misses).mean()), "bias": float(misses.mean())} if large.any() else {}),
        }

    def measure(self, case: Case, rater: str) -> dict[str, float]:
        grading = case.gradings[rater]
        disc, cup = np.count_nonzero(grading.masks, (1, 2)).tolist()
        return case.quantities(rater) | {"acdr": cup / disc if all(grading.graded) else np.nan}

    def profile(self, case: Case, rater: str) -> Floats:
        """Each structure's radius at each hour, in disc diameters."""
        grading, square = case.gradings[rater], case.square
        levels, crop = grading.levels
        centre = np.array([square.x - crop.left, square.y - crop.top])
        reach = np.array([radii(structure, centre) for structure in levels]) / square.side
        # Left eyes are mirrored, so that nasal and temporal line up where the eye is known.
        hours = reach[:, :: -1 if case.record.eye == "left" else 1].reshape(len(levels), HOURS, -1).mean(2)
        return np.where(np.array(grading.graded)[:, None], hours, np.nan)
