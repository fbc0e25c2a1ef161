"""Another tool's masks, matched to a data set's photos by name, and read as they are however poor."""

from dataclasses import dataclass, replace
from pathlib import Path

from cupdisc.datasets.grading import Grading
from cupdisc.datasets.matching import PhotoFinder, masks_by_photo
from cupdisc.datasets.records import Choices, Dataset, Findings, Source
from cupdisc.datasets.sources import LabelImage, MaskFiles
from cupdisc.errors import InputError
from cupdisc.files import is_output_folder, visible_files
from cupdisc.images.painted import MASK_SUFFIXES
from cupdisc.task import Task

MOST_UNMATCHED_SHOWN = 5


@dataclass(frozen=True)
class Prediction:
    masks: LabelImage | MaskFiles

    def __str__(self) -> str:
        return str(self.masks)

    def ignores_exif(self, shape: tuple[int, int]) -> bool:
        return self.masks.ignores_exif(shape)

    def read(self, shape: tuple[int, int], task: Task) -> Grading:
        return task.labelling().read_prediction(self.masks, shape)


def read_predictions(folder: Path, dataset: Dataset, mask_values: str | None) -> dict[Path, Source]:
    if not folder.is_dir():
        raise InputError(f"{folder}: is no folder. Give --predictions the folder of the other tool's masks.")
    folder = folder / "masks" if is_output_folder(folder) and (folder / "masks").is_dir() else folder
    files = [file for file in visible_files(folder) if file.name.lower().endswith(MASK_SUFFIXES)]
    choices, unmatched = Choices(mask_values, "none"), Findings()  # A tool may have been run on more than was graded.
    masks = masks_by_photo(files, folder, PhotoFinder.of(dataset), choices, unmatched)
    if not masks:
        first = "Name each like its photo." if not unmatched.errors else f"For one, {unmatched.errors[0]}"
        raise InputError(f"{folder}: no mask there is named after a photo of the data set. {first}")
    dataset.findings.warnings += unmatched.errors[:MOST_UNMATCHED_SHOWN]
    if more := len(unmatched.errors[MOST_UNMATCHED_SHOWN:]):
        dataset.findings.warnings.append(f"{folder}: {more} more masks are not scored.")
    if images := {photo: mask for photo, mask in masks.items() if isinstance(mask, LabelImage)}:
        convention = dataset.task.labelling().convention_of_predictions(
            [image.path for image in images.values()], dataset, choices
        )
        dataset.findings.notes.append(f"Read the predictions as {convention}.")
        masks |= {photo: replace(image, convention=convention) for photo, image in images.items()}
    return {photo: Prediction(mask) for photo, mask in masks.items() if isinstance(mask, LabelImage | MaskFiles)}
