"""`cupdisc.check`, `cupdisc.convert` and `cupdisc.synthesise`."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from cupdisc.datasets.annotations.exports import read_exports
from cupdisc.datasets.details import with_details
from cupdisc.datasets.inventory import Inventory, check_dataset
from cupdisc.datasets.reading import read_datasets
from cupdisc.datasets.records import Choices, MissingCup
from cupdisc.datasets.synthetic import DEFAULT_RATERS, SyntheticRater, write_synthetic_eyes
from cupdisc.datasets.writing import files_read, write_masks, write_polygons
from cupdisc.errors import InputError
from cupdisc.files import Paths, absolute, claim_folder
from cupdisc.tasks.fundus.misplaced import misplacement_check

TARGETS = ("manifest", "labelme", "cvat")


def check(datasets: Paths, *, mask_values: str | None = None, missing_cup: MissingCup | None = None) -> Inventory:
    """Open every photo and outline. Returns who graded what, with all errors and warnings in `findings`."""
    return check_dataset(read_datasets(datasets, Choices(mask_values, missing_cup)), misplacement_check())


def convert(
    dataset: str | Path | None,
    out: str | Path,
    *,
    raters: Sequence[tuple[str, str | Path]] = (),
    photos: str | Path | None = None,
    patients: str | Path | None = None,
    to: str = "manifest",
    mask_values: str | None = None,
    missing_cup: MissingCup | None = None,
    disc_label: str | None = None,
    cup_label: str | None = None,
    overwrite: bool = False,
) -> Path:
    """Rewrite a data set, or graders' exports, as one manifest with masks, or as polygons for LabelMe or CVAT.

    `raters` are (name, export) pairs for the `photos` folder; the name may be empty where the export holds it.
    `patients` is a table of photos with any of patient, eye, visit, diagnosis and split.
    """
    out, choices = Path(out), Choices(mask_values, missing_cup, disc_label, cup_label)
    exports = [(name, Path(export)) for name, export in raters]
    if to not in TARGETS:
        raise InputError(f"There is no format {to!r}. Choose from: {', '.join(TARGETS)}.")
    if photos and (exports or dataset):
        exports += [("", Path(dataset))] if dataset else []
        data = read_exports(exports, Path(photos), absolute(out).name, choices)
    elif dataset and not exports:
        data = read_datasets([Path(dataset)], choices)
    else:
        raise InputError("Give a data set; or graders' exports as --rater NAME=FILE, with --photos FOLDER.")
    data = with_details(data, Path(patients)) if patients else data
    check_dataset(data, misplacement_check()).findings.settle()
    claim_folder(out, overwrite, files_read(data, patients))
    if to == "manifest":
        return write_masks(data.records, out, lambda case: case.gradings, least_side=1)
    return write_polygons(data.records, out, to)


def synthesise(
    out: str | Path,
    photos: int = 60,
    *,
    seed: int = 0,
    raters: Mapping[str, SyntheticRater] = DEFAULT_RATERS,
    overwrite: bool = False,
) -> Path:
    """Write synthetic eyes with a known truth, graded by synthetic raters. Returns the manifest."""
    claim_folder(Path(out), overwrite)
    return write_synthetic_eyes(Path(out), photos, seed, raters)
