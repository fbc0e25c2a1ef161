"""Another tool's discs and cups, with nothing mended or refused but the want of a disc."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np

from cupdisc.datasets.grading import Grading, stacked, whole_picture
from cupdisc.datasets.records import Choices, Dataset
from cupdisc.datasets.sources import LabelImage, MaskFiles
from cupdisc.errors import InputError
from cupdisc.images.painted import read_painted
from cupdisc.tasks.fundus.data.conventions import Convention, assumed_convention, decide_convention, outwardness
from cupdisc.tasks.fundus.data.masks import painted_for, patches
from cupdisc.tasks.fundus.data.outlines import require_disc, whole_disc

MOST_CUP_ON_THE_EDGE = 0.25


def read(masks: LabelImage | MaskFiles, shape: tuple[int, int]) -> Grading:
    if isinstance(masks, MaskFiles):
        (disc, cup), window = stacked(patches(masks, shape))
        disc = whole_disc(disc, cup)
    else:
        painted = painted_for(masks.path, shape)
        labels = painted.everywhere(masks.convention.colours_in(painted))
        disc, cup, window = labels > 0, labels == 2, whole_picture(shape)
    require_disc(disc, masks)
    return Grading.of_masks(np.stack([disc, cup]), window=window)


def convention(paths: Sequence[Path], dataset: Dataset, choices: Choices) -> Convention:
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
