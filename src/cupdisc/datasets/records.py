"""The one record type that every data set is read into."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal, Protocol

from cupdisc.datasets.grading import Grading
from cupdisc.errors import raise_all
from cupdisc.progress import log
from cupdisc.task import Task

SPLITS = ("train", "val", "test")

type Missing = Literal["none", "ungraded"]  # Of a structure that has no outline: there is none, or it was not graded.


class Source(Protocol):
    """Where one rater's outlines of one photo are kept. Its `str` names the file."""

    def read(self, shape: tuple[int, int], task: Task) -> Grading | None:
        """For a photo of this height and width. None if it turns out that the rater drew nothing."""


@dataclass(frozen=True)
class Record:
    """One photo and the raters who looked at it. A rater who is absent did not grade it."""

    photo: Path
    dataset: str
    sources: dict[str, Source]  # By the rater's full name, `dataset/rater`.
    ungradable: tuple[str, ...] = ()  # Raters who looked, and found that it cannot be outlined.
    split: str = ""  # One of SPLITS; this and the rest are empty when unknown.
    patient: str = ""
    eye: str = ""
    visit: str = ""
    diagnosis: str = ""
    origin: str = ""  # The table and row that it came from.
    adjudicator: str = ""  # The rater whose outline, or verdict of ungradable, is the reference, and no vote.
    started_from: Mapping[str, str] = field(default_factory=dict)  # By rater, where it is known.
    untouched: tuple[str, ...] = ()  # Raters who returned a model's outline as it was.
    task: Task = field(kw_only=True)

    @property
    def raters(self) -> list[str]:
        """Those whose outlines count. The adjudicator is one only if nobody else is."""
        if self.adjudicator in self.ungradable:
            return []
        return [rater for rater in self.sources if rater != self.adjudicator] or list(self.sources)


def raters_of(records: Iterable[Record]) -> list[str]:
    return sorted({rater for record in records for rater in record.raters})


@dataclass
class Findings:
    errors: list[str] = field(default_factory=list)  # These stop any work.
    warnings: list[str] = field(default_factory=list)  # These deserve a look.
    notes: list[str] = field(default_factory=list)  # What was decided or left out.

    def settle(self) -> None:
        """Say what there is to say, once, and stop if there is an error."""
        for note in self.notes:
            log.info("%s", note)
        for warning in self.warnings:
            log.warning("%s", warning)
        self.notes, self.warnings = [], []
        raise_all(self.errors)


@dataclass(frozen=True)
class Choices:
    """What files alone cannot settle."""

    mask_values: str | None = None  # The background's, then each structure's: numbers, or colours.
    missing: Missing | None = None  # What it means when a structure that may be absent has no outline.
    labels: Mapping[str, str] = field(default_factory=dict)  # By structure: its label in annotation tools' exports.


@dataclass(frozen=True)
class Dataset:
    records: list[Record]
    findings: Findings
    inputs: Sequence[Path] = ()  # The files and folders that it was read from.
    given: object = None  # What the user gave for them, as the files of arrays last only as long as that does.

    @property
    def task(self) -> Task:
        return self.records[0].task

    def with_task(self, task: Task) -> Dataset:
        """For the same structures, as when a window has been fitted."""
        return replace(self, records=[replace(record, task=task) for record in self.records])
