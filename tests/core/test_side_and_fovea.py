"""A disc of radius 100 at (500, 300), whose cup lies to the right, so that its rim is thinner there."""

import json
import math
from types import SimpleNamespace

import numpy as np
import pytest

from cupdisc.datasets.grading import Grading
from cupdisc.geometry import Crop
from cupdisc.images.photo import Photo
from cupdisc.tasks import FUNDUS
from cupdisc.tasks.fundus.locator.search import Location

Y, X = np.mgrid[:400, :400] + 0.5 - 200
LEVELS, CROP = np.stack([100 - np.hypot(X, Y), 50 - np.hypot(X - 20, Y)]), Crop(500, 300, 400)


def measured(eye="", shown="", sure=False, fovea=None, **header):
    photo = Photo(
        np.zeros((1, 1, 3), np.uint8), 1000, 1200, **{key.removeprefix("file_"): header[key] for key in header}
    )
    location = Location(CROP, 1, fovea=fovea, eye=shown, eye_sure=sure)
    return FUNDUS.measure(LEVELS, CROP, photo=photo, eye=eye, landmarks=location)


@pytest.mark.parametrize(
    ("known", "expected"),
    [
        ({}, ("", "", [])),
        ({"shown": "right"}, ("right", "picture", [])),
        ({"shown": "right", "orientation": "RF"}, ("left", "picture", [])),
        ({"shown": "right", "orientation": "LH"}, ("right", "picture", [])),
        ({"shown": "right", "orientation": "FL"}, ("", "", ["sideways"])),
        ({"shown": "right", "eye": "left"}, ("left", "given", [])),
        ({"shown": "right", "sure": True, "eye": "right"}, ("right", "given", [])),
        ({"shown": "right", "sure": True, "eye": "left"}, ("left", "given", ["eye_conflict"])),
        ({"shown": "right", "sure": True, "file_eye": "left"}, ("left", "dicom", ["eye_conflict"])),
        ({"shown": "right", "sure": True, "file_eye": "left", "orientation": "RF"}, ("left", "dicom", [])),
        ({"shown": "right", "sure": True, "file_eye": "left", "eye": "right"}, ("", "", ["eye_conflict"])),
    ],
)
def test_a_stated_side_comes_before_the_pictures(known, expected):
    found = measured(**known)
    assert (found.eye, found.eye_source, list(found.reasons)) == expected


def test_a_judged_side_gives_the_nasal_and_temporal_rim():
    right, left = measured(shown="right"), measured(shown="left")
    assert right.rim_nasal == left.rim_temporal < right.rim_temporal == left.rim_nasal


@pytest.mark.parametrize("x", [20, 980])
def test_sizes_are_in_distances_to_the_fovea(x):
    found = measured(fovea=(x, 440))  # 480 across and 140 down is 500 away.
    assert (found.fovea_x, found.fovea_y, found.disc_fovea_px) == pytest.approx((x, 440, 500), abs=0.01)
    assert found.disc_fovea_degrees == pytest.approx(math.degrees(math.atan(7 / 24)), abs=0.01)
    sizes = found.disc_height_df, found.disc_area_df2, found.rim_area_df2
    assert sizes == pytest.approx((0.4, 0.04 * math.pi, 0.03 * math.pi), rel=0.001)


def test_the_fovea_is_placed_on_the_eye_rather_than_on_its_pixels():
    assert measured(fovea=(980, 440), orientation="RH").disc_fovea_degrees == pytest.approx(-16.26, abs=0.01)
    wide = measured(fovea=(740, 440), spacing=(0.016, 0.008))
    assert (wide.disc_height_df, wide.disc_area_df2) == pytest.approx((0.4, 0.08 * math.pi), rel=0.001)


@pytest.mark.parametrize("fovea", [None, (620, 300)])
def test_no_fovea_or_one_beside_the_disc_gives_no_size(fovea):
    assert {value for column, value in measured(fovea=fovea).row().items() if "fovea" in column or "_df" in column} == {
        None
    }


def test_what_a_run_keeps_restates_its_row_and_measures_a_corrected_outline():
    table, seen = FUNDUS.tabulation(), {"shown": "right", "sure": True, "fovea": (20, 440)}
    first = measured("left", **seen)
    basis = json.loads(json.dumps(table.basis(SimpleNamespace(measurements=first))))
    flagged = table.restated(first.row(), basis, "left", None, lambda: None)
    assert (flagged["status"], flagged["reason_code"]) == ("review", "eye_conflict")
    expected = measured(**seen).row() | {"eye": "right", "status": "ok", "reason": "", "reason_code": ""}
    assert table.restated(flagged, basis, "", None, lambda: None) == expected
    drawn = table.of_drawing(Grading.of_masks(LEVELS > 0, window=(slice(100, 500), slice(300, 700))), "", None, basis)
    assert (drawn["eye"], drawn["disc_height_df"]) == ("right", pytest.approx(0.4, abs=0.002))
