"""The ten-stage Disc Damage Likelihood Scale of Spaeth and others."""

from bisect import bisect_left

RIM_STEPS = (0.4, 0.3, 0.2, 0.1)  # For an average disc, the narrowest rim falls a stage below each.
ABSENT_DEGREES_STEPS = (45, 90, 180, 270)
NO_RIM = 0.01  # A rim thinner than this share of the diameter cannot be told from none on a photo.
SMALL_BELOW_MM, LARGE_ABOVE_MM = 1.5, 2.0


def ddls_stage(narrowest: float, absent_degrees: float, disc_height_mm: float | None) -> tuple[int, str]:
    """The stage and the class of disc size behind it, from the least rim-to-disc ratio and the arc with no rim."""
    if absent_degrees:
        stage = 6 + bisect_left(ABSENT_DEGREES_STEPS, absent_degrees)
    else:
        stage = 1 + sum(narrowest < step for step in RIM_STEPS)
    if disc_height_mm is None:
        return stage, "assumed average"
    if disc_height_mm < SMALL_BELOW_MM:
        return min(stage + (narrowest < 0.5), 10), "small"
    if disc_height_mm > LARGE_ABOVE_MM:
        return max(stage - 1, 1), "large"
    return stage, "average"
