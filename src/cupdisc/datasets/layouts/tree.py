"""A data set's folder, listed once for all the layouts to look through."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from cupdisc.datasets.records import Choices, Findings, Record, Source
from cupdisc.files import absolute, visible_files
from cupdisc.task import Task

PICTURE = r"\.(?:jpe?g|png|tiff?|bmp)"


class Tree:
    def __init__(self, folder: Path, choices: Choices, findings: Findings, task: Task) -> None:
        self.folder, self.choices, self.findings, self.task = absolute(folder), choices, findings, task
        self.files = list(visible_files(self.folder))
        # From the folder's own name down, as users often point at one part of a download.
        self._names = [path.relative_to(self.folder.parent).as_posix().lower() for path in self.files]

    def find(self, pattern: str) -> Iterator[tuple[Path, re.Match[str]]]:
        """Files whose lower-case path ends with `pattern`, which starts at a folder's or file's name."""
        ending = re.compile(f"(?:^|/){pattern}$")
        return (
            (path, match) for path, name in zip(self.files, self._names, strict=True) if (match := ending.search(name))
        )

    def record(self, photo: Path, sources: Mapping[str, Source], **about: Any) -> Record:
        named = {f"{self.folder.name}/{rater}": source for rater, source in sources.items()}
        return Record(photo, self.folder.name, named, task=self.task, **about)
