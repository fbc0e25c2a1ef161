"""Opening a run or a data set for review."""

import os
from functools import partial
from pathlib import Path
from typing import get_args

from cupdisc import modelfile
from cupdisc.api.load import load
from cupdisc.api.results import task_of_run
from cupdisc.batch.journal import open_journal
from cupdisc.datasets.additions import Additions
from cupdisc.datasets.reading import is_dataset, read_datasets, stored_tasks
from cupdisc.datasets.records import Choices, Missing
from cupdisc.datasets.writing import write_task
from cupdisc.errors import InputError
from cupdisc.files import JOURNAL, absolute, as_text, claim_folder
from cupdisc.review import FOLDER, LEDGER
from cupdisc.review.dataset_photos import DatasetPhotos
from cupdisc.review.desk import Desk
from cupdisc.review.ledger import Ledger, Mode
from cupdisc.review.run_photos import RunPhotos
from cupdisc.review.starts import Starts
from cupdisc.task import Task
from cupdisc.tasks import task_for, task_of


def open_desk(
    folder: str | Path,
    rater: str,
    mode: Mode | None = None,
    *,
    model: str | Path | None = None,
    out: str | Path | None = None,
    structures: str | None = None,
    nested: bool = False,
    window: str | None = None,
    mask_values: str | None = None,
    missing_cup: Missing | None = None,
) -> Desk:
    """`folder` is a run, a data set, or the review's own folder of either. A run is reviewed, and a data set graded."""
    folder = Path(folder)
    modes = get_args(Mode.__value__)
    if mode not in (None, *modes):
        raise InputError(f"There is no mode {mode!r}. Choose from: {', '.join(modes)}.")
    if own := Additions.at(folder):
        folder, out = (own.source, own.folder) if own.source else (own.folder.parent, out)
    if (folder / JOURNAL).is_file():
        if out:
            raise InputError(f"{folder}: is a run, whose review is kept inside it. Leave out --out.")
        return _of_run(folder, rater, mode or "review", model)
    if mode == "review":
        raise InputError(f"{folder}: is no run, so it has no readings to review. Use --mode grade or adjudicate.")
    home = absolute(Path(out) if out else (folder if folder.is_dir() else folder.parent) / FOLDER)
    before, choices = Additions.at(home), Choices(mask_values, missing_cup)
    choices = before.filling(choices) if before else choices
    if model and not structures:
        task = task_of(modelfile.read_card(modelfile.model_path(model)))
    else:
        task = task_for(structures, nested, window, [home if before else folder])
    if folder.is_dir() and not is_dataset(folder, task):
        raise InputError(
            f"{folder}: is neither a run nor a data set. For photos alone, review the folder that `cupdisc predict` "
            "writes of them. For graded ones, `cupdisc check` says what is missing."
        )
    dataset = read_datasets(folder, choices, task=task)
    dataset.findings.notes.clear()
    dataset.findings.settle()
    dataset = dataset.with_task(task := task.fitted_to(dataset.records))
    source, starts = absolute(dataset.inputs[0]), _starts(task, model, [])
    others = any(list(stored["structures"]) != list(task.structures) for stored in stored_tasks(home))
    if before and (others or not before.source or not before.source.samefile(source)):
        raise InputError(f"{home}: holds the review of another data set, or of other structures. Choose another --out.")
    ledger = _begin(Additions(home, source, choices), task, "Choose a folder that you can write in with --out.")
    return Desk(DatasetPhotos(dataset, ledger), rater, mode or "grade", starts)


def _of_run(folder: Path, rater: str, mode: Mode, model: str | Path | None) -> Desk:
    with open_journal(folder, shared=True) as journal:
        if not (options := journal.options):
            raise InputError(f"{folder}: its run never began. Run `cupdisc predict` again.")
        task, own, home = task_of_run(journal), journal.locate(options["model"]), journal.folder / FOLDER
        starts = _starts(task, model or (own if own.is_file() else None), options["panel"])
        additions = Additions.at(home) or Additions(home, name=as_text(journal.folder.name))
        return Desk(RunPhotos(journal, task, _begin(additions, task, "Review a copy of the run.")), rater, mode, starts)


def _starts(task: Task, model: str | Path | None, panel: list[str]) -> Starts:
    """With the bundled model, if none is named and it knows these structures."""
    path = modelfile.model_path(model)
    card = modelfile.read_card(path)
    its = task_of(card)
    if (its.name, its.structures) == (task.name, task.structures):
        return Starts(partial(load, path, panel if set(panel) <= set(card.raters) else None))
    if model:
        raise InputError(f"{path}: outlines {', '.join(its.structures)}. Give a model of {', '.join(task.structures)}.")
    return Starts(None)


def _begin(additions: Additions, task: Task, fix: str) -> Ledger:
    home = additions.folder
    if not os.access(next(place for place in (home, *home.parents) if place.exists()), os.W_OK):
        raise InputError(f"{home}: decisions cannot be saved there. {fix}")
    if not (home / LEDGER).is_file():
        claim_folder(home, overwrite=bool(Additions.at(home)))
    additions.write()
    write_task(task, home)
    return Ledger(home)
