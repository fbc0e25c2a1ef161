"""The one record type that every data set is read into."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, Protocol

from cupdisc.datasets.grading import Grading
from cupdisc.errors import raise_all
from cupdisc.progress import log

SPLITS = ("train", "val", "test")

MissingCup = Literal["none", "ungraded"]


class Source(Protocol):
    """Where one rater's outlines of one photo are kept. Its `str` names the file."""

    def read(self, shape: tuple[int, int]) -> Grading | None:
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


def raters_of(records: Iterable[Record]) -> list[str]:
    return sorted({rater for record in records for rater in record.sources})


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

    mask_values: str | None = None  # "BACKGROUND,RIM,CUP": grey values, palette indices or #rrggbb colours.
    missing_cup: MissingCup | None = None  # What a disc without a cup means.
    disc_label: str | None = None  # In annotation tools' exports.
    cup_label: str | None = None


@dataclass(frozen=True)
class Dataset:
    records: list[Record]
    findings: Findings
    inputs: Sequence[Path] = ()  # The files and folders that it was read from.
