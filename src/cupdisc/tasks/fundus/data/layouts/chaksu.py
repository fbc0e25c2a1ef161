"""Chaksu: three cameras, and five experts' binary masks."""

from collections import defaultdict
from pathlib import Path

from cupdisc.datasets.layouts.tree import PICTURE, Tree
from cupdisc.datasets.records import Record
from cupdisc.datasets.sources import MaskFiles
from cupdisc.tables import read_table


def _key(camera: str, stem: str) -> tuple[str, str]:
    return camera.replace("remedio", "remidio"), stem


def read(tree: Tree) -> list[Record]:
    masks: dict[tuple[str, ...], dict[str, dict[str, Path]]] = defaultdict(lambda: defaultdict(dict))
    for path, match in tree.find(rf"(train|test)/3\.0_[^/]+/expert ?(\d)/(\w+)/(disc|cup)/([^/]+){PICTURE}"):
        masks[match[1], *_key(match[3], match[5])][f"expert{match[2]}"][match[4]] = path
    verdicts = {
        (match[1], *_key(match[2], row["images"].lower().split(".")[0])): row["majority_decision"]
        or row["glaucoma_decision"]
        for table, match in tree.find(r"(train|test)/6\.0_[^/]+/glaucoma_decision_comparison_(\w+?)_majority\.csv")
        for row in read_table(table, ["images"])
    }
    records = []
    for photo, match in tree.find(rf"(train|test)/1\.0_[^/]+/(\w+)/([^/]+){PICTURE}") if masks else ():
        key = (match[1], *_key(match[2], match[3]))
        pairs = {
            rater: MaskFiles(
                (
                    files.get("disc") or files["cup"].parent.with_name("Disc") / files["cup"].name,
                    files.get("cup") or tree.choices.missing,
                )
            )
            for rater, files in masks[key].items()
        }
        verdict = verdicts.get(key, "").lower()
        diagnosis = "suspect" if verdict.startswith("glaucoma") else verdict  # The files spell "suspect" in two ways.
        records.append(tree.record(photo, pairs, split=match[1], diagnosis=diagnosis))
    return records
