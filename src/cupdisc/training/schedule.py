"""How a run's steps, or its minutes, are shared between its stages."""

import time
from dataclasses import dataclass

from cupdisc.errors import InputError
from cupdisc.training.checkpoint import Position

LOCATOR, TEACHER, SEGMENTER = "locator", "teacher", "segmenter"
LOCATOR_STEP_SHARES = (1 / 3, 1.3)  # Of the segmenter's steps: alone, and with ungraded photos to self-train on.
LOCATOR_TIME_SHARE = 0.17
# A short run gives it more than its share: no segmenter can mend a crop of twice the right size.
LOCATOR_STEPS, LOCATOR_SECONDS = 500, 90
TEACHER_SHARE = 0.45  # Of the segmenter's training.


@dataclass(frozen=True)
class Schedule:
    steps: dict[str, int]  # By stage, in order.
    seconds: dict[str, float]  # What each has left; empty for a run that counts steps.
    end: float  # On `time.monotonic`.

    @classmethod
    def of(cls, stages: list[str], steps: int, seconds: float | None, position: Position, ungraded: bool) -> Schedule:
        """A resumed run takes the share of the `seconds` that is left."""
        first = TEACHER_SHARE * (TEACHER in stages)
        locating = max(LOCATOR_STEP_SHARES[ungraded], min(1, LOCATOR_STEPS / steps))
        shares = {LOCATOR: locating, TEACHER: first, SEGMENTER: 1 - first}
        counts = {stage: max(1, round(steps * shares[stage])) for stage in stages}
        if seconds is None:
            return cls(counts, {}, 0)
        if seconds < 1:
            raise InputError("Reading the photos and saving the model take all of the --minutes. Allow more.")
        locator = max(seconds * LOCATOR_TIME_SHARE, min(seconds / 3, LOCATOR_SECONDS)) * (LOCATOR in stages)
        left = {stage: locator if stage == LOCATOR else (seconds - locator) * shares[stage] for stage in stages}
        left = {stage: share for stage, share in left.items() if stage not in position.finished}
        for under_way in list(left)[:1]:
            left[under_way] *= 1 - position.progress
        return cls(counts, left, time.monotonic() + sum(left.values()))

    def deadline(self, stage: str) -> float | None:
        """Asked as a stage begins, so that the later ones absorb whatever time passed between stages."""
        if stage not in self.seconds:
            return None
        now, shares = time.monotonic(), list(self.seconds.values())[list(self.seconds).index(stage) :]
        return now + (self.end - now) * shares[0] / (sum(shares) + 1e-9)
