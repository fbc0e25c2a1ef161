"""Which tool wrote a file, and what is in it."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import replace
from pathlib import Path

from cupdisc.datasets.annotations import coco, cvat, imagej, label_studio, labelme
from cupdisc.datasets.annotations.outlines import MALFORMED
from cupdisc.datasets.annotations.shapes import Annotated, read_export, read_json
from cupdisc.datasets.matching import untagged
from cupdisc.datasets.records import Findings
from cupdisc.errors import InputError
from cupdisc.files import open_archive

EXPORT_SUFFIXES = (".json", ".xml", ".zip", ".roi")


def read_files(files: Iterable[Path], folder: Path, findings: Findings, words: Collection[str]) -> list[Annotated]:
    found: list[Annotated] = []
    loose: dict[str, list[Annotated]] = defaultdict(list)  # ImageJ may keep a photo's two ROIs in two files.
    for file in (file for file in files if file.suffix.lower() in EXPORT_SUFFIXES):
        try:
            for photo in _read_file(file, folder, words):
                (loose[photo.photo] if file.suffix.lower() == ".roi" else found).append(photo)
        except InputError as error:
            findings.errors.append(str(error))
        except MALFORMED as error:
            findings.errors.append(f"{file}: is damaged, or no export that cupdisc knows ({error}). Export it again.")
    return found + [
        replace(parts[0], shapes=[shape for part in parts for shape in part.shapes]) for parts in loose.values()
    ]


def _read_file(file: Path, folder: Path, words: Collection[str]) -> Iterable[Annotated]:
    name = file.relative_to(folder)
    match file.suffix.lower():
        case ".xml":
            return cvat.read(file, read_export(file))
        case ".roi":
            stem, label = untagged(file.stem.lower(), words) or (file.stem, "")
            return imagej.read(file, name.with_stem(stem).as_posix(), [(label, read_export(file))])
        case ".zip":
            with open_archive(file) as archive:
                if "annotations.xml" in archive.namelist():
                    return cvat.read(file, archive.read("annotations.xml"))
                rois = [
                    member
                    for member in map(Path, archive.namelist())
                    if member.suffix.lower() == ".roi" and member.name[0] != "."
                ]
                if not rois:
                    raise ValueError("it holds neither annotations.xml nor ROIs; unpack other zips first")
                return imagej.read(file, name.as_posix(), [(roi.stem, archive.read(roi.as_posix())) for roi in rois])
    content = read_json(file)
    if isinstance(content, list):
        return label_studio.read(file, content)
    if "categories" in content:
        return coco.read(file, content)
    return labelme.read(file, content) if "shapes" in content else []  # Such as the settings beside nnU-Net's masks.
