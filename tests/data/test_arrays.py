"""Data sets and outlines that a program gives."""

import gc
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from plain_helpers import LEFT, MIDDLE, NOTHING, SHAPE, assert_masks, opened

import cupdisc
from cupdisc.datasets.given import grading_of
from cupdisc.tasks import FUNDUS, task_for
from helpers import HEIGHT, WIDTH, labels, painted, save

PICTURES = np.random.default_rng(0).normal(-500, 300, (2, *SHAPE))
MASKS = np.array([[LEFT, MIDDLE, LEFT], [NOTHING, MIDDLE, NOTHING]])
WHOLE = (slice(0, HEIGHT), slice(0, WIDTH))


@pytest.mark.parametrize(
    "masks",
    [
        MASKS,
        MASKS[:, :, None],
        [list(255 * own.astype(np.uint8)) for own in MASKS],
        dict(zip("abc", MASKS.swapaxes(0, 1), strict=True)),
        [dict(zip("abc", own, strict=True)) for own in MASKS],
    ],
)
def test_arrays_go_where_a_path_does_and_know_their_structures(tmp_path, masks):
    data = cupdisc.from_arrays(PICTURES, masks, structures="spot", raters=list("abc"), split="val", patients=[7, 8])
    assert cupdisc.check(data).raters["arrays/c"] == {"photos": 2, "val": 2, "no spot": 1}
    records = cupdisc.read_datasets(data).records
    assert [record.patient for record in records] == ["7", "8"]
    assert np.array_equal(np.load(records[1].photo), PICTURES[1])
    first, second = opened(cupdisc.fuse(data, tmp_path / "out")).values()
    assert_masks(first, LEFT), assert_masks(second, NOTHING)


def test_results_outlive_the_arrays(tmp_path):
    data = cupdisc.from_arrays(PICTURES, [[[LEFT, MIDDLE], None], [None, {"b": LEFT}]], structures=["a", "b"])
    folder, written = Path(data), cupdisc.convert(data, tmp_path / "out")
    del data
    gc.collect()
    assert not folder.exists()
    found = opened(written)
    assert found.keys() == {("00000.npy", "rater1"), ("00001.npy", "rater2")}
    assert_masks(found["00000.npy", "rater1"], LEFT, MIDDLE), assert_masks(found["00001.npy", "rater2"], None, LEFT)


@pytest.mark.parametrize(
    ("pictures", "masks", "options", "words"),
    [
        (PICTURES, MASKS[:1], {}, "2 pictures, but 1 of masks"),
        (PICTURES, MASKS, {"raters": ["a", "b"]}, "3 masks for 2 raters"),
        (PICTURES, MASKS, {"split": ["train"]}, "1 of split"),
        (PICTURES, MASKS, {"split": ["train", "later"]}, "train, val or test"),
        (PICTURES, MASKS[..., :9], {}, "picture 0 by rater1: the mask is 9 by 24"),
        (np.zeros((2, 9, *SHAPE)), MASKS, {}, "each slice"),
    ],
)
def test_arrays_that_do_not_fit(pictures, masks, options, words):
    with pytest.raises(cupdisc.InputError, match=words):
        cupdisc.from_arrays(pictures, masks, structures="spot", **options)


def test_eyes_as_arrays():
    data = cupdisc.from_arrays([Image.new("RGB", (WIDTH, HEIGHT))], [painted([255, 128, 0])])
    assert_masks(opened(data)["00000.npy", "rater1"], labels() > 0, labels() == 2)


@pytest.mark.parametrize("cup", [True, False])
@pytest.mark.parametrize(
    "values", [[0, 1, 2], [255, 128, 0], [0, 128, 255], [0, 255, 128], [[0] * 3, [255, 0, 0], [0, 255, 0]]]
)
def test_drawn_discs_in_any_usual_values(tmp_path, values, cup):
    shapes = {} if cup else {"cup": None}
    expected = [labels(**shapes) > 0, labels(**shapes) == 2]
    for drawn in (painted(values, **shapes), save(tmp_path / "m.png", painted(values, **shapes))):
        grading = grading_of(drawn, (HEIGHT, WIDTH), FUNDUS, "ann")
        assert np.array_equal(grading.on(WHOLE), expected) and grading.graded == (True, True)


def test_drawn_discs_as_a_mask_each(tmp_path):
    disc, cup = labels() > 0, labels() == 2
    for drawn in (
        np.array([disc, cup]),
        [disc & ~cup, 255 * cup],
        {"disc": save(tmp_path / "d.png", disc), "cup": cup},
    ):
        grading = grading_of(drawn, (HEIGHT, WIDTH), FUNDUS, "ann")
        assert np.array_equal(grading.on(WHOLE), [disc, cup])
        assert grading.quantities(FUNDUS) == {"vcdr": 36 / 72}
    assert np.array_equal(grading_of(disc, (HEIGHT, WIDTH), FUNDUS, "ann").on(WHOLE), [disc, disc & False])
    assert np.isnan(grading_of([disc, None], (HEIGHT, WIDTH), FUNDUS, "ann").quantities(FUNDUS)["vcdr"])


def test_only_the_quantities_of_an_ungraded_structure_are_unknown():
    task = task_for("a,b,c")
    found = grading_of([LEFT, None, NOTHING], SHAPE, task, "ann").quantities(task)
    assert list(found.values()) == pytest.approx([150, np.nan, 0], nan_ok=True)


@pytest.mark.parametrize(
    ("drawn", "words"),
    [
        (labels().T, "ann: the mask is 120 by 160"),
        (0 * labels(), "no disc"),
        (np.zeros((4, HEIGHT, WIDTH)), "has the shape"),
        ({"rim": labels()}, "'rim' is no structure"),
        ([labels() == 2, labels() > 0], "swapped"),
        (None, "Give an array"),
        ("missing.png", "no such file"),
    ],
)
def test_drawings_that_cannot_be_used(drawn, words):
    with pytest.raises(cupdisc.InputError, match=words):
        grading_of(drawn, (HEIGHT, WIDTH), FUNDUS, "ann")


def test_self_fusion_follows_its_panel_and_needs_a_model_of_the_same_structures(tmp_path):
    example = Path(cupdisc.__file__).parent / "data/example.jpg"
    eyes, cups = cupdisc.from_arrays([example], [cupdisc.load().predict(example).mask]), {}
    for panel in ("riga/r4", "riga/r5"):
        (fused,) = opened(cupdisc.fuse(eyes, tmp_path / panel, method="self", panel=panel)).values()
        cups[panel] = fused[0][1].sum()
    assert cups["riga/r4"] > cups["riga/r5"]  # The most generous of RIGA's raters, and the strictest.
    with pytest.raises(cupdisc.InputError, match="--panel is for --method self"):
        cupdisc.fuse(eyes, tmp_path / "out", panel="riga/r4")
    with pytest.raises(cupdisc.InputError, match="outlines disc, cup, and the raters spot"):
        cupdisc.fuse(cupdisc.from_arrays(PICTURES, MASKS, structures="spot"), tmp_path / "out", method="self")
