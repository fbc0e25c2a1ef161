import io

import cv2
import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from cupdisc.geometry import Crop
from cupdisc.images.png import sparse_png

sides = st.integers(0, 40)


@given(st.tuples(sides, sides, sides, sides), st.integers(1, 30), st.sampled_from([0, 2, 3, 5, 17]), st.integers(0, 99))
def test_two_other_decoders_read_the_whole_picture(margins, side, colours, seed):
    (top, bottom, left, right), rng = margins, np.random.default_rng(seed)
    values = (rng.integers(colours or 256, size=(side, side + 1)) * (rng.random((side, 1)) < 0.5)).astype(np.uint8)
    whole = np.pad(values, ((50 * top, bottom), (left, 9 * right)))
    palette = bytes(np.arange(colours, dtype=np.uint8).repeat(3))  # Each label's grey is itself.
    window = slice(50 * top, 50 * top + side), slice(left, left + side + 1)
    file = sparse_png(values, window, whole.shape, palette)
    np.testing.assert_array_equal(Image.open(io.BytesIO(file)), whole)
    np.testing.assert_array_equal(cv2.imdecode(np.frombuffer(file, np.uint8), cv2.IMREAD_COLOR)[..., 0], whole)


@given(st.floats(-30, 130), st.floats(-30, 110), st.floats(5, 150), st.integers(0, 999))
def test_nothing_is_inside_beyond_the_window_that_is_written(x, y, side, seed):
    crop, maps = Crop(x, y, side), np.random.default_rng(seed).normal(-2.3, 1, (2, 9, 9)).astype(np.float32)
    masks = np.zeros((2, 2, 80, 100), bool)
    for mask, window in zip(masks, (crop.window(80, 100), crop.window_inside(maps, 80, 100)), strict=True):
        mask[:, window[0], window[1]] = crop.paste(maps, window) >= 0
    np.testing.assert_array_equal(*masks)
