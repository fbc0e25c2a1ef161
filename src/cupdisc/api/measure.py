"""`cupdisc.measure_masks`: the measures of outlines that people drew."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from cupdisc.batch.inputs import Entry, find_pictures, own_columns
from cupdisc.batch.journal import with_eye_source
from cupdisc.batch.orders import failure
from cupdisc.batch.run import TABLE
from cupdisc.batch.tabulation import Tabulation
from cupdisc.datasets.cases import Case
from cupdisc.datasets.checks import survey
from cupdisc.datasets.reading import is_dataset, read_datasets
from cupdisc.datasets.records import Choices, Dataset
from cupdisc.datasets.sources import LabelImage
from cupdisc.datasets.writing import files_read
from cupdisc.errors import InputError
from cupdisc.files import Paths, as_paths, as_text, claim_folder
from cupdisc.panels import own_name
from cupdisc.parallel import in_parallel
from cupdisc.progress import log
from cupdisc.tables import write_table
from cupdisc.tasks import task_for


def measure_masks(
    masks: Paths,
    out: str | Path,
    *,
    structures: str | Sequence[str] | None = None,
    nested: bool = False,
    mask_values: str | None = None,
    overwrite: bool = False,
) -> list[dict[str, Any]]:
    """Measure label images (files, folders, or a table with a mask column), or every outline of a data set.

    Returns the rows of `measurements.csv`, which has `predict`'s columns and the rater.
    """
    out, inputs, choices = Path(out), as_paths(masks), Choices(mask_values)
    task = task_for(structures, nested, None, inputs)
    tabulation = task.tabulation()
    if all(is_dataset(path, task) for path in inputs):
        data, own = read_datasets(inputs, choices, task=task), []
        claim_folder(out, overwrite, files_read(data))
        rows = _of_dataset(data, tabulation)
    else:
        entries, root = find_pictures(inputs, "mask", ours=tabulation.columns)
        claim_folder(out, overwrite, [*inputs, *(entry.path for entry in entries)])
        rows, own = list(_of_files(entries, root, choices, tabulation)), own_columns(entries)
    write_table(out / TABLE, list(dict.fromkeys([*tabulation.columns, "rater", *own])), rows)
    return rows


def _of_dataset(data: Dataset, tabulation: Tabulation) -> list[dict[str, Any]]:
    def rows(case: Case) -> list[dict[str, Any]]:
        record, basis = case.record, {"header": case.photo.header}
        about = {"photo": str(record.photo), "patient": record.patient, "visit": record.visit}
        about["eye_source"] = record.eye and "table"
        return [
            with_eye_source(about | tabulation.of_drawing(grading, record.eye, None, basis), about)
            | {"rater": own_name(rater), "mask": str(record.sources[rater])}
            for rater, grading in case.gradings.items()
        ]

    photos = survey(data.records, data.findings, rows, least_side=1)
    data.findings.settle()
    return [row for photo in photos for row in photo]


def _of_files(entries: list[Entry], root: Path, choices: Choices, tabulation: Tabulation) -> Iterator[dict[str, Any]]:
    task = tabulation.task
    convention = task.labelling().convention([Path(entry.path) for entry in entries], choices, str(root))
    log.info("Read the masks as %s.", convention)

    def row(entry: Entry) -> dict[str, Any]:
        about = entry.about(tabulation.columns) | {"photo": as_text(entry.shown), "mask": as_text(entry.path)}
        try:
            grading = LabelImage(Path(entry.path), convention=convention).read(None, task)
        except InputError as error:
            return about | failure("unreadable", str(error).removeprefix(f"{entry.path}: "))["row"]
        return with_eye_source(about | tabulation.of_drawing(grading, entry.eye, entry.mm_per_pixel, None), about)

    return in_parallel(row, entries)
