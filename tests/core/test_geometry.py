import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from skimage.measure import points_in_poly

from cupdisc.geometry import Crop, ellipse, extent, fill_polygon, filled, level_pieces, reframe, signed_distance
from helpers import oval

crops = st.builds(Crop, st.floats(100, 300), st.floats(100, 200), st.floats(20, 190))
spans = st.builds(lambda start, length: slice(start, start + length), st.integers(0, 20), st.integers(1, 20))


@given(crops, crops)
def test_a_square_survives_the_trip_to_a_crop_and_back(crop, square):
    back = crop.to_photo(crop.from_photo(square, 64), 64)
    assert (back.x, back.y, back.side) == pytest.approx((square.x, square.y, square.side))


@given(crops)
def test_cutting_and_pasting_leave_positions_where_they_were(crop):
    ys, xs = np.mgrid[:300, :400].astype(np.float32) + 0.5
    inner = crop.widened(0.7).window(300, 400)
    for positions in (xs, ys):
        np.testing.assert_allclose(crop.paste(crop.cut(positions, 32), inner), positions[inner], atol=0.05)


def test_a_crop_past_the_edge_is_black_there():
    cut = Crop(0, 10, 20).cut(np.full((20, 20), 200, np.uint8), 20)
    assert (cut[:, :10] == 0).all() and (cut[:, 10:] == 200).all()


def test_extent_finds_crossings_between_pixels():
    top, bottom = extent(np.array([[-3.0], [1.0], [2.0], [1.0], [-1.0]]))
    assert (top, bottom) == pytest.approx((1.25, 4.0))


def test_extent_of_nothing_is_zero_and_of_everything_is_the_map():
    top, bottom = extent(np.stack([-np.ones((4, 3)), np.ones((4, 3))]))
    assert (bottom - top).tolist() == [0, 4]


def test_signed_distance_is_zero_between_the_last_pixel_in_and_the_first_out():
    mask = np.zeros((9, 9), bool)
    mask[:, 3:6] = True
    assert signed_distance(mask)[4].tolist() == [-2.5, -1.5, -0.5, 0.5, 1.5, 0.5, -0.5, -1.5, -2.5]


def test_a_square_from_10_to_20_fills_100_pixels():
    mask, window = fill_polygon(np.array([[10, 10], [20, 10], [20, 20], [10, 20]], float), 30, 30)
    assert mask.sum() == 100 and window == (slice(10, 20), slice(10, 20))


@given(st.integers(0, 10_000))
def test_polygons_fill_as_scikit_image_says(seed):
    rng = np.random.default_rng(seed)
    around = np.linspace(0, 2 * np.pi, 9, endpoint=False)
    points = rng.uniform(0, 40, 2) + rng.uniform(4, 25, (9, 1)) * np.column_stack([np.cos(around), np.sin(around)])
    centres = np.mgrid[:30, :40][::-1].reshape(2, -1).T + 0.5
    ours = reframe(*fill_polygon(points, 30, 40), (slice(0, 30), slice(0, 40)))
    assert (ours.ravel() == points_in_poly(centres, points)).all()


def test_an_ellipse_turns_clockwise_on_the_photo():
    assert ellipse(0, 0, 10, 1, 90)[0] == pytest.approx([0, 10])


@given(spans, spans, spans, spans)
def test_reframing_equals_going_through_the_whole_photo(a, b, c, d):
    whole = np.zeros((40, 40), int)
    whole[a, b] = np.arange(1, 1601).reshape(40, 40)[a, b]
    assert (reframe(whole[a, b], (a, b), (c, d)) == whole[c, d]).all()


def test_filling_closes_holes_and_can_drop_islands():
    big, island = oval(50, 50, 30, 30), oval(130, 20, 5, 5)
    ring = big & ~oval(50, 50, 10, 10)
    assert (filled(ring | island) == big | island).all()
    assert (filled(ring | island, largest_only=True) == big).all()


def test_every_piece_and_hole_is_traced_and_one_at_the_border_ends_on_it():
    levels = np.full((20, 30), -1.0)
    levels[2:12, 3:13], levels[5:9, 6:10], levels[15:, 25:] = 1, -1, 1
    ring, corner = level_pieces(levels)
    # Tracing between cells takes an eighth of a cell off each corner.
    assert (ring.area, len(ring.holes), corner.area, corner.holes) == (84, 1, 25 - 1 / 8, [])
    assert (corner.outline.min(0).tolist(), corner.outline.max(0).tolist()) == ([25, 15], [30, 20])
    assert level_pieces(np.zeros((4, 4))) == []
