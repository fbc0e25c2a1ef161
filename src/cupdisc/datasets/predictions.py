"""Another tool's masks, matched to a data set's photos by name, and read as they are however poor."""

from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from cupdisc.datasets.conventions import Convention, outwardness
from cupdisc.datasets.grading import Grading, on_one_window, whole_disc
from cupdisc.datasets.matching import PhotoFinder, masks_by_photo
from cupdisc.datasets.records import Choices, Dataset, Findings, Source
from cupdisc.datasets.sources import LabelImage, MaskPair, assumed_convention, decide_convention, painted_for
from cupdisc.errors import InputError
from cupdisc.files import is_output_folder, visible_files
from cupdisc.images.painted import MASK_SUFFIXES, read_painted

MOST_UNMATCHED_SHOWN = 5
MOST_CUP_ON_THE_EDGE = 0.25


@dataclass(frozen=True)
class Prediction:
    masks: LabelImage | MaskPair

    def __str__(self) -> str:
        return str(self.masks)

    def ignores_exif(self, shape: tuple[int, int]) -> bool:
        return self.masks.ignores_exif(shape)

    def read(self, shape: tuple[int, int]) -> Grading:
        if isinstance(self.masks, MaskPair):
            disc, cup, window = on_one_window(*self.masks.patches(shape))
            return Grading.as_painted(whole_disc(disc, cup), cup, window, self)
        assert self.masks.convention
        painted = painted_for(self.masks.path, shape)
        labels = painted.everywhere(self.masks.convention.colours_in(painted))
        return Grading.as_painted(labels > 0, labels == 2, (slice(0, shape[0]), slice(0, shape[1])), self)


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
        convention = _convention([image.path for image in images.values()], dataset, choices)
        dataset.findings.notes.append(f"Read the predictions as {convention}.")
        masks |= {photo: replace(image, convention=convention) for photo, image in images.items()}
    return {photo: Prediction(mask) for photo, mask in masks.items() if isinstance(mask, LabelImage | MaskPair)}


def _convention(paths: list[Path], dataset: Dataset, choices: Choices) -> Convention:
    """Poor shapes may not show which value is the cup. The values are then taken to mean what they usually do."""
    images = (source for record in dataset.records for source in record.sources.values())
    raters = dict.fromkeys(image.convention for image in images if isinstance(image, LabelImage))
    found, failure = None, None
    try:
        found = decide_convention(paths, choices, f"{paths[0]} and the other predictions")
    except InputError as error:
        failure = error
    if not choices.mask_values and not (found and any(_nests(path, found) for path in paths)):
        found = assumed_convention(paths, list(filter(None, raters))) or found
    if not found:
        raise InputError(str(failure))
    return found


def _nests(path: Path, convention: Convention) -> bool:
    """Whether a cup lies plainly inside its rim."""
    with suppress(InputError):  # It is reported when it is scored.
        painted = read_painted(path)
        labels, _ = painted.nearest(convention.colours_in(painted))
        return bool((labels == 2).any()) and outwardness(labels == 2, labels == 1) < MOST_CUP_ON_THE_EDGE
    return False
