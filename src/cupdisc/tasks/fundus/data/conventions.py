"""Which value of a label image is background, rim and cup: worked out from geometry, once for each rater."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from itertools import islice, pairwise
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from cupdisc.datasets.records import Choices
from cupdisc.errors import InputError
from cupdisc.geometry import Mask
from cupdisc.images.labels import JPEG_NOISE
from cupdisc.images.masks import PALETTE
from cupdisc.images.painted import Colour, Painted, colour_named, describe, gap, grey, read_painted

OPTION = "Say which is which with --mask-values BACKGROUND,RIM,CUP, which `cupdisc convert` takes for any data set."
OURS = [(*PALETTE[start : start + 3], 255) for start in (0, 3, 6)]
CLEAR_MAJORITY = 0.7
FILES_TO_DECIDE_BY = 7


class Convention(NamedTuple):
    background: Colour
    rim: Colour
    cup: Colour

    def __str__(self) -> str:
        return ", ".join(f"{name} {describe(colour)}" for name, colour in zip(self._fields, self, strict=True))

    @property
    def slack(self) -> float:
        """How far from its value a pixel may lie."""
        return min(JPEG_NOISE, min(gap(self[a], self[a - 1]) for a in range(3)) / 3)

    def colours_in(self, painted: Painted) -> list[Colour]:
        """In an image with a palette, small numbers that are not among its colours are its indices."""
        numbers = [colour[0] for colour in self if colour == grey(colour[0]) and colour[0] < len(painted.palette)]
        if len(numbers) < 3 or np.abs(painted.colours[:, None] - self).max(2).min(1).max() <= self.slack:
            return list(self)
        return [painted.palette[number] for number in numbers]


USUAL = (Convention(grey(0), grey(1), grey(2)), Convention(*OURS))


def declared(text: str) -> Convention:
    with suppress(ValueError):
        colours = [colour_named(part.strip()) for part in text.split(",")]
        if len(colours) == len(set(colours)) == 3:
            return Convention(*colours)
    raise InputError(f"--mask-values is {text!r}. Give three different values, such as 255,128,0 or black,red,#00ff00.")


def outwardness(region: Mask, other: Mask) -> float:
    """The share of the outer edge of two touching regions that belongs to the first."""
    both = (region | other).view(np.uint8)
    # Two pixels in, past the ring of in-between values that a soft edge leaves.
    inner, innermost = (cv2.erode(both, np.ones((size, size), np.uint8), borderValue=(0,)) for size in (3, 5))
    edge = inner > innermost
    return float(np.count_nonzero(edge & region) / (np.count_nonzero(edge) or 1))


def convention_of(painted: Painted) -> Convention | None:
    """None for a file that does not show both a rim and a cup."""
    paints = painted.paints()
    if len(paints) == 1 and painted.palette[:3] == OURS:
        return Convention(*OURS)
    if len(paints) != 2:
        return None
    labels, _ = painted.nearest([painted.background, *paints])
    first_is_rim = outwardness(labels == 1, labels == 2) > 0.5
    return Convention(painted.background, *(paints if first_is_rim else paints[::-1]))


def agreed(found: Sequence[Convention], where: str) -> Convention:
    """The convention that most of a rater's files follow."""
    if not found:
        raise InputError(
            f"{where}: no mask shows exactly a background, a rim and a cup, so their values are unclear. {OPTION}"
        )
    votes: Counter[Convention] = Counter()
    for convention in found:
        alike = (known for known in votes if max(map(gap, known, convention, strict=True)) <= known.slack)
        votes[next(alike, convention)] += 1
    (winner, count), *others = votes.most_common()
    if count < CLEAR_MAJORITY * len(found) and not (len(others) == 1 and others[0][1] == 1 < count):
        raise InputError(
            f"{where}: some masks have {winner}, and others {others[0][0]}. Export them all alike. {OPTION}"
        )
    return winner


def decide_convention(paths: Sequence[Path], choices: Choices, where: str) -> Convention:
    if choices.mask_values:
        return declared(choices.mask_values)
    stride = max(1, len(paths) // FILES_TO_DECIDE_BY)
    spread = (path for start in range(stride) for path in paths[start::stride])
    return agreed(list(islice(filter(None, map(_convention_if_readable, spread)), FILES_TO_DECIDE_BY)), where)


def assumed_convention(paths: Sequence[Path], usual: Sequence[Convention] = ()) -> Convention | None:
    """Where geometry cannot tell: the first usual convention that has the masks' values, or one paint as the disc."""
    readable = []
    for path in paths[:: max(1, len(paths) // FILES_TO_DECIDE_BY**2)]:
        with suppress(InputError):
            readable.append(read_painted(path))
    return usual_convention(readable, usual)


def usual_convention(masks: Sequence[Painted], usual: Sequence[Convention] = ()) -> Convention | None:
    backgrounds = Counter(painted.background for painted in masks)
    paints = {paint for painted in masks for paint in painted.paints()}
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
