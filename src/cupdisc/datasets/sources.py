"""Outlines kept in mask files: one label image, or a disc image and a cup image."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice, pairwise
from pathlib import Path

import cv2
import numpy as np

from cupdisc.datasets.conventions import OURS, USUAL, Convention, agreed, convention_of, declared, outwardness
from cupdisc.datasets.grading import NO_CUP, Grading, Patch
from cupdisc.datasets.records import Choices, Findings, MissingCup, Record
from cupdisc.errors import InputError
from cupdisc.geometry import filled
from cupdisc.images.nifti import is_nifti
from cupdisc.images.painted import Colour, Painted, describe, gap, grey, read_painted

FILES_TO_DECIDE_BY = 7
MISSING_CUP_FIX = "Say what that means with `cupdisc convert --missing-cup none` (there is no cup) or `ungraded`."


def painted_for(path: Path, shape: tuple[int, int] | None) -> Painted:
    painted = read_painted(path)
    if shape and painted.shape != shape:
        raise InputError(
            f"{path}: the mask is {painted.shape[1]} by {painted.shape[0]} but its photo is {shape[1]} by {shape[0]}. "
            "Export it again at the size of the upright photo."
        )
    return painted


def absent_cup(meaning: MissingCup | None, where: object) -> Patch | None:
    if meaning is None:
        raise InputError(f"{where}: has a disc but no cup. {MISSING_CUP_FIX}")
    return NO_CUP if meaning == "none" else None


@dataclass(frozen=True)
class LabelImage:
    path: Path
    cup_graded: bool = True
    convention: Convention | None = None  # Filled in by `with_conventions`.

    def __str__(self) -> str:
        return str(self.path)

    def ignores_exif(self, shape: tuple[int, int]) -> bool:
        return is_nifti(self.path)  # As ITK does, and so ITK-SNAP and 3D Slicer.

    def read(self, shape: tuple[int, int] | None) -> Grading:
        painted, convention = painted_for(self.path, shape), self.convention or Convention(*OURS)
        colours = convention.colours_in(painted)
        if gap(painted.background, colours[0]) > convention.slack:
            raise InputError(
                f"{self}: its border is {describe(painted.background)}, but this rater's masks have {convention}. "
                "The labels seem inverted; export it like the others."
            )
        labels, misses = painted.nearest(colours)
        disc, cup = labels > 0, labels == 2
        stray = cv2.erode((misses > convention.slack).view(np.uint8), np.ones((3, 3), np.uint8))
        if np.count_nonzero(stray) > 0.005 * np.count_nonzero(disc):
            values = ", ".join(map(describe, painted.paints()))
            raise InputError(
                f"{self}: is painted in {values}, but this rater's masks have {convention}. Export it like the others."
            )
        if misses.any():  # Soft edges pass through the other label's value on their way to the background.
            opened = cv2.morphologyEx(cup.view(np.uint8), cv2.MORPH_OPEN, np.ones((5, 5), np.uint8))
            disc, cup = filled(disc, largest_only=True), filled(opened > 0, largest_only=True)
        if cup.any() and outwardness(cup, disc) > 0.9:
            raise InputError(
                f"{self}: the cup surrounds or replaces the rim. The labels seem swapped; export it like the others."
            )
        if np.count_nonzero(filled(disc) & ~(disc | filled(cup))) > 0.02 * np.count_nonzero(disc) and not cup.any():
            raise InputError(f"{self}: the disc has a hole but no cup. Fill the cup with its own value.")
        if np.count_nonzero(cup & ~filled(disc, largest_only=True)) > 0.25 * np.count_nonzero(cup):
            raise InputError(f"{self}: the cup lies outside its disc. Draw the cup inside the disc.")
        return Grading.of(
            (filled(disc, largest_only=True), painted.window), (cup, painted.window) if self.cup_graded else None, self
        )


@dataclass(frozen=True)
class MaskPair:
    disc: Path
    cup: Path | None
    missing_cup: MissingCup | None = None  # What it means when there is no `cup`.

    def __str__(self) -> str:
        return f"{self.disc} and {self.cup.name}" if self.cup else str(self.disc)

    def ignores_exif(self, shape: tuple[int, int]) -> bool:
        return is_nifti(self.disc)

    def patches(self, shape: tuple[int, int]) -> tuple[Patch, Patch | None]:
        cup = _structure(self.cup, shape) if self.cup else absent_cup(self.missing_cup, self)
        return _structure(self.disc, shape), cup

    def read(self, shape: tuple[int, int]) -> Grading:
        return Grading.of(*self.patches(shape), self)


def _structure(path: Path, shape: tuple[int, int]) -> Patch:
    painted = painted_for(path, shape)
    if len(painted.paints()) > 1:
        raise InputError(
            f"{path}: has more than one label, but stands for one structure. Give it as a label image, under `mask`."
        )
    return painted.foreground(), painted.window


def decide_convention(paths: list[Path], choices: Choices, where: str) -> Convention:
    if choices.mask_values:
        return declared(choices.mask_values)
    stride = max(1, len(paths) // FILES_TO_DECIDE_BY)
    spread = (path for start in range(stride) for path in paths[start::stride])
    return agreed(list(islice(filter(None, map(_convention_if_readable, spread)), FILES_TO_DECIDE_BY)), where)


def assumed_convention(paths: list[Path], usual: Sequence[Convention] = ()) -> Convention | None:
    """Where geometry cannot tell: the first usual convention that has the masks' values, or one paint as the disc."""
    backgrounds: Counter[Colour] = Counter()
    paints: set[Colour] = set()
    for path in paths[:: max(1, len(paths) // FILES_TO_DECIDE_BY**2)]:
        with suppress(InputError):
            painted = read_painted(path)
            backgrounds[painted.background] += 1
            paints.update(painted.paints())
    background = max(backgrounds, key=backgrounds.__getitem__, default=grey(0))
    paints = (paints | backgrounds.keys()) - {background}
    plain = [*USUAL, *usual]
    if len(paints) == 1:  # What lies on the background is the disc, whatever its value means elsewhere.
        plain = [known for known in plain if (background, min(paints)) in pairwise(known)]
    else:
        plain = [known for known in plain if known.background == background]
    if len(paints) < 2:
        unused = sorted(
            map(grey, (0, 64, 128, 255)), key=lambda new: -min(gap(new, old) for old in (background, *paints))
        )
        plain.append(Convention(*[background, *paints, *unused][:3]))
    return next((convention for convention in plain if {background, *paints} <= set(convention)), None)


def _convention_if_readable(path: Path) -> Convention | None:
    with suppress(InputError):  # It is reported when its photo is checked.
        return convention_of(read_painted(path))
    return None


def with_conventions(records: list[Record], choices: Choices, findings: Findings) -> list[Record]:
    """Give each rater's label images their convention. Test masks are not opened unless a rater has no others."""
    files: dict[str, dict[bool, list[LabelImage]]] = defaultdict(lambda: defaultdict(list))
    for record in records:
        for rater, source in record.sources.items():
            if isinstance(source, LabelImage) and source.path.is_file():
                files[rater][record.split == "test"].append(source)
    conventions, undecided = {}, set()
    for rater, by_test in files.items():
        paths = [image.path for image in by_test[False] or by_test[True]]
        try:
            conventions[rater] = decide_convention(paths, choices, f"{paths[0]} and the other masks of {rater}")
        except InputError as error:
            cups_graded = any(image.cup_graded for images in by_test.values() for image in images)
            if not cups_graded and not choices.mask_values and (convention := assumed_convention(paths)):
                conventions[rater] = convention
            else:
                findings.errors.append(str(error))
                undecided.add(rater)
    for convention in dict.fromkeys(conventions.values()):
        raters = ", ".join(rater for rater in conventions if conventions[rater] == convention)
        findings.notes.append(f"Read the masks of {raters} as {convention}.")
    return [
        replace(
            record,
            sources={
                rater: replace(source, convention=conventions.get(rater)) if isinstance(source, LabelImage) else source
                for rater, source in record.sources.items()
                if rater not in undecided
            },
        )
        for record in records
    ]
