"""A finished photo's masks, as they are in the run's folder."""

from pathlib import Path

import numpy as np

from cupdisc.batch.edits import path_of, remove_untouched
from cupdisc.batch.exports import mask_files
from cupdisc.batch.journal import Journal, Record
from cupdisc.batch.orders import BY_STRUCTURE
from cupdisc.datasets.given import grading_of
from cupdisc.datasets.grading import Grading
from cupdisc.errors import InputError
from cupdisc.files import checksum, replacing
from cupdisc.geometry import Mask, Pixels, Window
from cupdisc.images.masks import from_labels
from cupdisc.images.storage import DECODING_ERRORS, open_image, read_bytes
from cupdisc.task import Task


def stored_mask(out: Path, record: Record, task: Task) -> Grading | None:
    paths = [path_of(out, record, written) for written in record.files if is_mask(written[0])]
    if not (paths and all(path.is_file() for path in paths)):
        return None
    labels, *by_structure = map(_labels, paths)
    if by_structure:
        return Grading.of_masks(np.stack(by_structure) > 0)
    if labels.max() > len(task.structures):  # A person has saved it in other values.
        return grading_of(paths[0], labels.shape, task, str(paths[0]))
    return Grading.of_masks(from_labels(labels, len(task.structures), task.nested))


def replace_masks(
    journal: Journal, record: Record, task: Task, masks: Mask | None, window: Window, shape: tuple[int, int]
) -> None:
    """Make these (S, rows, columns) `masks` the run's own for a photo. With None, it is left without any."""
    others = [written for written in record.files if not is_mask(written[0])]
    record.files = [written for written in record.files if is_mask(written[0])]
    if masks is None:
        remove_untouched(journal.folder, record)
    record.files = others
    for folder, suffix, content in () if masks is None else mask_files(task, masks, window, shape, "masks"):
        record.files.append([folder, suffix, *checksum(content)])
        with replacing(path_of(journal.folder, record, record.files[-1])) as temporary:
            temporary.write_bytes(content)
    with journal:
        journal.save(record)


def is_mask(folder: str) -> bool:
    return folder.partition("/")[0] in ("masks", f"masks{BY_STRUCTURE}")


def _labels(path: Path) -> Pixels:
    """Or the grey levels of one that a person has saved in colours."""
    try:
        image = open_image(read_bytes(path), path)
        return np.asarray(image if image.mode == "P" else image.convert("L"))
    except DECODING_ERRORS as error:
        raise InputError(f"{path}: is damaged ({error}). Delete it, and run `cupdisc predict` again.") from error
