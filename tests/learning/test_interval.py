import numpy as np
import pytest
from scipy import stats

from cupdisc.inference.interval import CAUTIOUS_NOISE, HeldOut, interval, noise_factor


def test_one_raters_interval_is_the_logistics():
    assert interval(0.5, np.array([0.5]), 0.03, 1) == pytest.approx(stats.logistic(0.5, 0.03).interval(0.9), abs=1e-3)


def test_an_interval_holds_the_consensus_and_stays_in_range():
    assert interval(0.9, np.array([0.02]), 0.03, 1) == (0, 0.9)


def patients(count, rng, photos=1):
    """Six raters with habits, who share each patient's error."""
    habits = np.linspace(-0.06, 0.06, 6)
    return [
        HeldOut(patient, 0.5, 0.5 + habits, 0.04, drawn)
        for patient in range(count)
        for drawn in [0.5 + habits + rng.normal(0, 0.04) + rng.normal(0, 0.02, 6)] * photos
    ]


def test_the_calibrated_interval_covers_new_patients():
    rng = np.random.default_rng(0)
    factors = [noise_factor(patients(40, rng), 1) for _ in range(12)]
    coverage = np.mean([new.coverage(factor, 1) for factor in factors for new in patients(150, rng)])
    assert 0.9 <= coverage <= 0.94


def test_more_photos_of_the_same_patients_are_no_more_evidence():
    once, often = (noise_factor(patients(12, np.random.default_rng(0), photos), 1) for photos in (1, 9))
    assert once == often
    assert noise_factor(patients(3, np.random.default_rng(0), photos=30), 1) >= CAUTIOUS_NOISE == noise_factor([], 1)
