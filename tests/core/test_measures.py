import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from skimage.draw import polygon2mask

from cupdisc.geometry import Crop, contour, signed_distance
from cupdisc.images.header import Header, spacing_of
from cupdisc.tasks.fundus.measures.ddls import ddls_stage
from cupdisc.tasks.fundus.measures.measurements import measure
from cupdisc.tasks.fundus.measures.ratio import vcdr_of_masks
from helpers import oval

CROP = Crop(500, 300, 400)


def levels(*ovals):
    """Ellipses (dx, dy, across, down) about the crop's centre, on a grid of five pixels a cell."""
    y, x = (np.mgrid[:80, :80] + 0.5) * 5 - 200
    return np.stack([(1 - np.hypot((x - dx) / a, (y - dy) / b)) * min(a, b) / 5 for dx, dy, a, b in ovals])


@pytest.mark.parametrize(("cup_rows", "expected"), [(0, 0.0), (3, 0.3), (10, 1.0)])
def test_the_ratio_of_masks_is_cup_height_over_disc_height(cup_rows, expected):
    masks = np.zeros((2, 10, 6), bool)
    masks[0], masks[1, :cup_rows, 2:4] = True, True
    assert vcdr_of_masks(masks) == pytest.approx(expected)


@given(st.floats(90, 130), st.floats(90, 130), st.floats(0.25, 0.85), st.floats(0.25, 0.85))
def test_ellipses_give_their_known_measures(across, down, horizontal, vertical):
    found = measure(levels((7, -3, across, down), (7, -3, horizontal * across, vertical * down)), CROP)
    assert (found.vcdr, found.hcdr, found.acdr) == pytest.approx(
        (vertical, horizontal, vertical * horizontal), abs=0.006
    )
    assert (found.disc_x, found.disc_y) == pytest.approx((507, 297), abs=0.2)
    assert (found.disc_height_px, found.disc_width_px) == pytest.approx((2 * down, 2 * across), rel=0.002)
    assert found.disc_area_px2 == pytest.approx(np.pi * across * down, rel=0.003)
    assert found.disc_ovality == pytest.approx(max(across / down, down / across), abs=0.005)
    assert found.rim_narrowest == pytest.approx((1 - max(horizontal, vertical)) / 2, abs=0.006)


def test_millimetres_need_a_scale_and_respect_unequal_pixels():
    maps = levels((0, 0, 100, 100), (0, 0, 50, 50))
    assert measure(maps, CROP).disc_area_mm2 is None
    found = measure(maps, CROP, spacing=(0.01, 0.005))
    assert (found.disc_width_mm, found.disc_height_mm, found.rim_area_mm2) == pytest.approx(
        (2, 1, 0.375 * np.pi), rel=0.005
    )
    assert (found.disc_ovality, found.ddls_disc_size) == (pytest.approx(2, abs=0.01), "small")


def test_nasal_and_temporal_follow_the_eye_and_are_never_guessed():
    maps = levels((0, 0, 100, 100), (-12, -4, 72, 38))  # The cup leans left: temporal in a right eye.
    right, left, unknown = (measure(maps, CROP, eye) for eye in ("right", "left", ""))
    assert right.rim_inferior > right.rim_superior > right.rim_nasal > right.rim_temporal
    assert (right.isnt, right.rim_narrowest_sector, left.isnt, left.rim_narrowest_sector) == (
        True,
        "temporal",
        False,
        "nasal",
    )
    assert left.rim_nasal == right.rim_temporal
    assert unknown.rim_narrowest_degrees == pytest.approx(272, abs=4)
    assert (unknown.rim_nasal, unknown.rim_temporal, unknown.isnt, unknown.rim_narrowest_sector) == (None,) * 4


def test_no_cup_leaves_a_rim_of_half_the_diameter():
    found = measure(levels((0, 0, 100, 100), (900, 0, 5, 5)), CROP)
    assert (found.vcdr, found.cup_area_px2, found.ddls, found.rim_narrowest_degrees) == (0, 0, 1, None)
    assert found.rim_narrowest == pytest.approx(0.5, abs=0.002)


@pytest.mark.parametrize(
    ("narrowest", "degrees", "small", "average", "large"),
    [
        (0.45, 1, 2, 1, 1),
        (0.35, 1, 3, 2, 1),
        (0.2, 1, 4, 3, 2),
        (0.15, 1, 5, 4, 3),
        (0.05, 1, 6, 5, 4),
        (0, 40, 7, 6, 5),
        (0, 90, 8, 7, 6),
        (0, 120, 9, 8, 7),
        (0, 200, 10, 9, 8),
        (0, 300, 10, 10, 9),
    ],
)
def test_ddls_follows_the_published_table(narrowest, degrees, small, average, large):
    stages = [ddls_stage(narrowest, 0 if narrowest else degrees, size)[0] for size in (1.3, 1.8, 2.2, None)]
    assert stages == [small, average, large, average]


@pytest.mark.parametrize("scale", [1, 0.08, 0.0009, 0, -0.009, np.inf])
def test_an_impossible_scale_gives_no_millimetres_and_no_change_of_stage(scale):
    maps = levels((0, 0, 100, 100), (0, 0, 50, 50))
    for found in (
        measure(maps, CROP, spacing=spacing_of(scale)),
        measure(maps, CROP, header=Header(spacing=(scale, scale))),
    ):
        assert (found.row(), found.faults) == (measure(maps, CROP).row(), ("impossible_scale",))


def test_the_users_scale_comes_before_the_headers_and_an_empty_cell_is_none():
    maps, header = levels((0, 0, 100, 100), (0, 0, 50, 50)), Header(spacing=(1, 1))
    found = measure(maps, CROP, spacing=spacing_of(0.009), header=header)
    assert (found.disc_height_mm, found.faults) == (pytest.approx(1.8, abs=0.01), ())
    assert spacing_of(None) is spacing_of(np.nan) is None


@pytest.mark.parametrize(
    ("orientation", "turn"),
    [("RF", lambda a: a[:, :, ::-1]), ("LH", lambda a: a[:, ::-1]), ("FL", lambda a: a.swapaxes(1, 2))],
)
def test_sectors_are_the_eyes_however_the_header_says_that_the_photo_lies(orientation, turn):
    maps = levels((0, 0, 100, 100), (-12, -4, 72, 38))
    upright, found = measure(maps, CROP, "right"), measure(turn(maps), CROP, header=Header("right", None, orientation))
    for column in ("rim_inferior", "rim_superior", "rim_nasal", "rim_temporal", "isnt", "rim_narrowest_sector"):
        assert found.row()[column] == pytest.approx(upright.row()[column], abs=1e-3)
    assert found.faults == (("sideways",) if orientation == "FL" else ())


def test_isnt_orders_widths_and_not_their_shares_of_a_tall_disc():
    found = measure(levels((0, 0, 100, 130), (-3, -2, 50, 73)), CROP, "right")  # Rims of 59, 55, 53 and 47.
    assert found.isnt and found.rim_nasal > found.rim_inferior


@given(st.floats(-45, 45), st.floats(-45, 45), st.floats(10, 45))
def test_a_notched_or_crescent_cup_has_the_area_and_the_outline_of_its_pixels(x, y, radius):
    disc, cup, bite = (
        oval(*shape, (240, 240))
        for shape in [(120, 120, 100, 100), (120, 120, 60, 60), (120 + x, 120 + y, radius, radius)]
    )
    cup &= ~bite
    maps, crop = np.stack([signed_distance(disc), signed_distance(cup)]), Crop(120, 120, 240)
    found = measure(maps, crop)
    assert (found.cup_area_px2, found.acdr) == pytest.approx((cup.sum(), cup.sum() / disc.sum()), rel=0.002)
    if np.hypot(x, y) + radius > 62:  # The bite is no hole.
        assert (polygon2mask(cup.shape, contour(maps[1], crop)[:, ::-1] - 0.5) != cup).sum() < 0.01 * cup.sum()
