"""Outlines kept in mask files: one label image, or an image for each structure."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeGuard

from cupdisc.datasets.grading import ABSENT, Grading, Patch
from cupdisc.datasets.labelling import Convention
from cupdisc.datasets.records import Choices, Findings, Missing, Record
from cupdisc.errors import InputError
from cupdisc.images.nifti import is_nifti
from cupdisc.task import Task


def check_size(where: object, found: tuple[int, ...], shape: tuple[int, int] | None) -> None:
    if shape and found != shape:
        raise InputError(
            f"{where}: the mask is {found[1]} by {found[0]} but its photo is {shape[1]} by {shape[0]}. "
            "Export it again at the size of the upright photo."
        )


@dataclass(frozen=True)
class LabelImage:
    path: Path
    ungraded: tuple[int, ...] = ()  # The structures of which it says nothing.
    convention: Convention = None  # Filled in by `with_conventions`. None is that of the masks that we write.
    ours: bool = False  # It is known to be one of those, whatever the rater's other masks are.

    def __str__(self) -> str:
        return str(self.path)

    def ignores_exif(self, shape: tuple[int, int]) -> bool:
        return is_nifti(self.path)  # As ITK does, and so ITK-SNAP and 3D Slicer.

    def read(self, shape: tuple[int, int] | None, task: Task) -> Grading:
        return task.labelling().read_labels(self, shape)


@dataclass(frozen=True)
class MaskFiles:
    parts: tuple[Path | Missing | None, ...]  # For each structure: its file, or why it has none if that was said.

    def __str__(self) -> str:
        first, *others = self.files or [Path("No file")]
        return " and ".join([str(first), *(file.name for file in others)])

    @property
    def files(self) -> list[Path]:
        return [part for part in self.parts if isinstance(part, Path)]

    def ignores_exif(self, shape: tuple[int, int]) -> bool:
        return any(map(is_nifti, self.files))

    def patches(self, read: Callable[[Path], Patch]) -> list[Patch | None]:
        return [read(part) if isinstance(part, Path) else ABSENT if part == "none" else None for part in self.parts]

    def read(self, shape: tuple[int, int], task: Task) -> Grading:
        labelling = task.labelling()
        return labelling.grading(labelling.read_masks(self, shape), self)


def _is_foreign(source: object) -> TypeGuard[LabelImage]:
    return isinstance(source, LabelImage) and not source.ours


def with_conventions(records: list[Record], choices: Choices, findings: Findings, task: Task) -> list[Record]:
    """Give each rater's label images their convention. Test masks are not opened unless a rater has no others."""
    files: dict[str, dict[bool, list[LabelImage]]] = defaultdict(lambda: defaultdict(list))
    for record in records:
        for rater, source in record.sources.items():
            if _is_foreign(source) and source.path.is_file():
                files[rater][record.split == "test"].append(source)
    labelling, conventions, undecided = task.labelling(), {}, set()
    for rater, by_test in files.items():
        paths = [image.path for image in by_test[False] or by_test[True]]
        partial = all(image.ungraded for images in by_test.values() for image in images)
        try:
            where = f"{paths[0]} and the other masks of {rater}"
            conventions[rater] = labelling.convention(paths, choices, where, partial)
        except InputError as error:
            findings.errors.append(str(error))
            undecided.add(rater)
    if undecided:
        findings.errors[-1] += f" {labelling.advice}"
    for convention in dict.fromkeys(conventions.values()):
        raters = ", ".join(rater for rater in conventions if conventions[rater] == convention)
        findings.notes.append(f"Read the masks of {raters} as {convention}.")
    return [
        replace(
            record,
            sources={
                rater: replace(source, convention=conventions.get(rater)) if _is_foreign(source) else source
                for rater, source in record.sources.items()
                if rater not in undecided
            },
        )
        for record in records
    ]
