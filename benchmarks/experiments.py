"""Train and score the models behind docs/accuracy.md that leave something out or spoil it.

    python benchmarks/experiments.py DATA WORK [NAME...]

DATA holds riga, refuge-canon, refuge-crops and drishti, each with a manifest. Models that WORK already has are kept.
Everything is scored on whole validation photos.
"""

import json
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np

import cupdisc
from cupdisc.datasets.grading import Grading
from cupdisc.datasets.manifest import write_manifest
from cupdisc.datasets.writing import write_masks

SHOWN = ("dice_disc", "dice_cup", "rater_dice_cup", "vcdr_error", "vcdr_bias", "vcdr_coverage", "vcdr_width")


class Experiments:
    def __init__(self, data, work):
        self.data, self.work = data, work

    def _records(self, dataset):
        return [record for record in cupdisc.read_datasets([self.data / dataset]).records if record.split != "test"]

    def _model(self, name, datasets, **options):
        """`datasets` is called only if the model has yet to be trained."""
        path = self.work / f"{name}.cupdisc"
        if not path.exists():
            cupdisc.train(datasets(), path, **{"init": "imagenet"} | options)
        return path

    def _score(self, model, *datasets):
        for dataset in datasets:
            out = self.work / "scores" / f"{model.stem}-on-{Path(dataset).name}"
            found = cupdisc.evaluate(self.data / dataset, out, model=model, split="val", overwrite=True)
            means = {name: round(found["scores"][name]["mean"], 3) for name in SHOWN if name in found["scores"]}
            counts = {name: found[name] for name in ("photos", "review", "refused")}
            print(out.name, json.dumps(counts | means), flush=True)

    def _sets(self, *names):
        return lambda: [self.data / name for name in names]

    def _redrawn(self, name, dataset, change):
        """A copy of a data set whose outlines are `change(case, rng)`."""

        def regrade(case):
            return change(case, np.random.default_rng(list(case.record.photo.name.encode())))

        return lambda: write_masks(self._records(dataset), self.work / name / dataset, regrade, least_side=1)

    def riga(self):
        self._score(self._model("riga", self._sets("riga")), "riga", "drishti")

    def careless(self, method="self-calibrated"):
        def spoil(case, rng):
            spoilt = ("riga/r5", "riga/r6") if case.record.split == "train" else ()
            return {
                rater: regrown(grading, 0.08, rng.uniform(-0.11, 0.11, 2)) if rater in spoilt else grading
                for rater, grading in case.gradings.items()
            }

        name = f"careless-{method}"
        self._score(self._model(name, self._redrawn(name, "riga", spoil), method=method), "riga")

    def careless_vote(self):
        self._score(self._model("vote", self._sets("riga"), method="vote"), "riga")
        self.careless("vote")

    def one_rater(self):
        def keep_one(case, rng):
            kept = list(case.gradings) if case.record.split == "val" else [rng.choice(list(case.gradings))]
            return {rater: case.gradings[rater] for rater in kept}

        self._score(self._model("one-rater", self._redrawn("one-rater", "riga", keep_one)), "riga")

    def without_refuge(self):
        model = self._model("without-refuge", self._sets("riga", "drishti"), epochs=75, panel="riga")
        self._score(model, "refuge-canon", "refuge-crops")

    def tuning(self):
        def twenty():
            chosen = [replace(record, split="") for record in self._records("drishti") if record.split == "train"][:20]
            write_manifest(chosen, self.work / "twenty" / "manifest.csv")
            return self.work / "twenty"

        start = self._model("without-drishti", self._sets("riga", "refuge-canon", "refuge-crops"), epochs=15)
        self._score(start, "drishti")
        self._score(self._model("tuned", twenty, init=start, minutes=5), "drishti")

    def adaptation(self):
        unlabelled = [record.photo for record in self._records("drishti") if record.split == "train"]
        for method in ("posal", "beal"):
            for name, photos in ((method, ()), (f"{method}-adapted", unlabelled)):
                self._score(self._model(name, self._sets("riga"), method=method, adapt_to=photos), "drishti")


def regrown(grading, growth, shift):
    """The cup with its edge moved outwards, then shifted; both in disc diameters."""
    (disc, cup), crop = grading.levels
    diameter, side = grading.square.side, len(disc)
    moved = replace(crop, x=crop.x + shift[0] * diameter, y=crop.y + shift[1] * diameter).move(cup, crop, side)
    window = tuple(slice(round(start), round(start) + side) for start in (crop.top, crop.left))
    return Grading.drawn([(disc > 0, window), ((moved > -growth * diameter) & (disc > 0), window)])


if __name__ == "__main__":
    data, work, *names = sys.argv[1:]
    experiments = Experiments(Path(data), Path(work))
    for name in names or [name for name in vars(Experiments) if not name.startswith("_")]:
        getattr(experiments, name)()
