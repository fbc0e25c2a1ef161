"""Who graded what, and everything that is wrong with it."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from cupdisc.datasets.cases import Case
from cupdisc.datasets.checks import survey
from cupdisc.datasets.orientation import exif_orientation
from cupdisc.datasets.records import Dataset, Findings, Record
from cupdisc.datasets.splits import leaks
from cupdisc.panels import own_name

COUNTS = ("photos", "train", "val", "test", "no cup", "cup not graded", "ungradable")
LEAST_DECODED_SIDE = 256  # Enough to find what was to be outlined.
TELLING_MISPLACEMENTS = 3

Placement = dict[str, str]  # By rater: what is wrong with the outline's place, or "". Without those it cannot judge.


@dataclass(frozen=True)
class Inventory:
    photos: int
    raters: dict[str, Counter[str]]  # COUNTS, by rater.
    findings: Findings


def check_dataset(dataset: Dataset, check_placement: Callable[[Case], Placement] = lambda case: {}) -> Inventory:
    def tally(case: Case) -> list[tuple[str, str]]:
        cups = {
            rater: "cup not graded" if not drawn.cup_graded else "" if drawn.masks[1].any() else "no cup"
            for rater, drawn in case.gradings.items()
        }
        return [(rater, count) for rater, cup in cups.items() for count in ("photos", case.record.split, cup) if count]

    seen = survey(
        dataset.records,
        dataset.findings,
        lambda case: (case.record, check_placement(case), tally(case)),
        LEAST_DECODED_SIDE,
    )
    _report_misplaced([(record, placement) for record, placement, _ in seen], dataset.findings)
    marks = [mark for _, _, photo in seen for mark in photo]
    marks += [(rater, "ungradable") for record in dataset.records for rater in record.ungradable]
    dataset.findings.errors += leaks(dataset.records)
    raters: dict[str, Counter[str]] = {}
    for rater, count in sorted(marks):
        raters.setdefault(rater, Counter())[count] += 1
    return Inventory(len(dataset.records), raters, dataset.findings)


def _report_misplaced(photos: Sequence[tuple[Record, Placement]], findings: Findings) -> None:
    """Each is a warning. Most of a rater's are an error, unless they are one or two among many that were not judged."""
    graded = Counter(rater for record, _ in photos for rater in record.sources)
    judged = Counter(rater for _, placement in photos for rater in placement)
    misplaced: Counter[str] = Counter()
    for record, placement in photos:
        for rater in filter(placement.get, placement):
            misplaced[rater] += 1
            fix = "Check that it was drawn on this photo, this way up."
            if exif_orientation(record.photo) != 1:
                fix = "The photo's EXIF tag turns it, which the tool may have ignored. If so, remove the tag."
            findings.warnings.append(f"{record.sources[rater]}: {placement[rater]} in {record.photo}. {fix}")
    for rater, count in misplaced.items():
        if 2 * count > (judged if count >= TELLING_MISPLACEMENTS else graded)[rater]:
            findings.errors.append(
                f"{own_name(rater)}: {count} of the {judged[rater]} outlines that could be checked are misplaced, as "
                "the warnings show. Give the photos that this rater saw, the same way up and under the same names."
            )
