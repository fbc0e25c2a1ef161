"""One person at work on one folder: what they have still to do, and what they decide."""

import json
import re
from collections.abc import Iterator, KeysView, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any, Literal

from cupdisc.datasets.grading import Grading
from cupdisc.errors import InputError, explain
from cupdisc.files import folded
from cupdisc.geometry import Crop
from cupdisc.panels import own_name
from cupdisc.people import id_named
from cupdisc.review import queue
from cupdisc.review.gradings import Gradings
from cupdisc.review.ledger import RESTORED, Decision, Mode, Proposed, track_of
from cupdisc.review.outlines import Outline, digests, finished, painted
from cupdisc.review.photos import Entry, Photos
from cupdisc.review.pictures import Pictures
from cupdisc.review.raters import Disputes
from cupdisc.review.rows import is_same_reading
from cupdisc.review.starts import Starts

OUTLINED = {"review": "corrected", "grade": "graded", "adjudicate": "adjudicated"}  # The verdict, by mode.
ASIDE = {"review": "excluded", "grade": "ungradable", "adjudicate": "ungradable"}
REASONS = ("blurred", "too dark or too bright", "obscured", "out of frame", "the wrong kind of picture", "a duplicate")
DISPUTE = "dispute"


@dataclass(frozen=True)
class Seen:
    """What a person was shown of a photo."""

    stamp: list[int | None] | None
    reading: dict[str, float | None]

    def is_like(self, other: Seen) -> bool:
        return self.stamp == other.stamp and is_same_reading(self.reading, other.reading)


@dataclass(frozen=True)
class Proposal:
    key: str
    verdict: Literal["accepted", "outlined", "excluded", "ungradable", "restored"]
    after: int | None = None  # The last decision on this photo that the person had seen.
    seen: Seen | None = None
    reason: str = ""
    outline: Outline | None = None
    restores: int | None = None


class Desk:
    def __init__(self, photos: Photos, rater: str, mode: Mode, starts: Starts) -> None:
        self.photos, self.task, self.ledger, self.mode, self.starts = photos, photos.task, photos.ledger, mode, starts
        self.pictures, self.gradings = Pictures(self.task), Gradings(self.ledger, self.task)
        self.rater = self._known_as(rater)
        self.track = track_of(mode, self.rater)
        self.disputes = Disputes(photos, self.gradings) if mode == "adjudicate" else None
        self._fixed = self.disputes.keys if self.disputes else self._to_grade() if mode == "grade" else None
        self.trouble = ""  # Why the manifest is behind the decisions.

    def _known_as(self, rater: str) -> str:
        """Ann and ann are one grader."""
        if not (name := id_named(" ".join(rater.split()))):
            raise InputError(f"--rater is {rater!r}. Give the name that your decisions are to carry.")
        given = (own_name(one) for sources in self.photos.given.values() for one in sources)
        known = {folded(one): one for one in {*given, *(decision.rater for decision in self.ledger.since(0))}}
        return known.get(folded(name), name)

    def _to_grade(self) -> KeysView[str]:
        return {key: None for key in self.photos.keys if not self.gradings.is_excluded(key)}.keys()

    def prepare(self) -> None:
        """All that can wait until the page is open."""
        with self._noting_trouble():
            self.photos.refresh()
            entries = [self.photos.entry(key) for key in self.gradings.drawn() if key in self.photos.keys]
            if not self.photos.run:  # A run's are found as its results are written.
                standing = ((entry, one) for entry in entries for one in self.ledger.standing_on(entry.key))
                self.ledger.outdate(one.id for entry, one in standing if not one.is_of(entry.stamp))
            self.gradings.follow({entry.key: entry.record for entry in entries})
        if self.disputes:
            self.disputes.work_out()

    # The queue. A grader is shown nothing of what the model or anyone else found.

    @property
    def measures(self) -> list[str]:
        return {"review": self.photos.measures, "grade": [], "adjudicate": [DISPUTE]}[self.mode]

    @property
    def keys(self) -> KeysView[str]:
        return self.photos.keys if self._fixed is None else self._fixed

    def column(self, name: str) -> Mapping[str, Any]:
        if self.disputes and name == DISPUTE:
            return dict(self.disputes.found)
        shown = (*self.measures, "photo", "patient", *(queue.FACETS if self.mode == "review" else ()))
        return self.photos.column(name) if name in shown else dict.fromkeys(self.keys)

    def queue(self, filters: queue.Filters) -> list[str]:
        self.ledger.refresh()
        self.photos.refresh()
        keys = list(self.keys)
        if self.mode == "review":
            keys = queue.worst_first(keys, self.photos.column)
        elif self.disputes:
            disputes = self.column(DISPUTE)
            keys = sorted(keys, key=lambda key: -disputes.get(key, 0))
        return queue.chosen(keys, self.column, self.done(), filters)

    def done(self) -> set[str]:
        """A decision that a later run has outdated is to do again."""
        return (self.ledger.all_standing(self.track).keys() & self.keys) - self.ledger.outdated_keys(self.track)

    # Deciding

    def seen(self, entry: Entry) -> Seen:
        names = self.task.quantities if self.mode == "review" else ()
        return Seen(entry.stamp, {name: entry.reading.get(name) for name in names})

    def grading(self, entry: Entry, outline: Outline) -> Grading:
        photo = self.pictures.photo(entry)
        return painted(outline, (photo.height, photo.width), self.task)

    def decide(self, proposals: Sequence[Proposal]) -> tuple[list[Decision], list[Decision]]:
        """As `Ledger.add`. When it returns, the decisions and their masks are on disk."""
        entries = {proposal.key: self.photos.entry(proposal.key) for proposal in proposals}
        saved, unseen = self.ledger.add([self._proposed(one, entries[one.key]) for one in proposals])
        if drawn := {one.key: entries[one.key] for one in saved if self.gradings.ever_had_rows(one.key)}:
            self.catch_up(drawn)
        return saved, unseen

    def catch_up(self, entries: Mapping[str, Entry]) -> None:
        with self._noting_trouble():
            self.gradings.catch_up({key: entry.record for key, entry in entries.items()})

    @contextmanager
    def _noting_trouble(self) -> Iterator[None]:
        try:
            yield
            self.trouble = ""
        except (InputError, OSError) as error:
            self.trouble = explain(error)

    def _proposed(self, proposal: Proposal, entry: Entry) -> Proposed:
        decision, seen = Decision(entry.key, self.mode, self.rater, proposal.verdict), self.seen(entry)
        if proposal.verdict == RESTORED:
            return Proposed(decision._replace(restores=proposal.restores), proposal.after)
        if proposal.seen and not proposal.seen.is_like(seen):
            raise InputError(f"{entry.name}: has changed since this page showed it. Load the page again.")
        facts: dict[str, Any] = {"name": entry.name, "stamp": entry.stamp, "reading": seen.reading}
        grading = None
        if proposal.verdict == "outlined" and proposal.outline:
            grading = finished(self.grading(entry, proposal.outline), self.task)
            if self._is_the_models(entry, grading):
                decision, grading = decision._replace(verdict="accepted"), None
            else:
                decision = decision._replace(verdict=OUTLINED[self.mode], reason=self._ungraded(grading))
                facts |= self._of_outline(entry, proposal.outline, grading)
        elif proposal.verdict == ASIDE[self.mode] and (reason := " ".join(proposal.reason.split()).rstrip(".")):
            decision = decision._replace(reason=reason)
            facts["code"] = re.sub(r"\W+", "_", reason) if reason in REASONS else "other"  # Typed words are not shared.
        elif (proposal.verdict, self.mode) != ("accepted", "review"):
            raise InputError(f"A photo cannot be {proposal.verdict} like that here. Load the page again.")
        elif entry.fault:
            raise InputError(f"{entry.name}: {entry.fault}")
        if grading or self.mode != "review":
            voters = map(own_name, (*entry.record.sources, *entry.record.ungradable))
            facts["voted"] = self.rater in voters
            facts |= self.gradings.facts(decision._replace(facts=json.dumps(facts)), entry.record, grading)
        return Proposed(decision._replace(facts=json.dumps(facts)), proposal.after, grading)

    def _is_the_models(self, entry: Entry, grading: Grading) -> bool:
        """To save the model's outline untouched is to accept it, with its measures and its interval."""
        predicted = self._predicted(entry)
        return bool(predicted and all(grading.graded) and digests(predicted) == digests(grading))

    def _predicted(self, entry: Entry) -> Grading | None:
        with suppress(InputError):  # A damaged mask must not stop its correction.
            return self.photos.predicted(entry) if self.mode == "review" else None
        return None

    def _ungraded(self, grading: Grading) -> str:
        names = [name for name, graded in zip(self.task.structures, grading.graded, strict=True) if not graded]
        return f"{', '.join(names)} ungradable" if names else ""

    def _of_outline(self, entry: Entry, outline: Outline, grading: Grading) -> dict[str, Any]:
        photo, predicted, origin = self.pictures.photo(entry), self._predicted(entry), outline.origin
        # What the model judged of the picture holds only if it was looking at the same thing.
        same_place = predicted and _holds(predicted.square, grading.square)
        return {
            "shape": (photo.height, photo.width),
            "started_from": origin.name,
            "start": origin.digest,
            "untouched": origin.is_untouched(grading) and (self.mode != "adjudicate" or origin.name == "model"),
            "as_read": bool(predicted and origin.digest == digests(predicted) and origin.is_untouched(grading)),
            "basis": None if same_place else {"header": photo.header},
        }


def _holds(square: Crop, other: Crop) -> bool:
    return max(abs(square.x - other.x), abs(square.y - other.y)) <= square.side / 2
