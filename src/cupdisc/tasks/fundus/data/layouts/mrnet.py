"""MRNet's `DiscRegion`: RIGA's discs cropped, with a table for each source."""

from dataclasses import replace

from cupdisc.datasets.layouts.tree import Tree
from cupdisc.datasets.records import Record
from cupdisc.datasets.sources import LabelImage
from cupdisc.tables import Row, read_table
from cupdisc.tasks.fundus.data.layouts.riga import customary_split


def read(tree: Tree) -> list[Record]:
    return [
        tree.record(row.path("imgname"), _masks(row), split=customary_split(table.name), origin=str(row))
        for table, _ in tree.find(r"glaucoma_multirater_\w+\.csv")
        for row in read_table(table, ["imgname", "maskname", "rater"], encodings=["utf-8", "gbk"])
        if row["rater"] == "0"  # Its mask is the merged one, beside which the raters' own lie.
    ]


def _masks(row: Row) -> dict[str, LabelImage]:
    rows = (replace(row, cells={"mask": row["maskname"].replace("FinalLabel", f"Rater{k}")}) for k in range(1, 7))
    return {f"r{k}": LabelImage(own.path("mask")) for k, own in enumerate(rows, 1)}
