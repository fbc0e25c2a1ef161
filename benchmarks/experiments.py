"""Self-calibration on RIGA, cross-validated: real outlines as evidence, careless raters, and the interval.

    python benchmarks/experiments.py DATA WORK [evidence] [careless]

The train and val eyes that all six raters graded are scored, on whole photos, each by a model that never saw it. Every
model starts from ImageNet, locator and all. Models that WORK already has are kept. Figures are cup Dice.
"""

import sys
from collections import defaultdict
from dataclasses import replace
from itertools import combinations
from pathlib import Path

import numpy as np

import cupdisc
from cupdisc.comparison.careless import regrown, with_careless
from cupdisc.datasets.cases import open_record
from cupdisc.datasets.records import Findings
from cupdisc.metrics import bootstrap, dice
from cupdisc.training import job
from cupdisc.training.settings import choose_settings

RATERS = [f"riga/r{number}" for number in range(1, 7)]
FOLDS, EPOCHS, CARELESS_EPOCHS = 5, 150, 60
PAIRS = (("r1", "r3"), ("r2", "r4"), ("r5", "r6"))
SLIP = 0.2  # Of the disc's diameter.


def fold(data, number):
    """The data set to train on, and the cases to score."""
    dataset = cupdisc.read_datasets(data / "riga")
    records = [record for record in dataset.records if record.split != "test"]
    scored = [record for record in records if len(record.sources) == len(RATERS)][number::FOLDS]
    rest = replace(dataset, records=[record for record in records if record not in scored])
    return rest, [open_record(record, Findings(), dataset.task.least_side) for record in scored]


def trained(path, dataset, epochs, **options):
    if not path.exists():
        job.train(job.Job(dataset, path, choose_settings(epochs=epochs), cupdisc.load, **options))
    return path


def cup_dice(result, case, raters=RATERS):
    """At each recurrence, against the majority of `raters`."""
    window = case.surroundings
    majority = np.mean([case.gradings[rater].on(window)[1] for rater in raters], 0) >= 0.5
    return np.array([dice(outline.inside(window)[1], majority) for outline in result.recurrences])


def with_outlines(case, models, rng):
    def read(drawn, without=None):
        result = models[without].predict(case.photo, drawn=drawn)
        return cup_dice(result, case, [rater for rater in RATERS if rater != without])

    real, found = case.gradings, defaultdict(list)
    for rater, other in zip(RATERS, np.roll(RATERS, 1), strict=True):
        angle = rng.uniform(0, 2 * np.pi)
        slipped = regrown(real[other], case.task, case.shape, 0, (SLIP * np.cos(angle), SLIP * np.sin(angle)))
        found["one given"].append(read({rater: real[rater]}))
        found["one, and one slipped"].append(read({rater: real[rater], str(other): slipped}))
        found["the other five, none given"].append(read({}, rater))
        found["the other five, one given"].append(read({rater: real[rater]}, rater))
    found["two given"] = [read({rater: real[rater] for rater in pair}) for pair in combinations(RATERS, 2)]
    return {"none given": read({})} | {name: np.mean(scores, 0) for name, scores in found.items()}


def evidence(data, work):
    scores, covered, widths, rng = defaultdict(list), [], [], np.random.default_rng(0)
    for number in range(FOLDS):
        dataset, cases = fold(data, number)
        path = trained(work / f"fold{number}.cupdisc", dataset, EPOCHS)
        models = {out: cupdisc.load(path, [rater for rater in RATERS if rater != out], 1) for out in (None, *RATERS)}
        for case in cases:
            for name, by_recurrence in with_outlines(case, models, rng).items():
                scores[name].append(by_recurrence)
            low, high = models[None].predict(case.photo).interval
            covered.append(np.mean([low <= case.quantities(rater)["vcdr"] <= high for rater in RATERS]))
            widths.append(high - low)
    print(f"{len(covered)} eyes; recurrences 1 to 4")
    for name, each in scores.items():
        print(f"{name:28}", *(f"{mean:.2f}" for mean in np.mean(each, 0)))
    for more, less in (
        ("one given", "none given"),
        ("the other five, one given", "the other five, none given"),
        ("one, and one slipped", "one given"),
    ):
        print(f"{more} minus {less}:", ranged(np.subtract(scores[more], scores[less])[:, -1]))
    print(f"The interval covers {ranged(covered)}, and is {np.mean(widths):.3f} wide.")


def careless(data, work):
    """On the first fold, with its locator, which careless cups do not change."""
    dataset, cases = fold(data, 0)
    shared = {"locator_from": trained(work / "fold0.cupdisc", dataset, EPOCHS), "reserve": False}
    for pair in PAIRS:
        kept = [rater for rater in RATERS if not rater.endswith(pair)]
        others = [
            replace(record, sources={rater: source for rater, source in record.sources.items() if rater in kept})
            for record in dataset.records
        ]
        scores = {}
        for name, changed in (
            ("careless", with_careless(dataset, pair)),
            ("left out", replace(dataset, records=others)),
        ):
            model = cupdisc.load(trained(work / f"{name} {' '.join(pair)}.cupdisc", changed, CARELESS_EPOCHS, **shared))
            scores[name] = np.array([cup_dice(model.predict(case.photo), case) for case in cases])
        first, last = scores["careless"].mean(0)[[0, -1]]
        print(
            *pair,
            f"careless: {first:.2f} at recurrence 1, {last:.2f} at 4;",
            f"left out: {scores['left out'][:, -1].mean():.2f};",
            f"difference {ranged((scores['careless'] - scores['left out'])[:, -1])}",
            flush=True,
        )


def ranged(values):
    return "{mean:.2f} ({low:.2f} to {high:.2f})".format_map(bootstrap(values))


if __name__ == "__main__":
    data, work, *names = sys.argv[1:]
    for experiment in (evidence, careless):
        if experiment.__name__ in names or not names:
            experiment(Path(data), Path(work))
