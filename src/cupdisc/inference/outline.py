"""One predicted outline of each structure."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from cupdisc.geometry import Crop, Floats, Mask, Pixels, Window, contour, rings, sigmoid
from cupdisc.images.masks import to_labels
from cupdisc.task import Task


@dataclass(frozen=True, eq=False)
class Outline:
    """It holds a small grid, and builds photo-sized arrays on access.

    Each structure's name is an attribute, which gives its (H, W) probabilities; so is each of the task's quantities.
    """

    task: Task
    logits: Floats  # (S, h, w) over `crop`.
    crop: Crop
    shape: tuple[int, int]  # The photo's height and width.

    def __getattr__(self, name: str) -> Any:
        if name != "task" and name in self.task.structures:
            return self._probabilities(self.logits[self.task.structures.index(name)])
        if name != "task" and name in self.task.quantities:
            return self.quantities[name]
        raise AttributeError(f"An outline has no {name!r}.")

    @property
    def probabilities(self) -> Floats:
        """(S, H, W). A structure includes those nested in it."""
        return self._probabilities(self.logits)

    @property
    def mask(self) -> Pixels:
        """(H, W) labels: 0 for the background, then the structures in order. A later one covers an earlier one."""
        labels, window = np.zeros(self.shape, np.uint8), self.crop.window(*self.shape)
        labels[window] = to_labels(self.inside(window))
        return labels

    @property
    def quantities(self) -> dict[str, float]:
        values = self.task.quantify(self.logits, self.crop.side / self.logits.shape[-1])
        return dict(zip(self.task.quantities, values.tolist(), strict=True))

    @property
    def contours(self) -> dict[str, Floats]:
        """(n, 2) x and y round each structure's largest piece, between the photo's pixels. An absent one has none."""
        return {name: contour(one, self.crop) for name, one in zip(self.task.structures, self.logits, strict=True)}

    @property
    def rings(self) -> dict[str, list[Floats]]:
        """The same round every piece and hole."""
        return {name: rings(one, self.crop) for name, one in zip(self.task.structures, self.logits, strict=True)}

    def within(self, window: Window) -> Floats:
        """(S, rows, columns) logits on some of the photo's pixels."""
        return self.crop.paste(self.logits, window)

    def inside(self, window: Window) -> Mask:
        return self.within(window) >= 0

    def _probabilities(self, logits: Floats) -> Floats:
        whole, window = np.zeros((*logits.shape[:-2], *self.shape), np.float32), self.crop.window(*self.shape)
        whole[..., window[0], window[1]] = sigmoid(self.crop.paste(logits, window))
        return whole
