"""REFUGE: the challenge's merged masks, or its seven raters' own. The split is the challenge's."""

import re
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from cupdisc.datasets.layouts.tree import Tree
from cupdisc.datasets.records import Record
from cupdisc.datasets.sources import LabelImage, MaskFiles
from cupdisc.files import common_folder
from cupdisc.tables import read_table

SPLITS = {"g": "train", "n": "train", "v": "val", "t": "test", "training": "train", "validation": "val", "test": "test"}
DIAGNOSES = {"g": "glaucoma", "1": "glaucoma", "n": "normal", "0": "normal"}


def read_merged(tree: Tree) -> list[Record]:
    """REFUGE2's download holds REFUGE's, and uses its names again: a mask and a photo must be each other's nearest."""
    masks = _by_name(tree.find(r"disc_(?:cup_)?masks?/(?:[^/]+/)?([gnvt]\d{4})\.(?:bmp|png)"))
    if not masks:
        return []
    # The download also holds copies with the outlines drawn on them, as illustrations.
    photos = _by_name(found for found in tree.find(r"([gnvt]\d{4})\.jpg") if "illustration" not in found[1].string)
    labels: dict[str, dict[Path, str]] = defaultdict(dict)
    for table, _ in tree.find(r"(?:glaucoma_label_and_)?fovea_locations?\.xlsx"):
        for row in read_table(table, ["imgname"]):
            label = next((cell for column, cell in row.cells.items() if "glaucoma" in column), "")
            labels[Path(row["imgname"]).stem.lower()][table] = label
    records, unread = [], []
    for name, mask in ((name, mask) for name, files in masks.items() for mask in files):
        own = [photo for photo in _nearest(mask, photos[name]) if mask in _nearest(photo, masks[name])]
        if not own or "disc_cup_masks" not in mask.as_posix().lower():
            unread.append(mask)
        elif len(own) > 1 or len(_nearest(own[0], masks[name])) > 1:
            tree.findings.errors.append(f"{mask}: its name is in the download twice. Move the other copy out.")
        else:
            tables = [table for table in labels[name] if own[0] in _nearest(table, photos[name])]
            clues = (name[0], *(labels[name][table] for table in tables), mask.parent.name.lower())
            diagnosis = next((DIAGNOSES[clue] for clue in clues if clue in DIAGNOSES), "")
            records.append(
                tree.record(own[0], {"consensus": LabelImage(mask)}, split=SPLITS[name[0]], diagnosis=diagnosis)
            )
    if records and unread:
        tree.findings.notes.append(
            f"Left out {len(unread)} masks that are REFUGE2's own or have no photo, such as {unread[0]}."
        )
    return records


def _by_name(found: Iterable[tuple[Path, re.Match[str]]]) -> dict[str, list[Path]]:
    files = defaultdict(list)
    for path, match in found:
        files[match[1]].append(path)
    return files


def _nearest(path: Path, others: list[Path]) -> list[Path]:
    """Those that share the most folders with it."""
    shared = {other: len(common_folder([str(path), str(other)]).parts) for other in others}
    return [other for other in others if shared[other] == max(shared.values())]


def read_seven_raters(tree: Tree) -> list[Record]:
    photos = list(tree.find(r"(training|validation|test)-400/(\d{4})/\2\.(?:jpg|png)"))
    labels = {
        (match[1], number[1]): row["label"]
        for table, match in (tree.find(r"refuge1(train|val|test)\.csv") if photos else ())
        for row in read_table(table, ["multimaskname", "label"])
        if (number := re.search(r"(?:^|[/\\])(\d{4})(?:[/\\]|$)", row["multimaskname"]))
    }
    records = []
    for photo, match in photos:
        split = SPLITS[match[1]]
        files = {
            k: [photo.with_name(f"{match[2]}_seg_{part}_{k}.png") for part in ("disc", "cup")] for k in range(1, 8)
        }
        masks = {f"r{k}": MaskFiles((disc, cup)) for k, (disc, cup) in files.items() if disc.exists() or cup.exists()}
        records.append(
            tree.record(photo, masks, split=split, diagnosis=DIAGNOSES.get(labels.get((split, match[2]), ""), ""))
        )
    return records
