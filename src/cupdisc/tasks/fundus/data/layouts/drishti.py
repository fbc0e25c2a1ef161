"""DRISHTI-GS: four experts' vote counts, which do not give back their own outlines. We read their majority."""

from dataclasses import dataclass
from pathlib import Path

from cupdisc.datasets.grading import Grading, Patch
from cupdisc.datasets.layouts.tree import PICTURE, Tree
from cupdisc.datasets.records import Record
from cupdisc.task import Task
from cupdisc.tasks.fundus.data.masks import painted_for
from cupdisc.tasks.fundus.data.outlines import mended

TWO_VOTES = 96  # Between the greys of one vote and of two. A tie is inside.


def read(tree: Tree) -> list[Record]:
    maps = {match.groups(): path for path, match in tree.find(r"drishtigs_(\d+)_(od|cup)segsoftmap\.png")}
    records = []
    for photo, match in tree.find(rf"images/(?:(glaucoma|normal)/)?drishtigs_(\d+){PICTURE}") if maps else ():
        disc, cup = maps.get((match[2], "od")), maps.get((match[2], "cup"))
        split = "test" if {"test", "testing"} & set(match.string.split("/")) else "train"
        sources = {"majority": Votes(disc, cup)} if disc and cup else {}
        records.append(tree.record(photo, sources, split=split, diagnosis=match[1] or ""))
    return records


@dataclass(frozen=True)
class Votes:
    disc: Path
    cup: Path

    def __str__(self) -> str:
        return str(self.disc.parent)

    def read(self, shape: tuple[int, int], task: Task) -> Grading:
        return mended(_majority(self.disc, shape), _majority(self.cup, shape), self)


def _majority(path: Path, shape: tuple[int, int]) -> Patch:
    painted = painted_for(path, shape)
    return (painted.colours[:, 0] >= TWO_VOTES)[painted.codes], painted.window
