"""`cupdisc.train`."""

import time
from collections.abc import Sequence
from pathlib import Path

from cupdisc.batch.inputs import find_pictures
from cupdisc.datasets.manifest import relative
from cupdisc.datasets.reading import read_datasets
from cupdisc.datasets.records import Dataset, Record
from cupdisc.datasets.splits import complete_split, leaks
from cupdisc.errors import InputError, require_training
from cupdisc.files import Paths, as_paths, claim_folder
from cupdisc.modelfile import Card, model_path, read_card
from cupdisc.panels import EVERYONE, as_names
from cupdisc.progress import log
from cupdisc.report.scores import write_training_page
from cupdisc.tables import write_table


def train(
    datasets: Paths,
    out: str | Path,
    *,
    method: str = "self-calibrated",
    preset: str = "default",
    init: str | Path | None = None,
    epochs: int | None = None,
    minutes: float | None = None,
    seed: int = 0,
    panel: str | Sequence[str] | None = None,
    terms: str = "",
    adapt_to: Paths = (),
    ssim: bool = True,
    attention: bool = True,
    recurrences: int = 4,
    label: str = "majority",
    resume: bool = False,
    overwrite: bool = False,
) -> Card | None:
    """Learn from graded photos and write one model file. Returns its card, in the first process only.

    `init` is "bundled", "imagenet" or a model file; by default the bundled model, or ImageNet for the paper's preset.
    `panel` becomes the model's default, and is all its raters unless given. `terms` goes on its card.
    """
    began, out = time.monotonic(), Path(out)
    start = str(init or ("bundled" if preset == "default" else "imagenet"))
    require_training()
    _check_free(out, overwrite, start)
    given = read_datasets(datasets)
    given.findings.errors += leaks(given.records, open_test=False)
    # With errors there is no split to make, but the photos are still read, so that all problems are listed at once.
    records = given.records if given.findings.errors else complete_split(given.records, seed)
    unlabelled = [Path(entry.path) for entry in find_pictures(as_paths(adapt_to))[0]] if adapt_to else []

    from cupdisc.training import job
    from cupdisc.training.settings import choose_settings

    settings = choose_settings(
        preset, epochs, minutes, attention, recurrences, method=method, seed=seed, ssim=ssim, label=label
    )
    report = out.with_name(f"{out.name}.report")
    claim_folder(report, overwrite=True)
    if records != given.records:
        _save_split(records, out.with_name(f"{out.name}.split.csv"))
    data, default_panel = Dataset(records, given.findings), as_names(panel) or [EVERYONE]
    trained = job.train(
        job.Job(data, out, settings, start, default_panel, terms, unlabelled, resume=resume, began=began)
    )
    if trained:
        write_training_page(report / "report.html", *trained)
    return trained[0] if trained else None


def _save_split(records: Sequence[Record], path: Path) -> None:
    rows = (
        {"photo": relative(record.photo, path.parent), "patient": record.patient, "split": record.split}
        for record in records
    )
    write_table(path, ["photo", "patient", "split"], rows)
    log.info("Made a split, and saved it as %s.", path)
    if unnamed := sum(not record.patient for record in records):
        log.warning(
            "%d photos name no patient, so one patient may be on both sides of the split. Add a patient column.",
            unnamed,
        )


def _check_free(out: Path, overwrite: bool, start: str) -> None:
    if out.is_dir():
        raise InputError(f"{out}: is a folder. Give --out a file name, such as {out / 'model.cupdisc'}.")
    if out.exists():
        if out.resolve() == model_path(start).resolve():
            raise InputError(f"{out}: is the model that training starts from. Choose another --out.")
        if not overwrite:
            raise InputError(f"{out}: already exists. Choose another --out, or add --overwrite.")
        read_card(out)  # Only a model is ever overwritten.
