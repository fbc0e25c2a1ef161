"""Who graded what, and everything that is wrong with it."""

from collections import Counter
from dataclasses import dataclass

from cupdisc.datasets.checks import Case, survey
from cupdisc.datasets.records import Dataset, Findings
from cupdisc.datasets.splits import leaks

COUNTS = ("photos", "train", "val", "test", "no cup", "cup not graded", "ungradable")


@dataclass(frozen=True)
class Inventory:
    photos: int
    raters: dict[str, Counter[str]]  # COUNTS, by rater.
    findings: Findings


def check_dataset(dataset: Dataset) -> Inventory:
    def tally(case: Case) -> list[tuple[str, str]]:
        cups = {
            rater: "cup not graded" if not drawn.cup_graded else "" if drawn.masks[1].any() else "no cup"
            for rater, drawn in case.gradings.items()
        }
        return [(rater, count) for rater, cup in cups.items() for count in ("photos", case.record.split, cup) if count]

    marks = [mark for photo in survey(dataset.records, dataset.findings, tally, least_side=1) for mark in photo]
    marks += [(rater, "ungradable") for record in dataset.records for rater in record.ungradable]
    dataset.findings.errors += leaks(dataset.records, open_test=True)
    raters: dict[str, Counter[str]] = {}
    for rater, count in sorted(marks):
        raters.setdefault(rater, Counter())[count] += 1
    return Inventory(len(dataset.records), raters, dataset.findings)
