"""The folder of a `cupdisc predict` run, with the model as its one rater."""

import json
import sqlite3
from contextlib import closing, suppress
from pathlib import Path

from cupdisc.datasets.layouts.tree import Tree
from cupdisc.datasets.records import Record
from cupdisc.datasets.sources import LabelImage, MaskFiles
from cupdisc.files import as_folder_name, relocated
from cupdisc.tables import read_table

MODEL = "model"


def read(tree: Tree) -> list[Record]:
    record, table = tree.folder / "run.json", tree.folder / "measurements.csv"
    if not (record.is_file() and table.is_file()):
        return []
    root = Path(json.loads(record.read_bytes())["root"])
    moved = _moved(root, tree.folder)

    def photo(mask: str) -> Path:
        name = mask.removeprefix("masks/").removesuffix(".png")
        return moved / name if (moved / name).is_file() else root / name

    return [
        tree.record(
            photo(row["mask"]),
            {MODEL: _masks(row.path("mask"), row["mask"], tree)},
            **{column: row[column] for column in ("patient", "eye", "visit")},
        )
        for row in read_table(table, ["photo", "mask"])
        if row["mask"]
    ]


def _masks(labels: Path, name: str, tree: Tree) -> LabelImage | MaskFiles:
    """Structures that may overlap have an image each, which the label image only sums up."""
    folders = (tree.folder / "masks_by_structure" / as_folder_name(structure) for structure in tree.task.structures)
    files = tuple(folder / name.removeprefix("masks/") for folder in folders)
    return MaskFiles(files) if all(map(Path.is_file, files)) else LabelImage(labels)


def _moved(root: Path, run: Path) -> Path:
    """Where the photos' folder is, if it has moved together with the run's."""
    address = f"{(run / 'journal.sqlite').as_uri()}?immutable=1"
    with suppress(sqlite3.Error), closing(sqlite3.connect(address, uri=True)) as journal:
        for (options,) in journal.execute("SELECT options FROM run"):
            return relocated(json.loads(options)["root"], json.loads(options)["out"], run)
    return root
