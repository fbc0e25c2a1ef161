"""`cupdisc.evaluate`."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from cupdisc.api.contenders import Contender, contenders, task_of_models
from cupdisc.api.fusions import fusion_named
from cupdisc.datasets.consistency import untouched
from cupdisc.datasets.predictions import read_predictions
from cupdisc.datasets.reading import read_datasets
from cupdisc.datasets.records import Dataset, Record, raters_of
from cupdisc.datasets.writing import files_read
from cupdisc.errors import InputError
from cupdisc.evaluation import job
from cupdisc.evaluation.differences import Difference
from cupdisc.evaluation.summary import OF_A_RATER
from cupdisc.files import Paths, claim_folder, write_json
from cupdisc.images.fingerprint import Seen
from cupdisc.modelfile import Card
from cupdisc.panels import as_names, shown_names
from cupdisc.parallel import in_parallel
from cupdisc.report.scores import write_evaluation_page
from cupdisc.report.verdicts import verdict
from cupdisc.tables import write_table
from cupdisc.wording import counted

type Uses = Mapping[Path, str]  # By photo: "training" or "calibration", where a model has seen it.


def evaluate(
    dataset: Paths,
    out: str | Path,
    *,
    model: Paths | None = None,
    panel: str | Sequence[str] | None = None,
    split: str | None = None,
    reference: str = "majority",
    predictions: Paths | None = None,
    mask_values: str | None = None,
    structures: str | Sequence[str] | None = None,
    nested: bool = False,
    window: str | Sequence[float] | None = None,
    overwrite: bool = False,
) -> dict[str, Any]:
    """Score models, and other tools' `predictions`, against the raters. Returns what `summary.json` holds.

    Without a `split`, it takes every photo that no model trained on. "all" takes every photo. Several are scored on
    the same photos, and each is set against the first.
    """
    out, entered = Path(out), contenders(model, predictions, as_names(panel))
    models = {one.path: one.model for one in entered if one.model}
    data = read_datasets(dataset, task=task_of_models(models, structures, nested, window, dataset))
    records = [record for record in data.records if split in (None, "all") or record.split == split]
    if not records:
        raise InputError(f"No photo is in the split {split!r}. Leave out --split, or give all.")
    uses = [_uses(one.model.card, records) if one.model else {} for one in entered]
    leave_out = split is None or (len(entered) > 1 and split != "all")
    trained = {photo for own in uses for photo, use in own.items() if use == "training" and leave_out}
    if not (records := [record for record in records if record.photo not in trained]):
        raise InputError("A model trained on all of these photos. Give others, or --split all to score them anyway.")
    fusion = fusion_named(reference, data.records, next(iter(models), None), raters_of(records))
    warnings = [text for one, own in zip(entered, uses, strict=True) for text in _about_use(one.name, own, trained)]
    scorers = [_scorer(one, data, records, mask_values, warnings) for one in entered]
    if reference == "self":
        warnings.append("The self-fusion label comes from a model, so that model's scores against it are circular.")
    data.findings.warnings += warnings
    warnings += untouched(records)
    claim_folder(out, overwrite, files_read(data, *(one.path for one in entered)))
    found = job.evaluate(records, data.findings, scorers, fusion)
    data.findings.settle()

    scored = [photo.record for photo in found[0].photos]
    shared: dict[str, Any] = {"datasets": list(dict.fromkeys(record.dataset for record in scored)), "split": split}
    shared |= {"reference": reference, "adjudicated": sum(bool(record.adjudicator) for record in scored)}
    evaluations = {
        one.name: replace(evaluation, about=_about(one, own, scored) | shared | {"warnings": warnings})
        for one, own, evaluation in zip(entered, uses, found, strict=True)
    }
    return _write(out, evaluations, uses, shared | {"warnings": warnings})


def _uses(card: Card, records: Sequence[Record]) -> Uses:
    uses = {"training": Seen(card.trained_on), "calibration": Seen(card.calibrated_on)}

    def use_of(record: Record) -> tuple[Path, str]:
        return record.photo, next((use for use, seen in uses.items() if seen.has_photo(record.photo)), "")

    return dict(in_parallel(use_of, records))


def _about_use(name: str, uses: Uses, left_out: set[Path]) -> list[str]:
    warnings = []
    if trained := sum(use == "training" for use in uses.values()):
        fate = "They are left out." if left_out else "Their scores flatter it."
        warnings.append(f"The model {name} trained on {trained:,} of these photos. {fate}")
    if calibrated := sum(use == "calibration" and photo not in left_out for photo, use in uses.items()):
        warnings.append(
            f"{counted(calibrated, 'photo')} calibrated the interval of {name}, so its coverage on them is by design."
        )
    return warnings


def _scorer(
    contender: Contender, data: Dataset, records: Sequence[Record], mask_values: str | None, warnings: list[str]
) -> job.Scorer:
    if contender.model:
        return job.model_scorer(contender.model)
    masks = read_predictions(contender.path, data, mask_values)
    if missing := sum(record.photo not in masks for record in records):
        warnings.append(
            f"{missing} photos have no mask in {contender.path}, and score zero. --split can leave them out."
        )
    return job.mask_scorer(masks)


def _about(contender: Contender, uses: Uses, records: Sequence[Record]) -> dict[str, Any]:
    model, seen = contender.model, Counter(uses.get(record.photo) for record in records)
    return {
        "name": contender.name,
        "model": model and model.card.identity,
        "panel": model and shown_names(model.panel),
    } | {f"seen_in_{use}": seen[use] for use in ("training", "calibration")}


def _write(
    out: Path, evaluations: Mapping[str, job.Evaluation], uses: Sequence[Uses], shared: dict[str, Any]
) -> dict[str, Any]:
    (first, baseline), *others = evaluations.items()
    differences = [Difference.of(name, evaluation, first, baseline) for name, evaluation in others]
    rows = [
        ({"model": name} if others else {})
        | {"photo": "", "status": "", "seen_in": own.get(photo.record.photo, "")}
        | row
        for (name, evaluation), own in zip(evaluations.items(), uses, strict=True)
        for photo, row in zip(evaluation.photos, evaluation.rows, strict=True)
    ]
    columns = dict.fromkeys(key for row in rows for key in row)
    write_table(out / "scores.csv", sorted(columns, key=lambda key: OF_A_RATER in key), rows)
    summary = baseline.summary
    if differences:
        changes = [row for difference in differences for row in difference.rows()]
        write_table(out / "differences.csv", list(changes[0]), changes)
        summary = shared | {
            "photos": len(baseline.photos),
            "models": {name: evaluation.summary for name, evaluation in evaluations.items()},
            "against": first,
            "differences": {difference.name: difference.scores for difference in differences},
            "verdicts": [verdict(difference, baseline.task.reporting()) for difference in differences],
        }
    else:
        (out / "differences.csv").unlink(missing_ok=True)
    write_json(out / "summary.json", summary)
    write_evaluation_page(out / "report.html", evaluations, differences, shared["warnings"])
    return summary
