"""Another tool's masks, matched to a data set's photos by name."""

from collections.abc import Sequence
from pathlib import Path

from cupdisc.datasets.matching import PhotoFinder, masks_by_photo
from cupdisc.datasets.records import Choices, Findings, Record, Source
from cupdisc.datasets.sources import with_conventions
from cupdisc.errors import InputError
from cupdisc.files import is_output_folder, visible_files
from cupdisc.images.painted import MASK_SUFFIXES

RATER = "the predictions"


def read_predictions(
    folder: Path, records: Sequence[Record], choices: Choices, findings: Findings
) -> dict[Path, Source]:
    folder = folder / "masks" if is_output_folder(folder) and (folder / "masks").is_dir() else folder
    files = [file for file in visible_files(folder) if file.name.lower().endswith(MASK_SUFFIXES)]
    unmatched = Findings()  # A tool may well have been run on more photos than were graded.
    masks = masks_by_photo(files, folder, PhotoFinder(record.photo for record in records), choices, unmatched)
    findings.warnings += unmatched.errors[:5]
    if not masks:
        raise InputError(f"{folder}: no mask there is named after a photo of the data set. Name each like its photo.")
    decided = with_conventions(
        [Record(photo, "", {RATER: source}) for photo, source in masks.items()], choices, findings
    )
    findings.settle()
    return {record.photo: record.sources[RATER] for record in decided}
