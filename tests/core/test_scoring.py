from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from plain_helpers import LEFT, MIDDLE, NOTHING, SHAPE, box, manifest, mask
from result_helpers import blob, result_of

import cupdisc
from cupdisc.comparison.careless import regrown, with_careless
from cupdisc.datasets.cases import Case, open_record
from cupdisc.datasets.grading import Grading
from cupdisc.datasets.records import Findings, Record
from cupdisc.evaluation.job import score_result
from cupdisc.evaluation.scoring import Truth
from cupdisc.images.photo import Photo
from cupdisc.report.text import number
from cupdisc.tasks import FUNDUS, task_for
from helpers import oval

NODULE = task_for("nodule")
RATERS = ["set/a", "set/b", "set/c", "set/d"]
blobs = st.tuples(st.floats(0, 20), st.floats(4, 16), st.floats(-3, 6))
boxes = st.tuples(st.integers(0, 20), st.integers(0, 9), st.integers(0, 35), st.integers(0, 12))


def percent(a, b):
    return 200 * (a & b).sum() / (a.sum() + b.sum()) if a.any() or b.any() else 100


def apart(these, those):
    return np.mean([(a ^ b).sum() / max((a | b).sum(), 1) for a in these for b in those])


@given(st.lists(blobs, min_size=6, max_size=6), st.lists(boxes, min_size=4, max_size=4))
def test_scores_on_a_tight_window_are_those_of_the_whole_picture(predicted, places):
    drawn = np.array([box(top, top + height, left, left + width) for top, height, left, width in places])
    logits = np.array([[blob(*one)] for one in predicted])
    result = result_of(NODULE, SHAPE, logits[:4], logits[4:], RATERS)
    gradings = {rater: Grading.of_masks(own[None]) for rater, own in zip(RATERS, drawn, strict=True)}
    record = Record(Path("p.png"), "set", dict.fromkeys(RATERS), task=NODULE)
    scored = score_result(Truth(Case(record, Photo.of(np.zeros((*SHAPE, 3), np.uint8)), gradings)), result)

    votes, heads = drawn.sum(0), np.array([outline.probabilities[0] for outline in result.raters.values()])
    ours = heads >= 0.5
    expected = {
        "soft_dice": np.mean([percent(heads.mean(0) > x, votes / 4 > x) for x in (0.1, 0.3, 0.5, 0.7, 0.9)]),
        "energy_distance": 2 * apart(ours, drawn) - apart(ours, ours) - apart(drawn, drawn),
        "peer_dice": np.mean([percent(own, votes - own >= 2) for own in drawn]),
        "rater_dice": np.mean(list(map(percent, ours, drawn, strict=True))),
    }
    assert {name: scored.row()[f"{name}_nodule"] for name in expected} == pytest.approx(expected)
    for scores, outline in zip(scored.recurrences, result.recurrences, strict=True):
        assert scores["dice_nodule"] == pytest.approx(percent(outline.probabilities[0] >= 0.5, votes >= 2))
        assert scores["nodule_area_px2_reference"] == (votes >= 2).sum()


def test_a_careless_cup_grows_and_moves_by_shares_of_the_disc():
    shape, disc = (300, 300), oval(150, 150, 100, 100, (300, 300))
    drawn = Grading.of_masks(np.array([disc, oval(150, 150, 40, 40, shape)]))
    whole = (slice(0, 300), slice(0, 300))
    for shift, cup in (((0.1, -0.05), oval(170, 140, 56, 56, shape)), ((0.3, 0), oval(210, 150, 56, 56, shape) & disc)):
        masks = regrown(drawn, FUNDUS, shape, 0.08, shift).on(whole)
        assert (masks[0] == disc).all() and percent(masks[1], cup) > 99


def test_only_the_named_raters_training_outlines_are_spoilt(tmp_path):
    mask(tmp_path / "m.png", MIDDLE), mask(tmp_path / "l.png", LEFT), mask(tmp_path / "none.png", NOTHING)
    lines = ["p.png,a,m.png,{0}", "p.png,b,l.png,{0}", "p.png,c,none.png,{0}"]
    areas = {}
    for split in ("train", "val"):
        table = manifest(tmp_path, "\n".join(["photo,rater,mask,split", *lines]).format(split))
        (record,) = with_careless(cupdisc.read_datasets(table, structures="nodule"), ["a", "c"]).records
        first, again = (open_record(record, Findings()).gradings.values() for _ in range(2))
        assert [one.digest for one in first] == [one.digest for one in again]
        areas[split] = [one.masks.sum() for one in first]
    assert areas["val"] == [280, 150, 0] and areas["train"][1:] == [150, 0]
    assert areas["train"][0] == pytest.approx((14 + 0.16 * 17) * (20 + 0.16 * 17), rel=0.08)
    with pytest.raises(cupdisc.InputError, match="No rater"):
        with_careless(cupdisc.read_datasets(table, structures="nodule"), ["z"])


@pytest.mark.parametrize(
    ("value", "shown"), [(0.475, "0.48"), (0.47496, "0.48"), (0.4749, "0.47"), (-0.475, "-0.48"), (-0.001, "0.00")]
)
def test_numbers_round_as_a_spreadsheet_rounds_our_tables(value, shown):
    assert number(value) == shown
