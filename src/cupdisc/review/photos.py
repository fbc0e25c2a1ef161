"""The photos under review, be they a run's or a data set's."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Collection, KeysView, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from cupdisc.datasets.grading import Grading
from cupdisc.datasets.records import Record
from cupdisc.review.ledger import Ledger, Stamp
from cupdisc.task import Task

ABOUT = ("patient", "eye", "visit")


@dataclass(frozen=True)
class Entry:
    """One photo."""

    key: str
    name: str
    record: Record  # Where it is, whose it is, and the outlines that a data set came with.
    stamp: Stamp
    row: Mapping[str, Any]  # As a run's table has it, with any decision. Empty for a data set.
    reading: Mapping[str, Any]  # The model's own part of that.
    fault: str = ""  # Why it must not be shown.


class Photos(ABC):
    title: str
    run: Path | None = None  # The folder, if they are a run's.
    task: Task
    ledger: Ledger
    measures: list[str]  # The columns that hold numbers.
    given: Mapping[str, Collection[str]]  # By key: the raters whose outlines a data set came with.

    @property
    @abstractmethod
    def keys(self) -> KeysView[str]:
        """In their table's order."""

    @abstractmethod
    def column(self, name: str) -> Mapping[str, Any]:
        """By key. The "photo" column holds their names."""

    @abstractmethod
    def entry(self, key: str) -> Entry:
        """Raises InputError for a key that is not one of `keys`."""

    def refresh(self) -> None:  # noqa: B027
        """Take in what another command has changed."""

    def predicted(self, entry: Entry) -> Grading | None:
        """What a run's model drew."""
        return None

    def of_patient(self, entry: Entry) -> list[str]:
        """The keys of the patient's other photos, with the same visit's first."""
        visits = self.column("visit") if entry.record.patient else {}
        others = (key for key in self._by_patient[entry.record.patient] if key in visits) if visits else ()
        by_visit = sorted((visits[key] != entry.record.visit, visits[key] or "", key) for key in others)
        return [key for *_, key in by_visit if key != entry.key]

    @cached_property
    def _by_patient(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for key, patient in self.column("patient").items():
            found[patient].append(key)
        return found
