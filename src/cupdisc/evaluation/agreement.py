"""The fit `value = photo + rater + noise` on a (photos, raters) table with NaN for gaps."""

from dataclasses import dataclass

import numpy as np

from cupdisc.geometry import Floats


@dataclass(frozen=True, eq=False)
class Effects:
    """Biases sum to zero within each group. A rater who shares no photo with another has NaN."""

    bias: Floats
    margin: Floats  # Half the width of its 95% interval.
    groups: list[list[int]]  # Raters who are linked by shared photos. Different groups cannot be compared.


def linked_groups(present: np.ndarray) -> list[list[int]]:
    linked = (present.T @ present) | np.eye(present.shape[1], dtype=bool)
    for _ in range(len(linked).bit_length()):
        linked = linked @ linked
    return [list(group) for group in dict.fromkeys(tuple(np.flatnonzero(row).tolist()) for row in linked)]


def _fit(table: Floats) -> tuple[Floats, Floats, Floats]:
    """Least-squares biases, the matrix that gives them from raters' totals, and the residuals."""
    present = ~np.isnan(table)
    shares = present / np.maximum(present.sum(1, keepdims=True), 1)

    def within_photos(values: Floats) -> Floats:
        return present * (values - (shares * values).sum(1, keepdims=True))

    solver = np.linalg.pinv(np.diag(present.sum(0)) - shares.T @ present, rcond=1e-10, hermitian=True)
    deviations = within_photos(np.nan_to_num(table))
    bias = solver @ deviations.sum(0)
    return bias, solver, deviations - within_photos(bias)


def rater_effects(table: Floats) -> Effects:
    present = ~np.isnan(table)
    bias, solver, residuals = _fit(table)
    shared = (present & (present.sum(1, keepdims=True) > 1)).sum(0)
    freedom = np.where(shared > 1, shared - 1, np.nan)
    # A sandwich estimate by photo, which lets each rater have a noise of their own.
    error = np.sqrt(np.square(residuals @ solver).sum(0) * shared / freedom)
    return Effects(np.where(shared > 0, bias, np.nan), student_95(freedom) * error, linked_groups(present))


def student_95(freedom: Floats) -> Floats:
    """Student's two-sided 95% quantile, to within 1%."""
    return 1.96 + 2.37 / freedom + 2.83 / freedom**2 + 2.55 / freedom**3 + 3 / freedom**5


def icc(table: Floats) -> float:
    """ICC(2,1), the absolute agreement of single raters, from Henderson's third method. The raters must be linked."""
    table = table[~np.isnan(table).all(1)]
    values, (photos, raters) = np.count_nonzero(~np.isnan(table)), table.shape
    if values - photos - raters + 1 < 1:
        return float("nan")
    unexplained = np.square(_fit(table)[2]).sum()
    noise = unexplained / (values - photos - raters + 1)
    within_photos, within_raters = (np.nansum((table - np.nanmean(table, axis, keepdims=True)) ** 2) for axis in (1, 0))
    of_raters = (within_photos - unexplained - (raters - 1) * noise) / (values - photos)
    of_photos = (within_raters - unexplained - (photos - 1) * noise) / (values - raters)
    return float(of_photos / total) if (total := of_photos + of_raters + noise) > 0 else float("nan")
