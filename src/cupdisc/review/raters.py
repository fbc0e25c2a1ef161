"""Every rater's outlines of a photo, and how much they dispute it."""

from contextlib import suppress
from dataclasses import replace
from itertools import combinations
from statistics import fmean

from cupdisc.datasets.cases import open_record
from cupdisc.datasets.grading import Grading
from cupdisc.datasets.records import Dataset, Findings
from cupdisc.datasets.writing import files_read
from cupdisc.errors import InputError, raise_all
from cupdisc.geometry import enclosing
from cupdisc.metrics import dice
from cupdisc.panels import own_name
from cupdisc.review.gradings import Gradings
from cupdisc.review.photos import Entry, Photos


def outlines_of(entry: Entry, gradings: Gradings, only: str | None = None) -> dict[str, Grading | None]:
    """By rater: the data set's, then the review's. None is the verdict that it cannot be graded."""
    record, findings = entry.record, Findings()
    sources = {rater: source for rater, source in record.sources.items() if only in (None, own_name(rater))}
    case = open_record(replace(record, sources=sources), findings, least_side=1) if sources else None
    raise_all(findings.errors)
    given = dict.fromkeys(record.ungradable) | (case.everyone if case else {})
    found = {own_name(rater): grading for rater, grading in given.items()}
    found |= {rater: gradings.ledger.grading(one.id) for rater, one in gradings.standing(entry.key).items()}
    return {rater: found[rater] for rater in sorted(found) if only in (None, rater)}


def dispute(outlines: list[Grading | None]) -> float:
    """From 0 to 1: one minus Dice, over every pair of raters and every structure that both graded."""
    return fmean([_apart(*pair) for pair in combinations(outlines, 2)] or [0])


def _apart(a: Grading | None, b: Grading | None) -> float:
    if not (a and b):
        return float(a is not b)
    window = enclosing([one.window for one in (a, b) if not one.empty] or [a.window])
    both = zip(a.on(window), b.on(window), a.graded, b.graded, strict=True)
    return fmean([1 - dice(ours, theirs) / 100 for ours, theirs, *graded in both if all(graded)] or [0])


class Disputes:
    """They are worked out while the page is already open, and remembered."""

    def __init__(self, photos: Photos, gradings: Gradings) -> None:
        self.photos, self.gradings = photos, gradings
        given, drawn = photos.given, set(gradings.drawn())
        self.keys = {key: None for key in photos.keys if key in drawn or given.get(key)}.keys()
        self.found: dict[str, float] = {}

    @property
    def left(self) -> int:
        return len(self.keys) - len(self.found)

    def work_out(self) -> None:
        for key in self.keys:
            value = 0.0
            with suppress(InputError, OSError):  # Opening the photo will say what is wrong with it.
                value = self._of(self.photos.entry(key))
            self.found[key] = value

    def _of(self, entry: Entry) -> float:
        files = [path.stat() for path in files_read(Dataset([entry.record], Findings())) if path.is_file()]
        decisions = [one.id for one in self.gradings.standing(entry.key).values()]
        basis = [list(entry.record.sources), entry.record.ungradable, [(f.st_size, f.st_mtime_ns) for f in files]]
        return self.gradings.ledger.cached(
            f"dispute {entry.key}",
            [basis, decisions],
            lambda: dispute(list(outlines_of(entry, self.gradings).values())),
        )
