"""A data set's photos."""

import os
from collections.abc import KeysView, Mapping
from contextlib import suppress
from typing import Any

from cupdisc.datasets.records import Dataset
from cupdisc.datasets.writing import photo_names
from cupdisc.errors import InputError
from cupdisc.files import absolute, as_text, checksum
from cupdisc.images.storage import read_bytes
from cupdisc.review.ledger import Ledger
from cupdisc.review.photos import Entry, Photos


class DatasetPhotos(Photos):
    """A photo's key is its path from the data set's folder, which lasts when rows are added or the folder moves."""

    def __init__(self, dataset: Dataset, ledger: Ledger) -> None:
        source = absolute(dataset.inputs[0])
        home, names = source if source.is_dir() else source.parent, photo_names(dataset.records)
        self.title, self.task, self.ledger, self.measures = as_text(home.name), dataset.task, ledger, []
        self.records = {_key(os.fspath(absolute(one.photo)), os.fspath(home)): one for one in dataset.records}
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
        record, stamp = self.records[key], None
        with suppress(InputError):  # Showing it will say why.
            stamp = checksum(read_bytes(record.photo))
        return Entry(key, self._names[key], record, stamp, {}, {})


def _key(photo: str, home: str) -> str:
    with suppress(ValueError):  # They may be on different drives.
        photo = os.path.relpath(photo, home)
    # A file's name need not be valid text.
    return photo.replace(os.sep, "/").encode("utf-8", "surrogateescape").decode("utf-8", "backslashreplace")
