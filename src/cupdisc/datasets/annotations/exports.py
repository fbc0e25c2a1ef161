"""Graders' exports, in any tools' formats, as one data set."""

import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from cupdisc.datasets.annotations.formats import read_files
from cupdisc.datasets.annotations.outlines import UNGRADABLE, Meaning, Outlined, meaning
from cupdisc.datasets.annotations.shapes import UNNAMED, Annotated
from cupdisc.datasets.layouts.predicted import MODEL
from cupdisc.datasets.matching import PhotoFinder, masks_by_photo
from cupdisc.datasets.records import Choices, Dataset, Findings, Record, Source
from cupdisc.datasets.sources import with_conventions
from cupdisc.errors import InputError
from cupdisc.files import absolute, visible_files
from cupdisc.images.painted import MASK_SUFFIXES
from cupdisc.task import Task

EYE_TAGS = {"right": r"od|right( eye)?", "left": r"os|left( eye)?"}


@dataclass(frozen=True)
class Export:
    """What one --rater gave."""

    rater: str  # Empty if the tool is to say.
    path: Path
    folder: Path
    files: list[Path]
    annotated: list[Annotated]

    @property
    def masks(self) -> list[Path]:
        """Pictures are masks only where there is no export: LabelMe keeps its files beside the photos."""
        return [] if self.annotated else [file for file in self.files if file.name.lower().endswith(MASK_SUFFIXES)]


@dataclass(frozen=True)
class Verdict:
    photo: Path
    rater: str
    source: Source | None  # None is "ungradable".
    tags: Sequence[str] = ()
    untouched: bool = False


def read_exports(
    given: Sequence[tuple[str, Path]], photos: Path, dataset: str, choices: Choices, task: Task
) -> Dataset:
    """Each export is a rater's name, which may be empty if the tool stores it, and a file or a folder."""
    if not photos.is_dir():
        raise InputError(f"{photos}: is no folder. Give --photos the folder of the graded photos.")
    findings = Findings()
    exports = [export for rater, path in given if (export := _open(rater, path, findings, task))]
    masks = {absolute(file) for export in exports for file in export.masks}
    root = absolute(photos)
    pictures = filter(task.labelling().is_picture, visible_files(root))
    finder = PhotoFinder((file for file in pictures if file not in masks), task, root)
    if not finder.photos:
        raise InputError(f"{photos}: holds no photo. Give --photos the folder of the graded photos.")
    verdicts: dict[Path, dict[str, Verdict]] = defaultdict(dict)
    first_in: dict[str, Export] = {}
    for export in exports:
        try:
            found = list(_verdicts(export, finder, choices, findings))
        except InputError as error:
            findings.errors.append(str(error))
            continue
        for rater in dict.fromkeys(verdict.rater for verdict in found):
            if (first := first_in.setdefault(rater, export)) is not export and not export.rater:
                _report_namesakes(rater, first, export, findings)
        for verdict in found:
            if verdicts[verdict.photo].setdefault(f"{dataset}/{verdict.rater}", verdict) is not verdict:
                findings.errors.append(
                    f"{export.path}: {verdict.rater} graded {verdict.photo.name} twice. If two people did, export each "
                    "job or person by itself, and give each its own --rater. Otherwise delete one grading."
                )
    records = [_record(photo, dataset, verdicts[photo], task) for photo in finder.photos]
    return Dataset(with_conventions(records, choices, findings, task), findings, [photos, *(path for _, path in given)])


def _open(rater: str, path: Path, findings: Findings, task: Task) -> Export | None:
    if not path.exists():
        findings.errors.append(f"{path}: there is no such file or folder. Check the path.")
        return None
    folder, files = (path, list(visible_files(path))) if path.is_dir() else (path.parent, [path])
    errors = len(findings.errors)
    export = Export(rater, path, folder, files, read_files(files, folder, findings, task.labelling().words))
    return export if export.annotated or len(findings.errors) == errors else None


def _report_namesakes(rater: str, first: Export, second: Export, findings: Findings) -> None:
    """An account's name is one person's. A folder's name is not, nor need Label Studio's number be."""
    both = f"{first.path} and {second.path}"
    if second.masks:
        findings.errors.append(f"{both}: would both be the rater {rater!r}. Give each as --rater NAME=FOLDER.")
    elif rater.isdigit():
        findings.warnings.append(
            f"{both}: user {rater} of each is taken for one person, which is so only if they come from one server."
        )


def _record(photo: Path, dataset: str, verdicts: dict[str, Verdict], task: Task) -> Record:
    tags = [tag.strip().lower() for verdict in verdicts.values() for tag in verdict.tags]
    eyes = [eye for eye, words in EYE_TAGS.items() if any(re.fullmatch(words, tag) for tag in tags)]
    untouched = tuple(rater for rater, verdict in verdicts.items() if verdict.untouched)
    return Record(
        photo,
        dataset,
        {rater: verdict.source for rater, verdict in verdicts.items() if verdict.source},
        tuple(rater for rater, verdict in verdicts.items() if not verdict.source),
        eye=eyes[0] if len(eyes) == 1 else "",
        started_from=dict.fromkeys(untouched, MODEL),
        untouched=untouched,
        task=task,
    )


def _verdicts(export: Export, finder: PhotoFinder, choices: Choices, findings: Findings) -> Iterator[Verdict]:
    if not (export.annotated or export.masks):
        raise InputError(f"{export.path}: holds no LabelMe, CVAT, Label Studio, COCO, ImageJ, NIfTI or mask file.")
    used = {*export.masks, *(photo.file for photo in export.annotated)}
    if unread := [file for file in export.files if file not in used and absolute(file) not in finder]:
        findings.notes.append(f"{export.path}: passed over {len(unread)} other files, such as {unread[0].name}.")
    for photo, source in masks_by_photo(export.masks, export.folder, finder, choices, findings).items():
        yield Verdict(photo, export.rater or absolute(export.folder).name, source)
    if export.annotated:
        yield from _drawn(export, finder, choices, findings)


def _drawn(export: Export, finder: PhotoFinder, choices: Choices, findings: Findings) -> Iterator[Verdict]:
    labels = Counter(shape.label for photo in export.annotated for shape in photo.shapes)
    task, names = finder.task, finder.task.structures
    meanings = {label: meaning(label, choices, task) for label in labels}
    wanted = names[: task.required or None]
    needed: set[Meaning] = {UNNAMED, UNGRADABLE, *range(len(wanted))}
    if meanings and not needed & set(meanings.values()):
        raise InputError(
            f"{export.path}: none of its labels ({', '.join(labels)}) says {' or '.join(wanted)}. "
            + task.labelling().label_advice
        )
    said: dict[Meaning, str] = {**dict(enumerate(names)), UNGRADABLE: UNGRADABLE, None: "nothing"}
    decided = [f"{label!r} as {said[kind]}" for label, kind in meanings.items() if label]
    if UNNAMED in labels:
        larger = "the larger of two " if task.nested and task.solid else ""
        decided.append(f"{larger}unnamed shapes as the {names[0]}, where none is labelled")
    if decided:
        findings.notes.append(f"{export.path}: read {', '.join(decided)}.")
    if export.rater and len(inside := {photo.rater for photo in export.annotated if photo.shapes} - {""}) > 1:
        raise InputError(f"{export.path}: holds the work of {len(inside)} raters. Give it to --rater without a name.")
    graded = False
    for photo in export.annotated:
        kinds = {meanings[shape.label] for shape in photo.shapes} - {None}
        kinds |= {meaning(tag, choices, task) for tag in photo.tags} & {UNGRADABLE}
        if not kinds and task.required:
            if outlines := [shape.label for shape in photo.shapes if shape.paint]:
                findings.warnings.append(
                    f"{photo.file}: {photo.photo} is left out for {export.rater or photo.rater or 'its rater'}, as "
                    f"none of its labels ({', '.join(outlines)}) says {' or '.join(names)}. Label them like the others."
                )
            continue
        if not (rater := export.rater or photo.rater):
            raise InputError(
                f"{export.path}: does not say whose work it is. If it is one person's, give it as "
                f"--rater NAME={export.path}; if not, export each job or person by itself."
            )
        graded, kept = True, [shape.untouched for shape in photo.shapes if meanings[shape.label] is not None]
        try:
            source = None if UNGRADABLE in kinds else Outlined(photo, choices)
            yield Verdict(
                _photo_of(photo, export.folder, finder, findings),
                rater,
                source,
                photo.tags,
                bool(source and kept) and all(kept),
            )
        except InputError as error:
            findings.errors.append(f"{photo.file}: {error}")
    if not graded:
        raise InputError(f"{export.path}: holds no outline. Export it again with its annotations, or leave it out.")


def _photo_of(annotated: Annotated, folder: Path, finder: PhotoFinder, findings: Findings) -> Path:
    def find(name: str) -> Path:
        if not annotated.beside:
            return finder.find(name)[0]
        if (beside := absolute(annotated.file.parent / name)) in finder:
            return beside
        within = annotated.file.parent.relative_to(folder).as_posix()
        return finder.find(posixpath.normpath(posixpath.join(within, name)))[0]

    found, failures = {}, []
    for name in [annotated.photo, *filter(None, [annotated.other_name])]:
        try:
            found[name] = find(name)
        except InputError as error:
            failures.append(error)
    if not found:
        raise failures[0]
    photo, *others = dict.fromkeys(found.values())
    if others:
        raise InputError(f"it could be of {photo} or of {others[0]}. {annotated.if_both}")
    if annotated.photo not in found:
        findings.notes.append(f"{annotated.file}: no photo is called {annotated.photo!r}; it is taken to be {photo}.")
    return photo
