"""A data set's photos."""

import os
from collections.abc import KeysView, Mapping
from contextlib import suppress
from typing import Any

from cupdisc.datasets.records import Dataset, Record
from cupdisc.datasets.writing import photo_names
from cupdisc.errors import InputError
from cupdisc.files import absolute, as_text, checksum
from cupdisc.images.storage import read_bytes
from cupdisc.review.ledger import RESTORED, Ledger, Stamp
from cupdisc.review.photos import Entry, Photos


class DatasetPhotos(Photos):
    """A photo's key is its path from the data set's folder, which lasts when rows are added or the folder moves."""

    def __init__(self, dataset: Dataset, ledger: Ledger) -> None:
        source = absolute(dataset.inputs[0])
        home, names = source if source.is_dir() else source.parent, photo_names(dataset.records)
        self.title, self.task, self.ledger, self.measures = as_text(home.name), dataset.task, ledger, []
        self.records = _with_earlier_keys(
            {_key(os.fspath(absolute(one.photo)), os.fspath(home)): one for one in dataset.records}, ledger
        )
        self.given = {key: record.sources for key, record in self.records.items()}
        self._names = {key: as_text(names[record.photo]) for key, record in self.records.items()}

    @property
    def keys(self) -> KeysView[str]:
        return self.records.keys()

    def column(self, name: str) -> Mapping[str, Any]:
        if name == "photo":
            return self._names
        return {key: getattr(record, name, None) for key, record in self.records.items()}

    def entry(self, key: str) -> Entry:
        if key not in self.records:
            raise InputError("This data set has no such photo. Load the page again.")
        return Entry(key, self._names[key], self.records[key], _stamp(self.records[key]), {}, {})


def _stamp(record: Record) -> Stamp:
    with suppress(InputError):  # Showing it will say why.
        return checksum(read_bytes(record.photo))
    return None


def _with_earlier_keys(records: dict[str, Record], ledger: Ledger) -> dict[str, Record]:
    """A photo that has moved keeps its decisions, if it has the same file name and content."""
    decided = {one.key: one for one in ledger.since(0) if one.verdict != RESTORED}
    lost = {(_name(key), str(one.fact("stamp"))): key for key, one in decided.items() if key not in records}
    names = {name for name, _ in lost}
    return {
        lost.pop((_name(key), str(_stamp(record))), key) if key not in decided and _name(key) in names else key: record
        for key, record in records.items()
    }


def _name(key: str) -> str:
    return key.rpartition("/")[2]


def _key(photo: str, home: str) -> str:
    with suppress(ValueError):  # They may be on different drives.
        photo = os.path.relpath(photo, home)
    # A file's name need not be valid text.
    return photo.replace(os.sep, "/").encode("utf-8", "surrogateescape").decode("utf-8", "backslashreplace")
