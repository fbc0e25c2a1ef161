"""PAPILA: two experts' contours as text, for both eyes of each patient."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from cupdisc.datasets.grading import Grading, Patch
from cupdisc.datasets.layouts.tree import PICTURE, Tree
from cupdisc.datasets.records import Record
from cupdisc.errors import InputError
from cupdisc.geometry import fill_polygon
from cupdisc.people import eye_named
from cupdisc.tables import read_table
from cupdisc.task import Task
from cupdisc.tasks.fundus.data.outlines import mended

DIAGNOSES = {"0": "normal", "1": "glaucoma", "2": "suspect"}


def read(tree: Tree) -> list[Record]:
    contours = {match.groups(): path for path, match in tree.find(r"ret(\d+)(od|os)_(disc|cup)_exp(\d)\.txt")}
    diagnoses = {
        (cell.removeprefix("#"), match[1]): DIAGNOSES.get(row["diagnosis"], "")
        for table, match in (tree.find(r"patient_data_(od|os)\.xlsx") if contours else ())
        for row in read_table(table, ["diagnosis"])
        if (cell := next(iter(row.cells.values())))
    }
    records = []
    for photo, match in tree.find(rf"fundusimages/ret(\d+)(od|os){PICTURE}") if contours else ():
        patient, eye = match.groups()  # OD is the right eye, not the optic disc.
        discs = {k: disc for k in "12" if (disc := contours.get((patient, eye, "disc", k)))}
        sources = {
            f"exp{k}": Contours(disc, disc.with_name(disc.name.replace("disc", "cup"))) for k, disc in discs.items()
        }
        records.append(
            tree.record(
                photo, sources, patient=patient, eye=eye_named(eye), diagnosis=diagnoses.get((patient, eye), "")
            )
        )
    return records


@dataclass(frozen=True)
class Contours:
    disc: Path
    cup: Path

    def __str__(self) -> str:
        return f"{self.disc} and {self.cup.name}"

    def read(self, shape: tuple[int, int], task: Task) -> Grading:
        return mended(_polygon(self.disc, shape), _polygon(self.cup, shape), self)


def _polygon(path: Path, shape: tuple[int, int]) -> Patch:
    try:
        return fill_polygon(np.loadtxt(path, ndmin=2, usecols=(0, 1), encoding="utf-8-sig"), *shape)
    except (OSError, ValueError) as error:
        raise InputError(f"{path}: not a list of x and y pairs ({error}). Download it again.") from error
