"""The folder of a `cupdisc predict` run, with the model as its one rater."""

import json
from pathlib import Path

from cupdisc.datasets.layouts.tree import Tree
from cupdisc.datasets.records import Record
from cupdisc.datasets.sources import LabelImage
from cupdisc.tables import read_table


def read(tree: Tree) -> list[Record]:
    record, table = tree.folder / "run.json", tree.folder / "measurements.csv"
    if not (record.is_file() and table.is_file()):
        return []
    root = Path(json.loads(record.read_bytes())["root"])
    return [
        tree.record(
            root / row["mask"].removeprefix("masks/").removesuffix(".png"),
            {"model": LabelImage(row.path("mask"))},
            **{column: row[column] for column in ("patient", "eye", "visit")},
        )
        for row in read_table(table, ["photo", "mask"])
        if row["mask"]
    ]
