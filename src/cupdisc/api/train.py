"""`cupdisc.train`."""

import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from cupdisc.api.datasets import Structures, Window
from cupdisc.api.load import load
from cupdisc.api.tuning import tuning_verdicts
from cupdisc.datasets.reading import read_datasets
from cupdisc.datasets.records import Record
from cupdisc.datasets.saved_split import save_split
from cupdisc.datasets.splits import complete_split, leaks
from cupdisc.datasets.writing import files_read
from cupdisc.errors import InputError, require_training
from cupdisc.files import Paths, as_paths, claim_folder
from cupdisc.modelfile import Card, model_path, read_card
from cupdisc.panels import as_names
from cupdisc.progress import log
from cupdisc.report.training import write_training_page
from cupdisc.task import Task
from cupdisc.tasks import FUNDUS, task_for, task_of

IMAGENET = "imagenet"
FEWEST_USEFUL_STEPS = 100
MOST_REFUSED_SHARE = 0.2


def train(
    datasets: Paths,
    out: str | Path,
    *,
    structures: Structures = None,
    nested: bool = False,
    window: Window = None,
    method: str = "self-calibrated",
    preset: str = "default",
    init: str | Path | None = None,
    epochs: int | None = None,
    minutes: float | None = None,
    seed: int = 0,
    panel: str | Sequence[str] | None = None,
    terms: str = "",
    adapt_to: Paths = (),
    locator: str | Path | None = None,
    ssim: bool = True,
    attention: bool = True,
    recurrences: int = 4,
    label: str = "majority",
    resume: bool = False,
    overwrite: bool = False,
) -> Card | None:
    """Learn from graded photos and write one model file. Returns its card, in the first process only.

    `init` is "bundled", "imagenet" or a model file; by default the bundled model, or ImageNet for plain `structures`
    and for the paper's preset.
    `panel` becomes the model's default, and is all its raters unless given. `terms` goes on its card.
    `adapt_to` are ungraded photos to learn from too. `locator` is a model whose locator is taken as it is.
    """
    began, out = time.monotonic(), Path(out)
    require_training()
    from cupdisc.training import job
    from cupdisc.training.data.ungraded import read_ungraded
    from cupdisc.training.lock import locked
    from cupdisc.training.settings import choose_settings

    settings = choose_settings(
        preset, epochs, minutes, attention, recurrences, method=method, seed=seed, ssim=ssim, label=label
    )
    paths = as_paths(datasets)
    task, parent = _task_and_parent(task_for(structures, nested, window, paths), init, preset)
    with locked(out):
        _check_free(out, overwrite, parent)
        given = read_datasets(paths, task=task)
        given.findings.errors += leaks(given.records)
        # With errors there is no split to make, but the photos are still read, so that all problems are listed at once.
        records = given.records if given.findings.errors else complete_split(given.records, seed)
        ungraded = read_ungraded(as_paths(adapt_to), (record.photo for record in records if record.split != "train"))
        report = out.with_name(f"{out.name}.report")
        claim_folder(report, overwrite=True, inputs=files_read(given))
        if records != given.records:
            _save_split(records, given.inputs, out.with_name(f"{out.name}.split.csv"))
        trained = job.train(
            job.Job(
                replace(given, records=records),
                out,
                settings,
                load,
                init=parent,
                panel=as_names(panel),
                terms=terms,
                ungraded=ungraded,
                locator_from=model_path(locator) if locator else None,
                resume=resume,
                began=began,
            )
        )
    if not trained:
        return None
    card, evaluations = trained
    verdicts = tuning_verdicts(evaluations, parent) if parent else []
    write_training_page(report / "report.html", card, evaluations, verdicts)
    for verdict in verdicts:
        log.info("%s", verdict)
    _judge(card, out)
    return card


def _task_and_parent(task: Task, init: str | Path | None, preset: str) -> tuple[Task, Path | None]:
    """A model to start from brings its own task, unless other structures are named."""
    if str(init) == IMAGENET or (init is None and (preset != "default" or task != FUNDUS)):
        return task, None
    parent = model_path(init)
    theirs = task_of(read_card(parent))
    if task == FUNDUS:
        return theirs, parent
    alike = (theirs.name, theirs.structures) == (task.name, task.structures)
    return replace(
        theirs, nested=task.nested or theirs.nested, window=task.window or theirs.window
    ) if alike else task, parent


def _judge(card: Card, out: Path) -> None:
    if (steps := card.settings["steps"]) < FEWEST_USEFUL_STEPS:
        log.warning(
            "Warning: it trained for only %d steps, too few to learn much. Allow more epochs or minutes.", steps
        )
    photos, refused = (sum(scores[count] for scores in card.scores.values()) for count in ("photos", "refused"))
    if photos and refused == photos:
        raise InputError(
            f"{out}: the model refuses all {photos} validation photos, as it finds nothing to outline. "
            "Train again for longer, with --overwrite."
        )
    if refused > MOST_REFUSED_SHARE * photos:
        log.warning("Warning: the model refuses %d of %d validation photos. Train it for longer.", refused, photos)


def _save_split(records: Sequence[Record], inputs: Sequence[Path], path: Path) -> None:
    save_split(records, inputs, path)
    log.info("Made a split, and saved it as %s.", path)
    if unnamed := sum(not record.patient for record in records):
        log.warning(
            "%d photos name no patient, so one patient may be on both sides of the split. Add a patient column.",
            unnamed,
        )


def _check_free(out: Path, overwrite: bool, parent: Path | None) -> None:
    if out.is_dir():
        raise InputError(f"{out}: is a folder. Give --out a file name, such as {out / 'model.cupdisc'}.")
    if out.exists():
        if parent and out.resolve() == parent.resolve():
            raise InputError(f"{out}: is the model that training starts from. Choose another --out.")
        if not overwrite:
            raise InputError(f"{out}: already exists. Choose another --out, or add --overwrite.")
        read_card(out)  # Only a model is ever overwritten.
