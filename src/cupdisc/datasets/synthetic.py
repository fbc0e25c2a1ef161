"""Synthetic raters, whose planted habits training should recover."""

from collections.abc import Mapping
from dataclasses import dataclass

from numpy.random import Generator


@dataclass(frozen=True)
class SyntheticRater:
    bias: float = 0.0  # Added to the true cup-to-disc ratio; or the share by which plain structures are drawn wider.
    noise: float = 0.015  # The standard deviation of that. It also jitters the places of an eye's outlines.
    gaps: float = 0.0  # The share of photos left ungraded.


DEFAULT_RATERS = {
    "exact": SyntheticRater(),
    "generous": SyntheticRater(bias=0.1, gaps=0.25),
    "strict": SyntheticRater(bias=-0.08, gaps=0.25),
}


def who_grades(raters: Mapping[str, SyntheticRater], rng: Generator) -> list[str]:
    """At least one."""
    return [rater for rater in raters if rng.random() >= raters[rater].gaps] or [str(rng.choice(list(raters)))]


def split_of(index: int) -> str:
    return {3: "val", 4: "test"}.get(index % 5, "train")
