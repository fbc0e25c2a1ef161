"""Plain data sets: a mask means what it holds. It may be empty, in pieces, have holes, and touch the border."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cupdisc.datasets.annotations.outlines import Outlined
from cupdisc.datasets.annotations.shapes import UNNAMED
from cupdisc.datasets.cases import Case
from cupdisc.datasets.grading import ABSENT, Grading, Patch, stacked, whole_picture
from cupdisc.datasets.labelling import Labelling, Shape
from cupdisc.datasets.records import Choices
from cupdisc.datasets.sources import LabelImage, MaskFiles, check_size
from cupdisc.errors import InputError
from cupdisc.geometry import Window, filled
from cupdisc.images.labels import as_grey, inside, is_npy, read_values
from cupdisc.images.masks import from_labels
from cupdisc.images.nifti import is_nifti
from cupdisc.images.painted import Colour, colour_named, describe
from cupdisc.images.storage import is_photo_file
from cupdisc.tasks.plain import qubiq

NOTABLE_SPILL = 0.25
MOST_VALUES_SHOWN = 6


@dataclass(frozen=True)
class Values:
    """The value of the background and of each structure. With none, they are 0, 1, 2, ..."""

    structures: tuple[str, ...]
    declared: tuple[Colour, ...] = ()

    def __str__(self) -> str:
        if len(self.structures) == 1 and not self.declared:
            return f"background 0, {self.structures[0]} anything else"
        values = map(describe, self.declared) if self.declared else range(1 + len(self.structures))
        return ", ".join(
            f"{name} {value}" for name, value in zip(("background", *self.structures), values, strict=True)
        )

    def labels(self, values: NDArray[Any], where: object) -> NDArray[Any]:
        """0, 1, 2, ... for each pixel."""
        if len(self.structures) == 1 and not self.declared:
            return inside(values)
        pixels = np.atleast_3d(values.round(3) if values.dtype.kind == "f" else values)
        labels = np.full(pixels.shape[:2], -1, np.int16)
        for label in range(1 + len(self.structures)):
            value = self.declared[label][: pixels.shape[2]] if self.declared else label
            if pixels.shape[2] == 3 or not self.declared or len(set(self.declared[label][:3])) == 1:
                labels[(pixels == value).all(2)] = label
        if (labels < 0).any():
            strays = np.unique(pixels[labels < 0], axis=0)[:MOST_VALUES_SHOWN].tolist()
            shown = ", ".join(f"{stray[0]:g}" if len(stray) == 1 else describe((*stray, 255)) for stray in strays)
            raise InputError(
                f"{where}: holds {shown}, but is read as {self}. Name every structure in --structures; or give the "
                "background's value and then each structure's in --mask-values, which `cupdisc convert` takes."
            )
        return labels


class PlainLabelling(Labelling):
    layouts = {"QUBIQ": qubiq.read}  # noqa: RUF012 (it is a ClassVar)
    advice = "Check that --structures names what was drawn, in the order of the masks' values."
    label_advice = "Give --structures the labels as the tool has them."

    def is_picture(self, path: Path) -> bool:
        return is_photo_file(path) or is_nifti(path) or is_npy(path)

    def grading(self, patches: Sequence[Patch | None], where: object) -> Grading:
        """A nested structure's file may leave out what lies inside it, so it is given that."""
        if not self.task.nested:
            return Grading.drawn(patches)
        (masks, window), names, spill = stacked(patches), self.task.structures, 0.0
        for index in reversed(range(len(masks) - 1)):
            outer, inner = masks[index : index + 2]
            if patches[index] and inner.any():
                share = np.count_nonzero(inner & ~filled(outer)) / np.count_nonzero(inner)
                if share > NOTABLE_SPILL and outer.any() and not (outer & ~inner).any():
                    raise InputError(
                        f"{where}: {names[index]} lies inside {names[index + 1]}. With --nested, name the outer first."
                    )
                spill = max(spill, share)
            outer |= inner
        return Grading.drawn([patch and (mask, window) for patch, mask in zip(patches, masks, strict=True)], spill)

    def convention(self, paths: Sequence[Path], choices: Choices, where: str, partial: bool = False) -> Values:
        if not choices.mask_values:
            return Values(self.task.structures)
        with suppress(ValueError):
            values = tuple(colour_named(part.strip()) for part in choices.mask_values.split(","))
            if len(values) == len(set(values)) == 1 + len(self.task.structures):
                return Values(self.task.structures, values)
        raise InputError(
            f"--mask-values is {choices.mask_values!r}. Give a different value or colour for each of: "
            f"background, {', '.join(self.task.structures)}."
        )

    def read_labels(self, image: LabelImage, shape: Shape | None) -> Grading:
        values = read_values(image.path, binary=len(self.task.structures) == 1)
        check_size(image, values.shape[:2], shape)
        return self._of_values(values, image.convention, image.ungraded, image)

    def read_array(self, values: Any, where: str) -> Grading:
        return self._of_values(as_grey(values), None, (), where)

    def _of_values(self, values: Any, convention: Values | None, ungraded: Sequence[int], where: object) -> Grading:
        count = len(self.task.structures)
        labels = (convention or Values(self.task.structures)).labels(values, where)
        graded = [index not in ungraded for index in range(count)]
        return Grading.of_masks(from_labels(labels, count, self.task.nested), graded)

    def read_masks(self, masks: MaskFiles, shape: Shape) -> list[Patch | None]:
        def read(path: Path) -> Patch:
            values = read_values(path, binary=True)
            check_size(path, values.shape[:2], shape)
            return inside(values), whole_picture(shape)

        return masks.patches(read)

    def read_shapes(self, outlined: Outlined, shape: Shape) -> Grading:
        """A tool has no way to draw that there is none, so a structure without a shape is absent."""
        shapes = outlined.by_meaning(self.task)
        if unnamed := [drawing for drawing in shapes[UNNAMED] if drawing.paint]:
            if len(self.task.structures) > 1:
                raise InputError(f"{outlined}: has a shape with no label. Label it, or delete it.")
            shapes[0] += unnamed
        drawn = (outlined.paint(shapes[index], shape) for index in range(len(self.task.structures)))
        return self.grading([patch or ABSENT for patch in drawn], outlined)

    def surroundings(self, case: Case) -> Window:
        return whole_picture(case.shape)

    def oddities(self, case: Case) -> Iterator[str]:
        """Raters may rightly disagree about anything here, even whether there is something to draw."""
        for rater, grading in case.everyone.items():
            if grading.spill > NOTABLE_SPILL:
                yield (
                    f"{case.record.sources[rater]}: {grading.spill:.0%} of a structure lies outside the one before "
                    "it, which is widened to hold it. If they do not nest, leave out --nested."
                )
