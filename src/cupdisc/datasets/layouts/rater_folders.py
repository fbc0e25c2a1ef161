"""A `photos` or `images` folder, and a folder of masks for each rater, beside it or under `masks`."""

from collections import defaultdict
from pathlib import Path

from cupdisc.datasets.labelling import as_word
from cupdisc.datasets.layouts.tree import Tree
from cupdisc.datasets.matching import PhotoFinder, masks_by_photo
from cupdisc.datasets.records import Record, Source
from cupdisc.images.painted import MASK_SUFFIXES

PHOTO_FOLDERS = ("photos", "images")
SHARED_FOLDERS = ("masks", "labels", "annotations", "raters", "graders")


def read(tree: Tree) -> list[Record]:
    labelling = tree.task.labelling()
    parts = {path: path.relative_to(tree.folder).parts for path in tree.files if path.parent != tree.folder}
    photos = [path for path in parts if parts[path][0].lower() in PHOTO_FOLDERS]
    # A folder under `masks` is a rater's, unless it is a structure's or mirrors one that photos are in.
    not_raters = {*labelling.words, *(as_word(folder) for photo in photos for folder in parts[photo][1:-1])}
    folders: dict[Path, list[Path]] = defaultdict(list)
    for path, (top, *below) in parts.items():
        if top.lower() not in PHOTO_FOLDERS and path.name.lower().endswith(MASK_SUFFIXES):
            shared = top.lower() in SHARED_FOLDERS and len(below) > 1 and as_word(below[0]) not in not_raters
            folders[tree.folder / top / below[0] if shared else tree.folder / top].append(path)
    if not photos or not folders:
        return []
    finder = PhotoFinder(filter(labelling.is_picture, photos), tree.task, tree.folder)
    sources: dict[Path, dict[str, Source]] = {photo: {} for photo in finder.photos}
    named: dict[str, Path] = {}
    for folder, files in folders.items():
        if (other := named.setdefault(folder.name, folder)) != folder:
            tree.findings.errors.append(f"{other} and {folder}: would be one rater. Rename one, or join them.")
        for photo, source in masks_by_photo(files, folder, finder, tree.choices, tree.findings).items():
            sources[photo][folder.name] = source
    return [tree.record(photo, masks) for photo, masks in sources.items()]
