import numpy as np
import pytest
from PIL import Image

import cupdisc
from cupdisc.tasks.plain.layout import Layout
from helpers import oval, overlap, rows


@pytest.fixture(scope="module")
def shapes(tmp_path_factory):
    """Synthetic 16-bit pictures of three structures, the last often absent, and a model of them."""
    folder = tmp_path_factory.mktemp("plain")
    manifest = cupdisc.synthesise(folder / "shapes", 60, structures="a,b,c")
    cupdisc.train(manifest, folder / "m", epochs=40)
    truths = rows(manifest.parent / "truth.csv")[4::5]
    model = cupdisc.load(folder / "m")
    return model, [
        (model.predict(manifest.parent / row["photo"]), np.asarray(Image.open(manifest.parent / row["mask"])))
        for row in truths
    ]


def test_training_recovers_the_shapes_and_what_is_absent(shapes):
    model, results = shapes
    assert model.structures == ("a", "b", "c") and {result.status for result, _ in results} == {"ok"}
    overlaps = [overlap(one.mask == k, truth == k) for one, truth in results for k in (1, 2, 3) if (truth == k).any()]
    assert np.mean(overlaps) > 0.9
    there = [bool((truth == 3).any()) for _, truth in results]
    assert [result.measurements.c_present for result, _ in results] == there and 0 < sum(there) < len(there)
    assert [result.measurements.c_area_px2 > 0 for result, _ in results] == there
    assert results[0][0].consensus.probabilities.shape == (3, 96, 128)


def test_training_recovers_the_planted_habits(shapes):
    for rater, radius in (("exact", 1), ("generous", 1.1), ("strict", 0.92)):
        areas = [result.raters[rater].a_area_px2 / (truth == 1).sum() for result, truth in shapes[1]]
        assert np.mean(areas) == pytest.approx(radius**2, abs=0.07)


def test_a_picture_in_other_units_is_for_review(shapes):
    assert shapes[0].predict(np.full((96, 128), 200, np.uint8)).reason_code == "unfamiliar"


@pytest.mark.parametrize(("place", "habit", "symmetric"), [(0, 0, True), (18, 0, False), (0, 4, False)])
def test_pictures_are_mirrored_only_where_no_structure_or_rater_keeps_to_a_side(place, habit, symmetric):
    rng = np.random.default_rng(0)
    centres = rng.uniform(-12, 12, (30, 2)) + np.array([40 + place, 40])
    masks = [np.stack([oval(x + shift, y, 6, 6, (80, 80)) for shift in (0, habit)]) for x, y in centres]
    data = cupdisc.from_arrays(rng.normal(-600, 50, (30, 80, 80)), masks, structures="spot")
    assert Layout.of(cupdisc.read_datasets(data).records).symmetric == (symmetric, True)
