"""One model's scores minus another's, photo by photo."""

from dataclasses import dataclass
from typing import Any

from cupdisc.evaluation.job import Evaluation
from cupdisc.evaluation.summary import patient_of, summarise

FEWEST_PATIENTS = 6  # Fewer all fall to one side by chance more than once in twenty times.
OF_STRUCTURES = {  # 1 where more is better, -1 where less is, and 0 where neither is.
    **dict.fromkeys(["dice", "soft_dice", "rater_dice"], 1),
    **dict.fromkeys(["boundary_px", "energy_distance", "calibration_error"], -1),
}
OF_QUANTITIES = {"error": -1, "bias": 0, "coverage": 0, "width": 0}


@dataclass(frozen=True)
class Difference:
    name: str
    against: str
    photos: int
    patients: int
    scores: dict[str, dict[str, float]]  # Each over the photos that have it under both, with its 95% interval.
    directions: dict[str, int]

    @classmethod
    def of(cls, name: str, ours: Evaluation, against: str, theirs: Evaluation) -> Difference:
        """Both are of the same photos, in the same order."""
        task = ours.task
        directions = {f"{kind}_{one}": way for kind, way in OF_STRUCTURES.items() for one in task.structures}
        directions |= {f"{one}_{kind}": way for one in task.quantities for kind, way in OF_QUANTITIES.items()}
        changes = [
            {score: own[score] - other[score] for score in directions if score in own and score in other}
            for own, other in zip(ours.rows, theirs.rows, strict=True)
        ]
        patients = [patient_of(photo.record) for photo in ours.photos]
        return cls(name, against, len(changes), len(set(patients)), summarise(changes, patients), directions)

    @property
    def can_tell(self) -> bool:
        return self.patients >= FEWEST_PATIENTS

    def side(self, score: str) -> int:
        """1 where its whole interval is better, -1 where it is worse, and else 0."""
        if score not in self.scores or not self.can_tell or self.scores[score]["count"] < FEWEST_PATIENTS:
            return 0
        return self.directions[score] * ((self.scores[score]["low"] > 0) - (self.scores[score]["high"] < 0))

    def rows(self) -> list[dict[str, Any]]:
        """Of `differences.csv`."""
        return [
            {"model": self.name, "against": self.against, "score": score, "difference": found["mean"]}
            | {"low": found["low"], "high": found["high"], "photos": found["count"]}
            | {"verdict": {1: "better", -1: "worse", 0: ""}[self.side(score)]}
            for score, found in self.scores.items()
        ]
