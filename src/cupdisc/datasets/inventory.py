"""Who graded what, and everything that is wrong with it."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from cupdisc.datasets.cases import Case
from cupdisc.datasets.checks import survey
from cupdisc.datasets.orientation import exif_orientation
from cupdisc.datasets.records import SPLITS, Dataset, Findings, Record
from cupdisc.datasets.splits import leaks
from cupdisc.panels import own_name

LEAST_DECODED_SIDE = 256  # Enough to find what was to be outlined.
TELLING_MISPLACEMENTS = 3

# By rater: what is wrong with the outline's place, or "". Without those it cannot judge.
type Placement = dict[str, str]


@dataclass(frozen=True)
class Inventory:
    photos: int
    raters: dict[str, Counter[str]]  # By rater.
    findings: Findings
    counts: tuple[str, ...]  # What may be counted, in order.


def check_dataset(dataset: Dataset) -> Inventory:
    task = dataset.task
    check_placement, optional = task.labelling().placement_check(), task.structures[task.required :]

    def tally(case: Case) -> Iterator[tuple[str, str]]:
        for rater, grading in case.everyone.items():
            marks = {"photos": True, case.record.split: True, "adjudicated": rater == case.record.adjudicator}
            marks["untouched"] = rater in case.record.untouched
            for name, mask, graded in zip(task.structures, grading.masks, grading.graded, strict=True):
                marks |= {f"no {name}": graded and not mask.any(), f"{name} not graded": not graded}
            yield from ((rater, count) for count, applies in marks.items() if count and applies)

    seen = survey(
        dataset.records,
        dataset.findings,
        lambda case: (case.record, check_placement(case), list(tally(case))),
        LEAST_DECODED_SIDE,
        overruled=True,
    )
    _report_misplaced([(record, placement) for record, placement, _ in seen], dataset.findings)
    marks = [mark for _, _, photo in seen for mark in photo]
    marks += [(rater, "ungradable") for record in dataset.records for rater in record.ungradable]
    dataset.findings.errors += leaks(dataset.records)
    raters: dict[str, Counter[str]] = {}
    for rater, count in sorted(marks):
        raters.setdefault(rater, Counter())[count] += 1
    absences = (count for name in optional for count in (f"no {name}", f"{name} not graded"))
    counts = ("photos", *SPLITS, *absences, "ungradable", "adjudicated", "untouched")
    return Inventory(len(dataset.records), raters, dataset.findings, counts)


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
