"""A `photos` or `images` folder, and a folder of masks for each rater, beside it or under `masks`."""

from collections import defaultdict
from pathlib import Path

from cupdisc.datasets.layouts.tree import Tree
from cupdisc.datasets.matching import PhotoFinder, masks_by_photo
from cupdisc.datasets.records import Record, Source
from cupdisc.images.painted import MASK_SUFFIXES
from cupdisc.images.photo import is_photo_file

PHOTO_FOLDERS = ("photos", "images")
SHARED_FOLDERS = ("masks", "labels", "annotations", "raters", "graders")


def read(tree: Tree) -> list[Record]:
    photos: dict[Path, Path] = {}
    folders: dict[Path, list[Path]] = defaultdict(list)
    for path in tree.files:
        top, *below = path.relative_to(tree.folder).parts
        if top.lower() in PHOTO_FOLDERS and below:
            photos[path] = tree.folder / top
        elif below and path.name.lower().endswith(MASK_SUFFIXES):
            shared = top.lower() in SHARED_FOLDERS and len(below) > 1 and below[0].lower() not in ("disc", "cup")
            folders[tree.folder / top / below[0] if shared else tree.folder / top].append(path)
    if not photos or not folders:
        return []
    finder = PhotoFinder(filter(is_photo_file, photos))
    sources: dict[Path, dict[str, Source]] = {photo: {} for photo in finder.photos}
    for folder, files in folders.items():
        for photo, source in masks_by_photo(files, folder, finder, tree.choices, tree.findings).items():
            sources[photo][folder.name] = source
    return [tree.record(photo, masks) for photo, masks in sources.items()]
