"""A fundus model on clinic eyes, with its default panel: the validation photos of graded and of ungraded data sets.

    python benchmarks/clinic.py DATA
    python benchmarks/clinic.py DATA --left-out FOLDER

FOLDER holds the models of `make without-idrid without-drishti without-refuge-canon`. Each is scored on the train and
val photos of the data set that it never saw.
"""

import argparse
import csv
from collections import defaultdict
from pathlib import Path

import numpy as np
from scipy.stats import mannwhitneyu

import cupdisc
from cupdisc.datasets.checks import survey
from cupdisc.evaluation.job import score_result
from cupdisc.evaluation.scoring import Truth
from cupdisc.parallel import in_parallel

GRADED = ("palm", "idrid", "riga", "refuge-canon", "refuge-crops", "drishti")
UNGRADED = ("odir", "grape", "acrima", "gamma", "idrid-fovea")
LEFT_OUT = ("idrid", "drishti", "refuge-canon")
WRONG_BELOW = 80  # Disc Dice.
PICTURE_FAULTS = ("disc_cut", "dark", "washed_out", "blurred")


def auc(higher, lower):
    return mannwhitneyu(higher, lower).statistic / len(higher) / len(lower)


def show(name, count, figures):
    print(f"{name} ({count}):", ", ".join(f"{key} {value:.3f}" for key, value in figures.items()), flush=True)


def shares(results):
    return {status: np.mean([result.status == status for result in results]) for status in ("refused", "review")}


def graded(model, folder, splits):
    def visit(case):
        result = model.predict(case.record.photo)
        return result, score_result(Truth(case), result, each_recurrence=False).row()

    dataset = cupdisc.read_datasets(folder)
    return survey([record for record in dataset.records if record.split in splits], dataset.findings, visit, 1)


def report_graded(name, scored):
    results, rows = zip(*scored, strict=True)
    columns = [key for key in ("dice_disc", "dice_cup", "vcdr_error", "vcdr_bias", "vcdr_coverage") if key in rows[0]]
    figures = {key: np.nanmean([row.get(key, np.nan) for row in rows]) for key in columns} | shares(results)
    discs, qualities = np.array([(row["dice_disc"], result.quality or 0) for result, row in scored]).T
    figures["wrong_ok"] = np.mean((discs < WRONG_BELOW) & [result.status == "ok" for result in results])
    if len(discs) >= 50:
        worst = discs <= np.percentile(discs, 10)
        figures["worst_tenth_auc"] = auc(qualities[~worst], qualities[worst])
    show(name, len(rows), figures)


def disease(known, results):
    groups = defaultdict(list)
    for row, result in zip(known, results, strict=True):
        text = row.get("diagnosis") or row.get("findings", "")
        if text.startswith("normal") or ("glaucoma" in text and "suspect" not in text):
            groups["normal" if text.startswith("normal") else "glaucoma"].append(result)
    if len(groups) < 2:
        return {}
    ratios = ([one.measurements.vcdr for one in groups[name] if one.measurements] for name in ("glaucoma", "normal"))
    sharp = {
        f"sharp_{name}_flagged": shares([one for one in own if one.quality and one.reason_code not in PICTURE_FAULTS])
        for name, own in groups.items()
    }
    return {"auc": auc(*ratios)} | {name: found["review"] for name, found in sharp.items()}


def landmarks(known, results):
    figures, measured = {}, [(row, one.row()) for row, one in zip(known, results, strict=True) if one.measurements]
    if "eye" in known[0]:
        sides = [{row["eye"]: "right", "": "unsure"}.get(ours["eye"], "wrong") for row, ours in measured]
        figures |= {f"side_{kind}": sides.count(kind) / len(sides) for kind in ("right", "wrong")}
    if "fovea_x" in known[0]:
        near = [
            np.hypot(*(ours[axis] - float(row[axis]) for axis in ("fovea_x", "fovea_y"))) < ours["disc_height_px"] / 2
            for row, ours in measured
            if ours["fovea_x"] is not None
        ]
        figures["fovea_near"] = sum(near) / len(known)
    if "visit" in known[0]:
        for name, column, scale in (("repeat_sd", "vcdr", float), ("repeat_disc_cv", "disc_height_df", np.log)):
            eyes = defaultdict(list)
            for row, ours in measured:
                if ours["status"] == "ok" and ours[column]:
                    eyes[row["patient"], row["eye"]].append(scale(ours[column]))
            figures[name] = np.mean([np.var(own, ddof=1) for own in eyes.values() if len(own) > 1]) ** 0.5
    return figures


def report_ungraded(model, folder):
    with (folder / "photos.csv").open(newline="", encoding="utf-8") as file:
        known = [row for row in csv.DictReader(file) if row["split"] == "val"]
    results = list(in_parallel(model.predict, [folder / row["photo"] for row in known]))
    show(folder.name, len(known), shares(results) | disease(known, results) | landmarks(known, results))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--model", type=Path)
    parser.add_argument("--left-out", type=Path)
    options = parser.parse_args()
    if options.left_out:
        pooled = []
        for name in LEFT_OUT:
            model = cupdisc.load(options.left_out / f"without-{name}.cupdisc", threads=1)
            pooled += (scored := graded(model, options.data / name, ("train", "val")))
            report_graded(name, scored)
        report_graded("all three", pooled)
        return
    model = cupdisc.load(options.model, threads=1)
    for name in GRADED:
        report_graded(name, graded(model, options.data / name, ("val",)))
    for name in UNGRADED:
        report_ungraded(model, options.data / name)


if __name__ == "__main__":
    main()
