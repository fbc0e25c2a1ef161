import numpy as np
import pytest
import SimpleITK as sitk
from hypothesis import given
from hypothesis import strategies as st

from cupdisc.fusion import PLAIN_FUSIONS, Drawings, lfc, majority, staple
from cupdisc.fusion.reliability import region
from helpers import HEIGHT, WIDTH, oval, overlap

each_fusion = pytest.mark.parametrize("fusion", PLAIN_FUSIONS.values(), ids=PLAIN_FUSIONS)
PICTURE = np.random.default_rng(0).integers(256, size=(HEIGHT, WIDTH, 3), dtype=np.uint8)


def raters(seed, count):
    rng = np.random.default_rng(seed)
    masks = np.array([[oval(*rng.normal([80, 60, size, size], 3)) for size in (32, 20)] for _ in range(count)])
    masks[:, 1] &= masks[:, 0]
    return masks


def test_majority_counts_a_tie_as_inside():
    drawn = np.array([[1, 1, 1, 0], [1, 1, 0, 0], [1, 0, 0, 0], [1, 0, 0, 0]])[:, None, None]
    fused = majority(Drawings(drawn))
    assert fused.label.ravel().tolist() == [1, 0.5, 0.25, 0]
    assert fused.mask.ravel().tolist() == [True, True, False, False]


@pytest.mark.parametrize(("seed", "count"), [(0, 3), (1, 6), (2, 20)])
def test_staple_matches_simpleitk_on_the_same_region(seed, count):
    drawn = raters(seed, count)[:, :1]
    ours, window = staple(Drawings(drawn)), region(drawn[:, 0])
    oracle = sitk.STAPLEImageFilter()
    theirs = oracle.Execute([sitk.GetImageFromArray(mask[0][window].astype(np.uint8)) for mask in drawn])
    np.testing.assert_allclose(ours.label[0][window], sitk.GetArrayFromImage(theirs), atol=2e-3)
    np.testing.assert_allclose(ours.raters["sensitivity"][:, 0], oracle.GetSensitivity(), atol=1e-3)
    np.testing.assert_allclose(ours.raters["specificity"][:, 0], oracle.GetSpecificity(), atol=1e-3)


@each_fusion
@given(seed=st.integers(0, 999), count=st.integers(1, 5))
def test_the_label_stays_between_the_outlines_with_the_cup_in_the_disc(fusion, seed, count):
    drawn = raters(seed, count)
    fused = fusion(Drawings(drawn, picture=PICTURE))
    assert (fused.label[1] <= fused.label[0]).all() and fused.label.min() >= 0 and fused.label.max() <= 1
    assert (drawn.all(0) <= fused.mask).all() and (fused.mask <= drawn.any(0)).all()


@each_fusion
def test_the_amount_of_background_changes_nothing(fusion):
    drawn, margins = raters(3, 4), ((0, 300), (0, 500))
    padded = fusion(Drawings(np.pad(drawn, ((0, 0), (0, 0), *margins)), picture=np.pad(PICTURE, (*margins, (0, 0)))))
    np.testing.assert_allclose(padded.label[:, :HEIGHT, :WIDTH], fusion(Drawings(drawn, picture=PICTURE)).label)


@each_fusion
def test_a_gap_is_not_a_vote_against(fusion):
    drawn = raters(4, 4)
    with_gap = fusion(Drawings(drawn, graded=np.arange(4)[:, None] > 0, picture=PICTURE))
    np.testing.assert_allclose(with_gap.label, fusion(Drawings(drawn[1:], picture=PICTURE)).label)
    assert all(np.isnan(view[0]).all() for view in with_gap.raters.values())


@each_fusion
@pytest.mark.parametrize("with_cup", [0, 1])
def test_most_raters_seeing_no_cup_gives_none(fusion, with_cup):
    drawn = raters(5, 4)
    drawn[with_cup:, 1] = False
    fused = fusion(Drawings(drawn, picture=PICTURE))
    assert fused.mask[0].any() and not fused.mask[1].any()


def test_lfc_lets_the_photo_settle_a_dispute():
    truth, stray = oval(80, 60, 30, 30), oval(92, 60, 30, 30)
    fused = lfc(Drawings(np.stack([truth, stray])[:, None], picture=np.where(truth, 200, 80).astype(np.uint8)))
    assert overlap(fused.mask[0], truth) > 0.99
    assert fused.raters["sensitivity"][0, 0] > fused.raters["sensitivity"][1, 0] + 0.1
