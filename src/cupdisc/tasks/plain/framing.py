"""The whole picture, in one pass. It is never mirrored, as left and right may be different structures."""

import numpy as np

from cupdisc.geometry import sigmoid
from cupdisc.images.photo import Photo
from cupdisc.inference.framing import UNFAMILIAR, Assessment, Framed, Place
from cupdisc.inference.segmenter import Passes, Segmentation, Segmenter
from cupdisc.parallel import Staged


class WholePicture:
    def frame(self, photo: Photo, segmenter: Segmenter, at: Place | None, thorough: bool) -> Staged[Framed]:
        square = photo.square
        first = segmenter.first_pass(photo, square)
        yield
        cell = square.side / first.logits.shape[-1]
        starts = cell * np.arange(first.logits.shape[-1])
        rows, columns = (
            (edge + starts + cell <= 0) | (edge + starts >= length)
            for edge, length in ((square.top, photo.height), (square.left, photo.width))
        )
        return Framed(Passes([first], padding=rows[:, None] | columns))

    def assess(self, photo: Photo, framed: Framed, segmentation: Segmentation, novelty: float) -> Assessment:
        """An absent structure is an answer like any other, so soft outlines lower the quality but ask for no review."""
        chances = sigmoid(segmentation.consensus[-1])
        softness = (chances * (1 - chances)).sum((1, 2))
        expected_dice = 1 - float(np.mean(softness / (chances.sum((1, 2)) + 1)))
        quality = 1 / (1 + novelty**2) if novelty > 1 else (1 + expected_dice) / 2
        # The softness is also how fast the area grows with the logits.
        return Assessment(
            quality, {"unfamiliar": UNFAMILIAR} if novelty > 1 else {}, (softness + 1) * segmentation.cell**2
        )
