"""`cupdisc.read_datasets`, `cupdisc.from_arrays`, `cupdisc.check`, `cupdisc.convert` and `cupdisc.synthesise`."""

from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

from cupdisc.datasets import reading
from cupdisc.datasets.annotations.exports import read_exports
from cupdisc.datasets.arrays import ArrayDataset
from cupdisc.datasets.details import with_details
from cupdisc.datasets.inventory import Inventory, check_dataset
from cupdisc.datasets.polygons import write_polygons
from cupdisc.datasets.records import Choices, Dataset, Missing
from cupdisc.datasets.synthetic import DEFAULT_RATERS, SyntheticRater
from cupdisc.datasets.writing import files_read, write_masks, write_task
from cupdisc.errors import InputError
from cupdisc.files import Paths, absolute, as_paths, claim_folder
from cupdisc.tasks import FUNDUS, task_for
from cupdisc.tasks.fundus.data.synthetic import write_synthetic_eyes
from cupdisc.tasks.plain.synthetic import write_synthetic_pictures

TARGETS = ("manifest", "labelme", "cvat")

type Structures = str | Sequence[str] | None
type Window = str | Sequence[float] | None


def read_datasets(
    datasets: Paths, *, structures: Structures = None, nested: bool = False, window: Window = None
) -> Dataset:
    """Manifests, folders that hold one, and folders in a known layout. No photo is opened yet."""
    given = [datasets] if isinstance(datasets, str | PathLike) else list(datasets)
    return reading.read_datasets(given, task=task_for(structures, nested, window, given))


def from_arrays(
    pictures: Sequence[Any],
    masks: Sequence[Any] | Mapping[str, Sequence[Any]],
    *,
    structures: Structures = None,
    nested: bool = False,
    window: Window = None,
    raters: Sequence[str] | None = None,
    split: str | Sequence[str | None] | None = None,
    patients: Sequence[object] | None = None,
    diagnoses: Sequence[object] | None = None,
    name: str = "arrays",
) -> ArrayDataset:
    """A data set that goes wherever a data set's path does, and knows its own structures.

    `masks[picture][rater]`, or `masks[rater's name][picture]`, is (H, W) labels, (S, H, W) masks, or None if it was
    not graded. A model knows its raters as `name/rater`.
    """
    details = {
        "split": [split] * len(pictures) if isinstance(split, str) else split,
        "patient": patients,
        "diagnosis": diagnoses,
    }
    known = {column: list(values) for column, values in details.items() if values is not None}
    return ArrayDataset(pictures, masks, task_for(structures, nested, window), raters, known, name)


def check(
    datasets: Paths,
    *,
    structures: Structures = None,
    nested: bool = False,
    window: Window = None,
    mask_values: str | None = None,
    missing_cup: Missing | None = None,
) -> Inventory:
    """Open every photo and outline. Returns who graded what, with all errors and warnings in `findings`."""
    paths = as_paths(datasets)
    task = task_for(structures, nested, window, paths)
    return check_dataset(reading.read_datasets(paths, Choices(mask_values, missing_cup), task=task))


def convert(
    dataset: str | PathLike[str] | None,
    out: str | Path,
    *,
    raters: Sequence[tuple[str, str | Path]] = (),
    photos: str | Path | None = None,
    patients: str | Path | None = None,
    to: str = "manifest",
    structures: Structures = None,
    nested: bool = False,
    window: Window = None,
    mask_values: str | None = None,
    missing_cup: Missing | None = None,
    disc_label: str | None = None,
    cup_label: str | None = None,
    overwrite: bool = False,
) -> Path:
    """Rewrite a data set, or graders' exports, as one manifest with masks, or as polygons for LabelMe or CVAT.

    `raters` are (name, export) pairs for the `photos` folder; the name may be empty where the export holds it.
    `patients` is a table of photos with any of patient, eye, visit, diagnosis and split.
    """
    out, task = Path(out), task_for(structures, nested, window, [dataset] if dataset else [])
    labels = {name: label for name, label in (("disc", disc_label), ("cup", cup_label)) if label}
    if not labels.keys() <= set(task.structures):
        raise InputError(f"--disc-label and --cup-label are for the fundus. {task.labelling().label_advice}")
    choices = Choices(mask_values, missing_cup, labels)
    exports = [(name, Path(export)) for name, export in raters]
    if to not in TARGETS:
        raise InputError(f"There is no format {to!r}. Choose from: {', '.join(TARGETS)}.")
    if photos and (exports or dataset):
        exports += [("", Path(dataset))] if dataset else []
        data = read_exports(exports, Path(photos), absolute(out).name, choices, task)
    elif dataset and not exports:
        data = reading.read_datasets([Path(dataset)], choices, task=task)
    else:
        raise InputError("Give a data set; or graders' exports as --rater NAME=FILE, with --photos FOLDER.")
    data = with_details(data, Path(patients)) if patients else data
    check_dataset(data).findings.settle()
    claim_folder(out, overwrite, files_read(data, patients))
    if to == "manifest":
        return write_masks(data.records, out, lambda case: case.everyone, least_side=1)
    return write_polygons(data.records, out, to)


def synthesise(
    out: str | Path,
    photos: int = 60,
    *,
    structures: Structures = None,
    nested: bool = False,
    seed: int = 0,
    raters: Mapping[str, SyntheticRater] = DEFAULT_RATERS,
    overwrite: bool = False,
) -> Path:
    """Write synthetic eyes, or 16-bit pictures of `structures`, with a known truth and synthetic raters.

    Returns the manifest.
    """
    out, task = Path(out), task_for(structures, nested)
    claim_folder(out, overwrite)
    write_task(task, out)
    if task == FUNDUS:
        return write_synthetic_eyes(out, photos, seed, raters)
    return write_synthetic_pictures(out, task, photos, seed, raters)
