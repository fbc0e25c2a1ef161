"""RIGA+: a list for each domain and split, naming masks to which the rater's number is added."""

from cupdisc.datasets.layouts.tree import Tree
from cupdisc.datasets.records import Record
from cupdisc.datasets.sources import LabelImage
from cupdisc.tables import read_table


def read(tree: Tree) -> list[Record]:
    records = []
    for table, match in tree.find(r"(?:binrushed|magrabia|messidor_base\d)_(train|test)\.csv"):
        for row in read_table(table, ["photo", "mask"]):
            listed = row.path("mask")
            masks = {f"r{k}": LabelImage(listed.with_stem(f"{listed.stem}-{k}")) for k in range(1, 7)}
            records.append(tree.record(row.path("photo"), masks, split=match[1], origin=str(row)))
    return records
