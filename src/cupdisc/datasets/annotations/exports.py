"""Graders' exports, in any tools' formats, as one data set."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from cupdisc.datasets.annotations import coco, cvat, imagej, label_studio, labelme
from cupdisc.datasets.annotations.outlines import MALFORMED, Outlined, meaning
from cupdisc.datasets.annotations.shapes import Annotated, read_export, read_json
from cupdisc.datasets.matching import TAG, PhotoFinder, masks_by_photo
from cupdisc.datasets.records import Choices, Dataset, Findings, Record, Source
from cupdisc.datasets.sources import with_conventions
from cupdisc.errors import InputError
from cupdisc.files import absolute, open_archive, visible_files
from cupdisc.images.painted import MASK_SUFFIXES
from cupdisc.images.photo import is_photo_file

EXPORT_SUFFIXES = (".json", ".xml", ".zip", ".roi")

Verdicts = dict[Path, dict[str, Source | None]]  # By photo and rater. None is "ungradable".


def read_exports(exports: Sequence[tuple[str, Path]], photos: Path, dataset: str, choices: Choices) -> Dataset:
    """Each export is a rater's name, which may be empty if the tool stores it, and a file or a folder."""
    if not photos.is_dir():
        raise InputError(f"{photos}: is no folder. Give --photos the folder of the graded photos.")
    findings, verdicts = Findings(), Verdicts()
    listed = [
        (rater, export, list(visible_files(export)) if export.is_dir() else [export]) for rater, export in exports
    ]
    # A folder is of masks only if it holds no export: LabelMe keeps its files beside the photos.
    masks = {absolute(file) for _, _, files in listed if not any(map(_is_export, files)) for file in files}
    finder = PhotoFinder(file for file in visible_files(absolute(photos)) if is_photo_file(file) and file not in masks)
    for rater, export, files in listed:
        try:
            for photo, name, source in _verdicts(rater, export, files, finder, choices, findings):
                if f"{dataset}/{name}" in verdicts.setdefault(photo, {}):
                    findings.errors.append(f"{export}: {name} graded {photo.name} twice. Delete one grading.")
                verdicts[photo][f"{dataset}/{name}"] = source
        except InputError as error:
            findings.errors.append(str(error))
    records = [
        Record(
            photo,
            dataset,
            {rater: source for rater, source in verdicts.get(photo, {}).items() if source},
            tuple(rater for rater, source in verdicts.get(photo, {}).items() if not source),
        )
        for photo in finder.photos
    ]
    return Dataset(with_conventions(records, choices, findings), findings, [photos, *(export for _, export in exports)])


def _is_export(file: Path) -> bool:
    return file.suffix.lower() in EXPORT_SUFFIXES


def _verdicts(
    rater: str, export: Path, files: list[Path], finder: PhotoFinder, choices: Choices, findings: Findings
) -> Iterable[tuple[Path, str, Source | None]]:
    folder = export if export.is_dir() else export.parent
    if not export.exists():
        raise InputError(f"{export}: there is no such file or folder. Check the path.")
    if any(map(_is_export, files)):
        annotated = [photo for photo in _read_files(filter(_is_export, files), folder, findings) if photo.shapes]
        yield from _drawn(rater, export, annotated, finder, choices, findings)
    elif pictures := [file for file in files if file.name.lower().endswith(MASK_SUFFIXES)]:
        for photo, source in masks_by_photo(pictures, folder, finder, choices, findings).items():
            yield photo, rater or folder.name, source
    else:
        raise InputError(f"{export}: holds no LabelMe, CVAT, Label Studio, COCO, ImageJ, NIfTI or mask file.")


def _drawn(
    rater: str, export: Path, annotated: list[Annotated], finder: PhotoFinder, choices: Choices, findings: Findings
) -> Iterable[tuple[Path, str, Source | None]]:
    labels = Counter(shape.label for photo in annotated for shape in photo.shapes)
    meanings = {label: meaning(label, choices) for label in labels if label}
    if meanings and "" not in labels and not {"disc", "ungradable"} & set(meanings.values()):
        raise InputError(
            f"{export}: none of its labels ({', '.join(labels)}) says disc. Give --disc-label and --cup-label."
        )
    decided = ", ".join(f"{label!r} as {kind or 'nothing'}" for label, kind in meanings.items())
    findings.notes.append(f"{export}: read {decided or 'the larger of two unnamed shapes as the disc'}.")
    if rater and len(inside := {photo.rater for photo in annotated} - {""}) > 1:
        raise InputError(f"{export}: holds the work of {len(inside)} raters. Give it to --rater without a name.")
    for photo in annotated:
        kinds = {meanings.get(shape.label, "unnamed") for shape in photo.shapes} - {None}
        if kinds and not (rater or photo.rater):
            raise InputError(f"{export}: does not say whose work it is. Give it as --rater NAME={export}.")
        try:
            if kinds:
                yield (
                    finder.find(photo.photo)[0],
                    rater or photo.rater,
                    None if "ungradable" in kinds else Outlined(photo, choices),
                )
        except InputError as error:
            findings.errors.append(f"{photo.file}: {error}")


def _read_files(files: Iterable[Path], folder: Path, findings: Findings) -> list[Annotated]:
    found: list[Annotated] = []
    loose: dict[str, list[Annotated]] = defaultdict(list)  # ImageJ may keep a photo's two ROIs in two files.
    for file in files:
        try:
            for photo in _read_file(file, folder):
                (loose[photo.photo] if file.suffix.lower() == ".roi" else found).append(photo)
        except InputError as error:
            findings.errors.append(str(error))
        except MALFORMED as error:
            findings.errors.append(f"{file}: is damaged, or no export that cupdisc knows ({error}). Export it again.")
    return found + [
        replace(parts[0], shapes=[shape for part in parts for shape in part.shapes]) for parts in loose.values()
    ]


def _read_file(file: Path, folder: Path) -> Iterable[Annotated]:
    name = file.relative_to(folder)
    match file.suffix.lower():
        case ".xml":
            return cvat.read(file, read_export(file))
        case ".roi":
            tagged = TAG.fullmatch(file.stem.lower())
            stem, label = tagged.groups() if tagged else (file.stem, "")
            return imagej.read(file, name.with_stem(stem).as_posix(), [(label, read_export(file))])
        case ".zip":
            with open_archive(file) as archive:
                if "annotations.xml" in archive.namelist():
                    return cvat.read(file, archive.read("annotations.xml"))
                rois = [
                    member
                    for member in map(Path, archive.namelist())
                    if member.suffix == ".roi" and member.name[0] != "."
                ]
                if not rois:
                    raise ValueError("it holds neither annotations.xml nor ROIs; unpack other zips first")
                return imagej.read(file, name.as_posix(), [(roi.stem, archive.read(roi.as_posix())) for roi in rois])
    content = read_json(file)
    if isinstance(content, list):
        return label_studio.read(file, content)
    return coco.read(file, content) if "categories" in content else labelme.read(file, content)
