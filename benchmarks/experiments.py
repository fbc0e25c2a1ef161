"""Self-calibration on RIGA, cross-validated: real outlines as evidence, careless raters, and the interval.

    python benchmarks/experiments.py DATA WORK [evidence] [careless] [test]

The train and val eyes that all six raters graded are scored, on whole photos, each by a model that never saw it. Every
model starts from ImageNet, locator and all. Models that WORK already has are kept. Figures are cup Dice.
`test` is not run unless named: it shares the test eyes between the models of `evidence`.
"""

import sys
from collections import defaultdict
from dataclasses import replace
from functools import partial
from itertools import combinations, product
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
FOLDS, EPOCHS = 5, 150
CARELESS_FOLDS, CARELESS_EPOCHS = 2, 60
PAIRS = (("r1", "r3"), ("r2", "r4"), ("r5", "r6"))
SLIP = 0.2  # Of the disc's diameter.


def fold(data, number, folds, test=False):
    """The data set to train on, and the cases to score."""
    dataset = cupdisc.read_datasets(data / "riga")
    records, tested = (
        [one for one in dataset.records if (one.split == "test") == is_test] for is_test in (False, True)
    )
    held, tested = ([one for one in own if len(one.sources) == len(RATERS)][number::folds] for own in (records, tested))
    rest = replace(dataset, records=[record for record in records if record not in held])
    return rest, [open_record(record, Findings(), dataset.task.least_side) for record in (tested if test else held)]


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


def evidence(data, work, test=False):
    scores, covered, widths, rng = defaultdict(list), [], [], np.random.default_rng(0)
    for number in range(FOLDS):
        dataset, cases = fold(data, number, FOLDS, test)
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
    print(f"The interval covers {ranged(covered, 3)}, and is {np.mean(widths):.3f} wide.")


def without(dataset, pair):
    kept = [rater for rater in RATERS if not rater.endswith(pair)]
    records = [
        replace(record, sources={rater: source for rater, source in record.sources.items() if rater in kept})
        for record in dataset.records
    ]
    return replace(dataset, records=records)


def careless(data, work):
    scores = defaultdict(list)
    for number in range(CARELESS_FOLDS):
        (dataset, cases), locator = fold(data, number, CARELESS_FOLDS), None
        for pair, change in product(PAIRS, (with_careless, without)):
            path = work / f"{change.__name__} {' '.join(pair)} {number}.cupdisc"
            trained(path, change(dataset, pair), CARELESS_EPOCHS, locator_from=locator, reserve=False)
            model, locator = cupdisc.load(path), locator or path  # Careless cups do not change the locator.
            scores[pair, change] += [cup_dice(model.predict(case.photo), case) for case in cases]
    for pair in PAIRS:
        spoilt, left_out = (np.array(scores[pair, change]) for change in (with_careless, without))
        print(
            *pair,
            f"careless: {spoilt[:, 0].mean():.2f} at recurrence 1, {spoilt[:, -1].mean():.2f} at 4;",
            f"left out: {left_out[:, -1].mean():.2f}; difference {ranged((spoilt - left_out)[:, -1])}",
        )


def ranged(values, digits=2):
    return "{mean:.{0}f} ({low:.{0}f} to {high:.{0}f})".format(digits, **bootstrap(values))


if __name__ == "__main__":
    data, work, *names = sys.argv[1:]
    experiments = {"evidence": evidence, "careless": careless, "test": partial(evidence, test=True)}
    for name in names or ("evidence", "careless"):
        experiments[name](Path(data), Path(work))
