import copy
from dataclasses import astuple, replace
from pathlib import Path

import cv2
import numpy as np
import pytest
import safetensors.torch
import torch
from accelerate import Accelerator
from hypothesis import given
from hypothesis import strategies as st

from cupdisc import modelfile
from cupdisc.api.predict import EXAMPLE
from cupdisc.errors import InputError
from cupdisc.geometry import Crop
from cupdisc.images.photo import as_photo
from cupdisc.inference.runtime import Graph, as_batch
from cupdisc.tasks.fundus.cameras import another_camera
from cupdisc.tasks.fundus.locator import examples, training, views
from cupdisc.tasks.fundus.locator.examples import Example
from cupdisc.tasks.fundus.locator.network import LEAST_LESSONS, LocatorNetwork
from cupdisc.tasks.fundus.locator.photos import TrainingPhoto, with_labels
from cupdisc.tasks.fundus.locator.pseudo_labels import as_pictures, pseudo_labelled
from cupdisc.tasks.fundus.locator.views import VIEW_SIZE, Framing
from cupdisc.training.checkpoint import Checkpoint
from cupdisc.training.data.cache import private_cache
from cupdisc.training.data.ungraded import read_ungraded

FORMAT_1 = Path(__file__).parents[1] / "formats/1/model.cupdisc"
GRADED = TrainingPhoto(EXAMPLE, "example", Crop(225, 640, 205))
VIEW = as_photo(EXAMPLE).field(VIEW_SIZE)[0]


def part_of(model, name):
    return modelfile.read_part(model, modelfile.read_card(model), name)


def network_of(model):
    stored = safetensors.torch.load(part_of(model, modelfile.WEIGHTS))
    network = LocatorNetwork(pretrained=False)
    network.start_from({name.removeprefix("locator."): stored[name] for name in stored if name.startswith("locator.")})
    return network.eval()


@pytest.fixture(scope="module")
def disc_finder():
    """A network that finds discs, and whose other heads count as untrained."""
    network = network_of(modelfile.BUNDLED)
    network.lessons.zero_()
    return network


@pytest.fixture
def network(disc_finder, monkeypatch):
    monkeypatch.setattr(training, "BATCH", 4)
    monkeypatch.setattr(examples, "SYNTHETIC_EYES", 1)
    return copy.deepcopy(disc_finder)


def train(network, folder, graded, ungraded=(), steps=3):
    checkpoint = Checkpoint(folder / "checkpoint", network, "", "")
    if checkpoint.path.exists():
        checkpoint.load(any_length=False)
    with private_cache() as cache:
        training.train_locator(network, graded, ungraded, cache, Accelerator(), checkpoint, 0, steps=steps)
    return checkpoint


def said_by(network):
    with torch.no_grad():
        return network.cpu().eval()(as_pictures([VIEW]))


def test_format_1_weights_find_the_same_disc_and_their_new_heads_say_nothing():
    old = Graph(part_of(FORMAT_1, modelfile.LOCATOR), 1)({"picture": as_batch(VIEW)})
    new = said_by(network_of(FORMAT_1))
    assert new.square.numpy() == pytest.approx(old["square"], abs=0.002)
    assert not new.traits.any() and not new.fovea_chance.any()


def test_a_disc_counts_as_found_only_where_it_was_drawn(disc_finder):
    assert training.discs_found(disc_finder, [GRADED, replace(GRADED, disc=Crop(700, 640, 205))]) == 50


def test_the_graph_says_what_the_network_does(network):
    network.lessons += LEAST_LESSONS
    exported = Graph(network.as_onnx(), 1)({"picture": as_batch(VIEW)})
    assert exported["traits"].all()
    for name, value in said_by(network)._asdict().items():
        assert exported[name] == pytest.approx(value.numpy(), abs=1e-3), name


def test_tuning_without_sides_or_foveas_moves_the_disc_and_forgets_neither(network, tmp_path):
    network.lessons += LEAST_LESSONS
    before = copy.deepcopy(network.state_dict())
    train(network, tmp_path, [GRADED])
    changed = {name for name, tensor in network.cpu().state_dict().items() if not tensor.equal(before[name])}
    assert changed and all(name.startswith("head.") for name in changed)


def test_a_few_sides_and_foveas_teach_nothing_and_enough_do(network, tmp_path, monkeypatch):
    labelled = replace(GRADED, eye="left", fovea=(705, 715))
    train(network, tmp_path, [labelled])
    assert network.lessons[0] == network.lessons[-1] == 0
    monkeypatch.setattr(training, "LEAST_LABELLED", 1)
    (tmp_path / "checkpoint").unlink()
    train(network, tmp_path, [labelled])
    assert network.lessons.all()


def test_self_training_carries_on_from_the_round_that_was_cut_short(network, tmp_path, monkeypatch):
    ungraded, unbroken, fit = [TrainingPhoto(EXAMPLE, "ungraded")], copy.deepcopy(network), training.fit
    (tmp_path / "unbroken").mkdir()
    assert len(train(unbroken, tmp_path / "unbroken", [GRADED], ungraded).position.finished) == 3
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(training, "fit", lambda stage, *rest: 1 / 0 if "2" in stage.name else fit(stage, *rest))
        train(copy.deepcopy(network), tmp_path, [GRADED], ungraded)
    train(network, tmp_path, [GRADED], ungraded)
    assert said_by(network).square.numpy() == pytest.approx(said_by(unbroken).square.numpy(), abs=1e-4)


def test_a_pseudo_label_is_given_only_where_there_is_a_disc_and_never_over_a_known_label(disc_finder):
    with private_cache() as cache:
        (known,) = examples.prepare([replace(GRADED, fovea=(705, 715))], cache)
        found = pseudo_labelled(replace(known, disc=None), disc_finder)
        assert astuple(found.disc) == pytest.approx(astuple(known.disc), abs=0.03)
        assert (found.eye, found.fovea) == ("left", known.fovea)
        assert pseudo_labelled(known, disc_finder).disc == known.disc
        unknown = pseudo_labelled(replace(known, fovea=None), disc_finder)
        assert (unknown.eye, unknown.fovea) == ("", None)  # Those heads are untrained.
    assert pseudo_labelled(Example(lambda: np.zeros((448, 448, 3), np.uint8), "", None), disc_finder).disc is None


@given(st.floats(0.7, 2), st.floats(-3, 3), st.booleans(), st.booleans(), st.floats(0.7, 1.4))
def test_a_point_of_the_field_is_drawn_where_the_framing_says(side, turn, mirrored, upside_down, stretch):
    framing, point = Framing(0.45 + 0.5j, side, turn, mirrored, upside_down, stretch), 0.6 + 0.4j
    field = np.zeros((400, 400), np.uint8)
    field[150:170, 230:250] = 255
    moments = cv2.moments(framing.cut(field))
    drawn = complex(moments["m10"], moments["m01"]) / moments["m00"] + 0.5 + 0.5j
    assert abs(drawn - VIEW_SIZE * framing.to_view(point)) < 0.2
    assert framing.to_field(framing.to_view(point)) == pytest.approx(point)


def test_the_labels_of_random_views_agree_with_each_other():
    example = Example(lambda: np.full((64, 64, 3), 99, np.uint8), "", Crop(0.2, 0.5, 0.14), "left", 0.55 + 0.5j)
    rng = np.random.default_rng(0)
    drawn = [views.random_view(lambda: example, rng) for _ in range(300)]
    assert {len(view.discs) for view in drawn} == {0, 1, 2}
    single = [view for view in drawn if not np.isnan(view.on_its_side)]
    assert len(single) > 150 and {view.left_eye for view in single if not view.on_its_side} == {True, False}
    for view in single:
        towards = view.fovea - complex(view.discs[0].x, view.discs[0].y)
        assert view.on_its_side == (abs(towards.imag) > abs(towards.real))
        assert np.isnan(view.left_eye) if view.on_its_side else view.left_eye == (towards.real > 0)


def test_another_camera_changes_the_look_but_not_the_photo_given():
    rng, before = np.random.default_rng(0), VIEW.copy()
    changed = [another_camera(VIEW, rng) for _ in range(100)]
    assert all(picture.shape == VIEW.shape and picture.dtype == np.uint8 for picture in changed)
    assert np.array_equal(VIEW, before) and np.std([picture.mean() for picture in changed]) > 5


def test_ungraded_photos_get_the_side_and_the_fovea_that_their_table_gives(tmp_path):
    table = tmp_path / "photos.csv"
    table.write_text("photo,split,eye,fovea_x,fovea_y\na.jpg,train,OD,10.5,20\nb.jpg,val,,,\nc.jpg,,,0,0\n", "utf-8")
    photos = with_labels(read_ungraded([table, EXAMPLE], held_out=()))
    assert [(photo.path.name, photo.eye, photo.fovea) for photo in photos] == [
        ("a.jpg", "right", (10.5, 20)),
        ("c.jpg", "", None),
        (EXAMPLE.name, "", None),
    ]
    table.write_text("photo,fovea_x,fovea_y\na.jpg,10,\n", "utf-8")
    with pytest.raises(InputError, match=r"row 2.*fovea_y"):
        with_labels(read_ungraded([table], held_out=()))
