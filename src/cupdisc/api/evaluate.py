"""`cupdisc.evaluate` and `cupdisc.compare_raters`."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from cupdisc.api.datasets import read_datasets
from cupdisc.api.fusions import fusion_named
from cupdisc.api.load import load
from cupdisc.datasets.predictions import read_predictions
from cupdisc.datasets.records import Record, raters_of
from cupdisc.datasets.writing import files_read
from cupdisc.errors import InputError
from cupdisc.evaluation import job
from cupdisc.evaluation.raters import RaterStudy, study_raters
from cupdisc.files import Paths, claim_folder, write_json
from cupdisc.fusion import needs_picture
from cupdisc.images.fingerprint import Seen, fingerprint
from cupdisc.modelfile import Card
from cupdisc.panels import as_names, shown_names
from cupdisc.parallel import in_parallel
from cupdisc.progress import log
from cupdisc.report.raters import write_raters_page
from cupdisc.report.scores import write_evaluation_page
from cupdisc.tables import write_table


def evaluate(
    dataset: Paths,
    out: str | Path,
    *,
    model: str | Path | None = None,
    panel: str | Sequence[str] | None = None,
    split: str | None = None,
    reference: str = "majority",
    predictions: str | Path | None = None,
    mask_values: str | None = None,
    overwrite: bool = False,
) -> dict[str, Any]:
    """Score a model, or another tool's `predictions`, against the raters. Returns what `summary.json` holds.

    Without a `split`, it takes every photo that the model did not train on. "all" takes every photo.
    """
    out, data = Path(out), read_datasets(dataset)
    records = [record for record in data.records if split in (None, "all") or record.split == split]
    if not records:
        raise InputError(f"No photo is in the split {split!r}. Leave out --split, or give all.")
    loaded = None if predictions else load(model, as_names(panel), threads=1)
    uses = _uses(loaded.card, records) if loaded else {}
    warnings = _about_overlap(list(uses.values()), left_out=split is None)
    if split is None and not (records := [record for record in records if uses.get(str(record.photo)) != "training"]):
        raise InputError("The model trained on all of these photos. Give others, or --split all to score them anyway.")
    fusion = fusion_named(reference, data.records, model, raters_of(records))
    if loaded:
        scorer = job.model_scorer(loaded, fusion)
    else:
        masks = read_predictions(Path(predictions or ""), data, mask_values)
        scorer = job.mask_scorer(masks, fusion)
        if missing := sum(record.photo not in masks for record in records):
            warnings.append(
                f"{missing} photos have no mask in {predictions}, and score zero. --split can leave them out."
            )
    if reference == "self":
        warnings.append("The self-fusion label comes from a model, so that model's scores against it are circular.")
    data.findings.warnings += warnings
    claim_folder(out, overwrite, files_read(data, model, predictions))
    found = job.evaluate(records, data.findings, scorer, full_photos=needs_picture(fusion))
    data.findings.settle()

    rows = [{"photo": "", "status": "", "seen_in": uses.get(row["photo"], "")} | row for row in found.rows]
    about = {
        "model": loaded and loaded.card.identity,
        "panel": shown_names(loaded.panel) if loaded else None,
        "reference": reference,
    }
    seen = {f"seen_in_{use}": sum(row["seen_in"] == use for row in rows) for use in ("training", "calibration")}
    found = replace(found, summary=about | seen | {"warnings": warnings} | found.summary)
    write_table(
        out / "scores.csv", sorted(dict.fromkeys(key for row in rows for key in row), key=lambda key: ":" in key), rows
    )
    write_json(out / "summary.json", found.summary)
    write_evaluation_page(out / "report.html", found)
    return found.summary


def _uses(card: Card, records: Sequence[Record]) -> dict[str, str]:
    uses = {"training": Seen(card.trained_on), "calibration": Seen(card.calibrated_on)}
    photos = [record.photo for record in records]
    return {
        str(photo): next((use for use, seen in uses.items() if mark in seen), "")
        for photo, mark in zip(photos, in_parallel(fingerprint, photos), strict=True)
    }


def _about_overlap(uses: list[str], left_out: bool) -> list[str]:
    warnings = []
    if trained := uses.count("training"):
        fate = "They are left out." if left_out else "Their scores flatter it."
        warnings.append(f"{trained} photos were in the model's training data. {fate}")
    if calibrated := uses.count("calibration"):
        warnings.append(f"{calibrated} photos calibrated the model's interval, so its coverage on them is by design.")
    return warnings


def compare_raters(
    dataset: Paths, out: str | Path, *, model: str | Path | None = None, overwrite: bool = False
) -> RaterStudy:
    """Find each rater's biases, their agreement, and the photos to discuss. `model` may be "bundled"."""
    out, data = Path(out), read_datasets(dataset)
    loaded = load(model, threads=1) if model else None
    claim_folder(out, overwrite, files_read(data, model))
    study = study_raters(data.records, data.findings, loaded)
    if len(study.groups) > 1:
        groups = "; ".join(", ".join(group["raters"]) for group in study.groups)
        log.warning("These groups of raters share no photo, so they cannot be compared: %s.", groups)
    for name, rows in (("raters", study.raters), ("adjudicate", study.adjudicate), ("pairs", study.pairs)):
        write_table(out / f"{name}.csv", list(rows[0]) if rows else ["photo"], rows)
    write_raters_page(out / "report.html", study)
    return study
