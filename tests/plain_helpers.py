"""Builders for data sets of any structures, whose masks are made of slices."""

import nibabel
import numpy as np

import cupdisc
from cupdisc.datasets.cases import open_record
from helpers import save, write

SHAPE = (24, 40)


def box(top, bottom, left, right):
    mask = np.zeros(SHAPE, bool)
    mask[top:bottom, left:right] = True
    return mask


NOTHING = box(0, 0, 0, 0)
# It holds most of the border, has a hole, and has an island in that.
FRAME = ~box(3, 20, 4, 38) | box(10, 12, 10, 13)
LEFT, MIDDLE = box(2, 12, 0, 15), box(6, 20, 10, 30)  # They overlap.


def picture(path, seed=0):
    return save(path, np.random.default_rng(seed).integers(2**16, size=SHAPE, dtype=np.uint16))


def mask(path, values):
    return save(path, 255 * values.astype(np.uint8) if values.dtype == bool else values)


def nifti(path, values):
    path.parent.mkdir(parents=True, exist_ok=True)
    nibabel.save(nibabel.Nifti1Image(values.T, np.eye(4)), path)


def opened(dataset, **options):
    """By photo's name and rater: whole masks, and which were graded."""
    data, found = cupdisc.read_datasets(dataset, **options), {}
    for record in data.records:
        case = open_record(record, data.findings) if record.sources else None
        for rater, grading in case.everyone.items() if case else ():
            whole = grading.on((slice(0, case.shape[0]), slice(0, case.shape[1])))
            found[record.photo.name, rater.partition("/")[2]] = whole, grading.graded
    assert data.findings.errors == []
    return found


def assert_masks(found, *expected):
    masks, graded = found
    assert graded == tuple(one is not None for one in expected)
    assert np.array_equal(masks, [np.zeros_like(masks[0]) if one is None else one for one in expected])


def manifest(folder, text):
    picture(folder / "p.png")
    return write(folder / "manifest.csv", text)
