import numpy as np
import pandas as pd
import pingouin
import pytest
from hypothesis import given
from hypothesis.extra.numpy import arrays
from scipy import stats
from scipy.spatial import distance

from cupdisc.evaluation.agreement import icc, rater_effects, student_95
from cupdisc.metrics import (
    bootstrap,
    boundary_distance,
    calibration_error,
    dice,
    energy_distance,
    soft_dice,
    unsure_share,
)
from helpers import oval

masks = arrays(bool, (5, 6))


@given(masks, masks)
def test_dice_agrees_with_scipy(a, b):
    assert dice(a, b) == pytest.approx(100 * (1 - distance.dice(a.ravel(), b.ravel())) if (a | b).any() else 100)


def test_soft_dice_averages_five_levels():
    # Equal at 0.1 and 0.3; one of two pixels shared at 0.5 and 0.7; neither has any at 0.9.
    assert soft_dice(np.array([0.8, 0.4]), np.array([0.8, 0.8])) == pytest.approx((3 * 100 + 2 * 200 / 3) / 5)


def test_boundary_distance_of_concentric_circles_is_their_gap():
    assert boundary_distance(oval(80, 60, 40, 40), oval(80, 60, 30, 30)) == pytest.approx(10, abs=0.4)


def test_energy_distance_on_paper():
    left, both = np.array([[True, False]]), np.array([[True, True]])
    # Across: (0 + 1/2) / 2. Within ours: 0. Within theirs: (0 + 1/2 + 1/2 + 0) / 4.
    assert energy_distance(np.stack([left]), np.stack([left, both])) == pytest.approx(2 * 0.25 - 0.25)


@given(arrays(bool, (3, 4, 4)))
def test_a_set_of_outlines_has_no_energy_distance_from_itself(outlines):
    assert energy_distance(outlines, outlines[::-1]) == pytest.approx(0, abs=1e-6)


def test_calibration_error_ignores_agreed_background():
    chances, shares = np.array([0.75, 0.75, 0.25, 0.25]), np.array([1, 0, 0.5, 0])
    assert calibration_error(np.pad(chances, 500), np.pad(shares, 500)) == pytest.approx(0.125)


def test_bootstrap_matches_the_normal_interval_and_resamples_groups_whole():
    values = np.random.default_rng(0).normal(5, 2, 400)
    plain, doubled = (
        bootstrap(values.tolist()),
        bootstrap(np.repeat(values, 4).tolist(), np.repeat(range(400), 4).tolist()),
    )
    for found in (plain, doubled):
        assert found["high"] - found["low"] == pytest.approx(2 * 1.96 * stats.sem(values), rel=0.08)


def test_the_unsure_share_is_of_the_pixels_inside_and_unknown_without_any():
    assert unsure_share(np.array([0.05, 0.3, 0.6, 0.95, 1, 1])) == 2 / 4
    assert np.isnan(unsure_share(np.array([0.3, 0.3])))


def table_of(rng, photos, biases, noise=0.02):
    return rng.uniform(0.2, 0.8, (photos, 1)) + biases + rng.normal(0, noise, (photos, len(biases)))


def test_icc_matches_pingouin_on_complete_data():
    table = table_of(np.random.default_rng(0), 25, [0.1, 0, -0.05, 0.02], noise=0.06)
    long = pd.DataFrame(table).reset_index().melt("index")
    theirs = pingouin.intraclass_corr(long, "index", "variable", "value")["ICC"].iloc[1]  # Two-way, absolute, single.
    assert icc(table) == pytest.approx(theirs, abs=1e-6)


def test_icc_barely_moves_when_a_third_of_the_gradings_go():
    rng = np.random.default_rng(1)
    table = table_of(rng, 600, [0.1, 0, -0.05, 0.02], noise=0.06)
    assert icc(np.where(rng.random(table.shape) < 0.33, np.nan, table)) == pytest.approx(icc(table), abs=0.015)


def test_biases_are_not_confounded_by_who_graded_the_large_cups():
    table = table_of(np.random.default_rng(2), 300, [0.06, 0, -0.06])
    large = table[:, 1] > 0.5
    table[large, 0] = table[~large, 2] = np.nan
    assert np.nanmean(table[:, 0]) < np.nanmean(table[:, 2])
    assert rater_effects(table).bias == pytest.approx([0.06, 0, -0.06], abs=0.005)


def test_bias_intervals_cover_about_95_percent():
    rng, planted, hits = np.random.default_rng(3), np.array([0.05, 0, -0.05]), []
    for _ in range(300):
        table = table_of(rng, 40, planted, noise=[0.01, 0.05, 0.02])
        effects = rater_effects(np.where(rng.random(table.shape) < 0.25, np.nan, table))
        hits.append(np.abs(effects.bias - planted) <= effects.margin)
    assert np.mean(hits, 0) == pytest.approx([0.95] * 3, abs=0.04)


def test_raters_who_share_no_photo_form_separate_groups():
    nan = np.nan
    effects = rater_effects(np.array([[0.5, 0.3, nan, nan, nan], [nan, nan, 0.9, 0.8, nan], [nan, nan, nan, nan, 0.4]]))
    assert effects.groups == [[0, 1], [2, 3], [4]]
    assert effects.bias == pytest.approx([0.1, -0.1, 0.05, -0.05, nan], nan_ok=True)


def test_student_quantiles_match_scipy():
    freedom = np.array([1, 2, 3, 5, 10, 100])
    assert student_95(freedom) == pytest.approx(stats.t.ppf(0.975, freedom), rel=0.01)
