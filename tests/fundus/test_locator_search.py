"""The search, with a stand-in for the network that reads drawn eyes exactly: white discs and a blue fovea."""

from dataclasses import astuple
from pathlib import Path

import cv2
import numpy as np
import pytest

from cupdisc import modelfile
from cupdisc.geometry import Crop
from cupdisc.images.photo import Photo, as_photo
from cupdisc.inference.runtime import Graph
from cupdisc.tasks.fundus.locator.faults import FAULTS, faults_of
from cupdisc.tasks.fundus.locator.search import Locator
from helpers import rows

RETINA = (180, 80, 40)
FORMAT_1 = Path(__file__).parents[1] / "formats/1/model.cupdisc"


class StandIn:
    def __init__(self, chance=lambda side: 0.99, side_logit=6.0, on_its_side=-6.0):
        self.chance, self.side_logit, self.on_its_side, self.passes = chance, side_logit, on_its_side, 0

    def __call__(self, given):
        self.passes += 1
        red, green, blue = given["picture"][0]
        discs = [(self.chance(blob[2]), blob) for blob in blobs(green > 167)] + [(0.0, (0.5, 0.5, 0.2))] * 2
        foveas = blobs(blue > red + 20)
        left_eye = self.side_logit * np.sign(foveas[0][0] - discs[0][1][0]) if foveas else 0.01
        said = {
            "chance": discs[0][0],
            "square": discs[0][1],
            "rival_chance": discs[1][0],
            "rival_square": discs[1][1],
            "fovea_chance": float(bool(foveas)),
            "fovea": foveas[0][:2] if foveas else (0, 0),
            "traits": (left_eye, self.on_its_side, -6, -6),
        }
        return {name: np.array([value]) for name, value in said.items()}


def blobs(mask):
    _, _, stats, centres = cv2.connectedComponentsWithStats(mask.view(np.uint8))
    found = [
        np.append(centre + 0.5, 2 * (area / np.pi) ** 0.5) for centre, area in zip(centres, stats[:, 4], strict=True)
    ]
    return [tuple(blob / len(mask)) for blob in found[1:]]


def eye(disc=(130, 290), fovea=(330, 310), radius=40):
    pixels = cv2.circle(np.zeros((600, 600, 3), np.uint8), (300, 300), 298, RETINA, -1)
    if fovea:
        cv2.circle(pixels, fovea, 15, (0, 0, 255), -1)
    return cv2.circle(pixels, disc, radius, (255, 255, 255), -1) if disc else pixels


def find(pixels, graph=None):
    return Locator(graph or StandIn(), 128).find(Photo.of(pixels))


@pytest.mark.parametrize(("chance", "passes"), [(0.99, 1), (0.9, 4)])
@pytest.mark.parametrize("side", ["left", "right"])
def test_disc_fovea_and_side_are_in_the_photos_pixels_and_only_doubt_costs_passes(side, chance, passes):
    graph, step = StandIn(lambda _: chance), 1 if side == "left" else -1
    found = find(np.pad(eye()[:, ::step], ((30, 0), (100, 0), (0, 0))), graph)
    assert astuple(found.disc) == pytest.approx((400 - step * 170, 320, 80), abs=4)
    assert found.fovea == pytest.approx((400 + step * 30, 340), abs=4)
    assert (found.eye, found.faults, graph.passes) == (side, (), passes)


def test_what_is_unsure_or_out_of_frame_is_left_empty():
    assert find(eye(), StandIn(side_logit=0.5)).eye == ""
    assert find(eye(fovea=None)).fovea is None
    assert find(eye(disc=None)) is None


def test_a_blob_that_closer_views_deny_is_no_disc():
    assert find(eye(), StandIn(lambda side: 0.8 if side < 0.2 else 0.01)) is None


def test_asking_again_gives_the_next_disc():
    pixels = cv2.circle(eye(), (450, 400), 30, (255, 255, 255), -1)
    graph = StandIn(lambda side: 0.8)
    places = [found.disc.x for found in Locator(graph, 128).candidates(Photo.of(pixels))]
    assert places == pytest.approx([130, 450], abs=4)


@pytest.mark.parametrize("stack", [np.hstack, np.vstack])
@pytest.mark.parametrize("second", [eye()[:, ::-1], eye(disc=None)], ids=["with a disc", "without"])
def test_two_eyes_in_one_frame_are_a_fault_with_no_side(stack, second):
    found = find(stack([eye(), second]))
    assert (found.faults, found.eye, found.fovea) == (("two_eyes",), "", None)


def test_a_photo_on_its_side_is_a_fault_with_no_side():
    found = find(eye(), StandIn(on_its_side=5.0))
    assert (found.faults, found.eye) == (("on_its_side",), "")


def test_a_small_disc_is_a_wide_field_only_where_the_retina_goes_on():
    assert find(eye((260, 300), (320, 300), radius=12)).faults == ("wide_field",)
    screen = np.full((1080, 1920, 3), 60, np.uint8)
    screen[:50], screen[:, :200], screen[200:800, 400:1600] = 120, 100, np.pad(eye(), ((0, 0), (300, 300), (0, 0)))
    found = find(screen)
    assert astuple(found.disc) == pytest.approx((830, 490, 80), abs=4) and (found.faults, found.eye) == ((), "left")


@pytest.mark.parametrize(
    ("colour", "traits", "expected"),
    [
        ((200, 120, 60), {"swapped_channels": 5, "red_channel": 5}, ()),
        ((60, 120, 200), {}, ("swapped_channels",)),
        ((120, 130, 150), {"swapped_channels": 5}, ("swapped_channels",)),
        ((120, 130, 150), {"swapped_channels": -5}, ()),
        ((200, 0, 0), {}, ("red_channel",)),
        ((200, 200, 200), {"red_channel": 5}, ("red_channel",)),
        ((200, 200, 200), {"red_channel": -5}, ()),
        ((200, 200, 200), {}, ()),
        ((0, 200, 0), {"swapped_channels": 5}, ()),
    ],
)
def test_a_fault_of_colour_needs_the_levels_as_well_as_the_texture(colour, traits, expected):
    photo = Photo.of(np.full((100, 100, 3), colour, np.uint8))
    assert faults_of(photo, Crop(50, 50, 100), Crop(50, 50, 20), traits, two_eyes=False) == expected
    assert set(expected) <= FAULTS.keys()


def test_a_graph_of_format_1_finds_the_disc_alone():
    graph = Graph(modelfile.read_part(FORMAT_1, modelfile.read_card(FORMAT_1), modelfile.LOCATOR), threads=1)
    found = Locator(graph, 128).find(as_photo(FORMAT_1.parent / "photos/a/1.jpg"))
    measured = rows(FORMAT_1.parent / "run/measurements.csv")[0]
    assert astuple(found.disc) == pytest.approx(
        [float(measured[name]) for name in ("disc_x", "disc_y", "disc_height_px")], abs=15
    )
    assert (found.eye, found.fovea, found.faults) == ("", None, ())
    assert Locator(graph, 128).find(Photo.of(np.zeros((300, 300, 3), np.uint8))) is None
