"""QUBIQ: a folder a case, with a binary mask for each structure and rater."""

from collections import defaultdict
from pathlib import Path

from cupdisc.datasets.layouts.tree import Tree
from cupdisc.datasets.records import Record
from cupdisc.datasets.sources import MaskFiles
from cupdisc.errors import InputError
from cupdisc.files import common_folder

NIFTI = r"\.nii(?:\.gz)?"
SPLITS = {"training": "train", "validation": "val", "testing": "test", "test": "test"}


def read(tree: Tree) -> list[Record]:
    """Its tasks 1, 2, ... are the structures in order."""
    masks: dict[Path, dict[str, dict[int, Path]]] = defaultdict(lambda: defaultdict(dict))
    for path, match in tree.find(rf"task(\d+)_seg(\d+){NIFTI}"):
        masks[path.parent][f"seg{match[2]}"][int(match[1])] = path
    photos = [photo for photo, _ in tree.find(f"image{NIFTI}")] if masks else []
    root = common_folder(str(photo.parent.parent) for photo in photos)
    sets = {
        part for photo in photos for part in photo.parent.parent.relative_to(root).parts if part.lower() not in SPLITS
    }
    if sets:
        raise InputError(f"{tree.folder}: holds several QUBIQ sets ({', '.join(sorted(sets))}). Give one's folder.")
    tasks = sorted({task for raters in masks.values() for files in raters.values() for task in files})
    if photos and len(tasks) != len(tree.task.structures):
        raise InputError(f"{tree.folder}: is a QUBIQ set of {len(tasks)} tasks. Give --structures one name for each.")
    return [
        tree.record(
            photo,
            {rater: MaskFiles(tuple(map(files.get, tasks))) for rater, files in masks[photo.parent].items()},
            split=next((SPLITS[part.lower()] for part in photo.parts[-3:-5:-1] if part.lower() in SPLITS), ""),
        )
        for photo in photos
    ]
