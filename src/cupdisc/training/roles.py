"""Which examples train, which validate, and which are kept back from the teacher to calibrate the interval."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from cupdisc.datasets.splits import related
from cupdisc.images.fingerprint import Seen
from cupdisc.progress import log
from cupdisc.training.data.examples import Example, spread_sample

MOST_VALIDATED = 400
WANTED_PATIENTS = 50  # Of each data set, to calibrate on.
LEAST_RESERVED = 10  # Fewer are not worth a stage of their own.


@dataclass(frozen=True)
class Roles:
    training: Sequence[Example]
    validation: Sequence[Example]
    reserved: Sequence[Example]  # Some of `training`.
    raters: list[str]

    @classmethod
    def of(cls, examples: Sequence[Example], seen_before: Seen, reserve: bool) -> Roles:
        """`seen_before` is what the starting model trained on, which can calibrate nothing."""
        training = [example for example in examples if example.record.split == "train"]
        raters = sorted({rater for example in training for rater in example.graded})
        if untrained := sorted({rater for example in examples for rater in example.graded} - set(raters)):
            log.warning("No training photo was graded by %s, so the model does not learn them.", ", ".join(untrained))
        val = [example for example in examples if example.record.split == "val" and example.graded.keys() & raters]
        fresh = [example for example in val if example.fingerprint not in seen_before]
        if known := len(val) - len(fresh):
            log.warning("The starting model trained on %d validation photos, so they calibrate nothing.", known)
        validation = spread_sample(fresh, MOST_VALIDATED)
        unseen = [example for example in training if reserve and example.fingerprint not in seen_before]
        return cls(training, validation, _reserved(unseen, validation), raters)

    @property
    def unreserved(self) -> list[Example]:
        reserved = set(map(id, self.reserved))
        return [example for example in self.training if id(example) not in reserved]

    @property
    def watched(self) -> Sequence[Example]:
        return self.validation or self.training

    @property
    def thorough_raters(self) -> list[str]:
        """Those who graded every structure at some time."""
        graded = {
            (rater, index) for one in self.training for rater, own in one.graded.items() for index in _indices(own)
        }
        wanted = {index for _, index in graded}
        return [rater for rater in self.raters if all((rater, index) in graded for index in wanted)]

    @property
    def graded_structures(self) -> set[int]:
        return {index for example in self.training for own in example.graded.values() for index in _indices(own)}


def _indices(graded: Sequence[bool]) -> list[int]:
    return [index for index, own in enumerate(graded) if own]


def _reserved(training: Sequence[Example], validation: Sequence[Example]) -> list[Example]:
    """Up to a third of the patients of each data set whose validation photos are too few."""
    spare, held = _patients(training), _patients(validation)
    reserved = []
    for dataset, patients in spare.items():
        count = min(WANTED_PATIENTS - len(held[dataset]), len(patients) // 3)
        if count >= LEAST_RESERVED:
            reserved += [example for patient in spread_sample(patients, count) for example in patient]
    return reserved


def _patients(examples: Sequence[Example]) -> dict[str, list[list[Example]]]:
    """By data set, of the photos on which somebody graded every structure."""
    whole = [example for example in examples if any(map(all, example.graded.values()))]
    patients = defaultdict(list)
    for group in related([example.record for example in whole]):
        patients[whole[group[0]].record.dataset].append([whole[index] for index in group])
    return patients
