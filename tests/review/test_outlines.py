import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from plain_helpers import FRAME, LEFT, MIDDLE, NOTHING, SHAPE, box

from cupdisc.datasets.grading import Grading, whole_picture
from cupdisc.errors import InputError
from cupdisc.review.outlines import Origin, Outline, Ring, digests, finished, painted, traced
from cupdisc.review.raters import dispute
from cupdisc.tasks import FUNDUS, PlainTask
from helpers import CUP, DISC, HEIGHT, WIDTH, oval

PLAIN = PlainTask(("a", "b"))


def square(left, top, right, bottom, hole=False):
    return Ring([(left, top), (right, top), (right, bottom), (left, bottom)], hole)


def round_trip(masks, task):
    outline = traced(Grading.of_masks(masks), Origin())
    return painted(outline, masks.shape[1:], task).on(whole_picture(masks.shape))


@given(arrays(bool, (2, 9, 12), elements=st.booleans(), fill=st.nothing()))
def test_any_masks_come_back_from_their_rings(masks):
    assert np.array_equal(round_trip(masks, PLAIN), masks)


def test_so_do_an_island_in_a_hole_an_absent_structure_and_a_disc():
    for masks, task in (([FRAME, NOTHING], PLAIN), ([LEFT, MIDDLE], PLAIN), ([oval(*DISC), oval(*CUP)], FUNDUS)):
        assert np.array_equal(round_trip(np.array(masks), task), masks)


def test_rings_follow_the_shape_and_not_the_pixels_steps():
    (ring,), _ = traced(Grading.of_masks(np.array([oval(70, 55, 40, 40)] * 2)), Origin()).rings
    length = np.linalg.norm(np.array(ring.points) - np.roll(ring.points, 1, 0), axis=1).sum()
    assert length == pytest.approx(2 * np.pi * 40, rel=0.015)  # Through the edges' midpoints it is 5% more.


def test_rings_are_painted_in_order_and_cut_at_the_border():
    rings = [square(-5, 2, 15, 12), square(10, 6, 30, 20), square(2, 4, 6, 8, hole=True), square(3, 5, 4, 6)]
    masks = painted(Outline([rings, []], [True, True]), SHAPE, PLAIN).on(whole_picture(SHAPE))
    assert np.array_equal(masks, [(LEFT | MIDDLE) & ~box(4, 8, 2, 6) | box(5, 6, 3, 4), NOTHING])


def test_a_cup_is_cut_to_its_disc():
    outline = Outline([[square(10, 10, 30, 30)], [square(20, 20, 90, 90)]], [True, True])
    grading = finished(painted(outline, (HEIGHT, WIDTH), FUNDUS), FUNDUS)
    assert grading.masks.sum((1, 2)).tolist() == [400, 100]
    assert grading.quantities(FUNDUS) == {"vcdr": 0.5}


def test_what_must_be_there_is_asked_for():
    outline = Outline([[], []], [True, True])
    assert finished(painted(outline, SHAPE, PLAIN), PLAIN).empty
    with pytest.raises(InputError, match="No disc is drawn"):
        finished(painted(outline, SHAPE, FUNDUS), FUNDUS)


def test_an_outline_is_untouched_until_a_graded_pixel_changes():
    origin = Origin("model", digests(Grading.of_masks(np.array([LEFT, MIDDLE]))))
    assert origin.is_untouched(Grading.of_masks(np.array([LEFT, MIDDLE])))
    assert origin.is_untouched(Grading.of_masks(np.array([LEFT, NOTHING]), [True, False]))
    assert not origin.is_untouched(Grading.of_masks(np.array([LEFT, MIDDLE | box(0, 1, 0, 1)])))
    assert not Origin().is_untouched(Grading.of_masks(np.array([LEFT, MIDDLE])))


def test_dispute_is_one_minus_dice_over_pairs():
    a, b, empty = (Grading.of_masks(mask[None]) for mask in (box(0, 4, 0, 10), box(0, 4, 5, 15), NOTHING))
    assert (dispute([a]), dispute([a, a]), dispute([a, b]), dispute([empty, empty])) == (0, 0, 0.5, 0)
    assert dispute([a, empty]) == dispute([a, None]) == 1
    assert dispute([a, a, b]) == pytest.approx(1 / 3)
