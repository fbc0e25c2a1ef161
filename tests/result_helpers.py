"""Results of any structures with logits of our own, in place of a trained model's."""

import numpy as np

from cupdisc.geometry import Crop
from cupdisc.inference.result import Result
from cupdisc.inference.segmenter import Segmentation


def result_of(task, shape, raters, consensus, names, **more):
    """`raters` is (M, S, n, n) and `consensus` (T, S, n, n), over the square that holds a picture of this `shape`."""
    crop = Crop(shape[1] / 2, shape[0] / 2, max(shape))
    raters, consensus = np.float32(raters), np.float32(consensus)
    found = Segmentation(crop, np.zeros((8, 8, 3)), consensus, raters[None], np.ones_like(raters))
    measured = task.measure(consensus[-1], crop)
    return Result(task, "ok", "", "", shape, measured, quality=0.9, segmentation=found, rater_names=names, **more)


def blob(x, y, radius, side=20):
    """Logits that fall by 2 a cell."""
    rows, columns = np.mgrid[:side, :side] + 0.5
    return 2 * (radius - np.hypot(columns - x, rows - y))
