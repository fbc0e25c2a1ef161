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
    # A folder under `masks` is a rater's, unless it mirrors one that photos are in. A structure's is nobody's.
    mirrored = {folder.lower() for photo in photos for folder in parts[photo][1:-1]}
    files: dict[tuple[str, ...], list[Path]] = defaultdict(list)
    for path, names in parts.items():
        if names[0].lower() not in PHOTO_FOLDERS and path.name.lower().endswith(MASK_SUFFIXES):
            own = tuple(name for name in names[:-1] if as_word(name) not in labelling.words)
            shared = len(own) > 1 and own[0].lower() in SHARED_FOLDERS and own[1].lower() not in mirrored
            files[own[: 1 + shared]].append(path)
    if not photos or not files:
        return []
    finder = PhotoFinder(filter(labelling.is_picture, photos), tree.task, tree.folder)
    sources: dict[Path, dict[str, Source]] = {photo: {} for photo in finder.photos}
    named: dict[str, Path] = {}
    for own, paths in files.items():
        folder, rater = tree.folder.joinpath(*own), own[-1] if own else "rater"
        if (other := named.setdefault(rater, folder)) != folder:
            tree.findings.errors.append(f"{other} and {folder}: would be one rater. Rename one, or join them.")
        folder = folder if all(path.is_relative_to(folder) for path in paths) else tree.folder
        for photo, source in masks_by_photo(paths, folder, finder, tree.choices, tree.findings).items():
            sources[photo][rater] = source
    return [tree.record(photo, masks) for photo, masks in sources.items()]
