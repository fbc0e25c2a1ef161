"""REFUGE: the challenge's merged masks, or its seven raters' own. The split is the challenge's."""

import re
from pathlib import Path

from cupdisc.datasets.layouts.tree import Tree
from cupdisc.datasets.records import Record
from cupdisc.datasets.sources import LabelImage, MaskPair
from cupdisc.tables import read_table

SPLITS = {"g": "train", "n": "train", "v": "val", "t": "test", "training": "train", "validation": "val", "test": "test"}
DIAGNOSES = {"g": "glaucoma", "1": "glaucoma", "n": "normal", "0": "normal"}


def read_merged(tree: Tree) -> list[Record]:
    masks = {match[1]: path for path, match in tree.find(r"disc_cup_masks/(?:[^/]+/)?([gnvt]\d{4})\.(?:bmp|png)")}
    labels = {
        Path(row["imgname"]).stem.lower(): row["glaucoma_label"]
        for table, _ in (tree.find(r"fovea_locations\.xlsx") if masks else ())
        for row in read_table(table, ["imgname"])
    }
    # The download also holds copies with the outlines drawn on them, as illustrations.
    found = tree.find(r"([gnvt]\d{4})\.jpg")
    photos = {match[1]: path for path, match in found if match[1] in masks and "illustration" not in match.string}
    records = []
    for name, photo in photos.items():
        diagnosis = next(
            (
                DIAGNOSES[clue]
                for clue in (name[0], labels.get(name), masks[name].parent.name.lower())
                if clue in DIAGNOSES
            ),
            "",
        )
        records.append(
            tree.record(photo, {"consensus": LabelImage(masks[name])}, split=SPLITS[name[0]], diagnosis=diagnosis)
        )
    return records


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
        masks = {f"r{k}": MaskPair(disc, cup) for k, (disc, cup) in files.items() if disc.exists() or cup.exists()}
        records.append(
            tree.record(photo, masks, split=split, diagnosis=DIAGNOSES.get(labels.get((split, match[2]), ""), ""))
        )
    return records
