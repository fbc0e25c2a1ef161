import json
import zipfile

import cv2
import numpy as np
import pytest
import skimage.data
from PIL import Image, ImageDraw

import cupdisc
from cupdisc.api.predict import EXAMPLE
from cupdisc.modelfile import BUNDLED

PIXELS = np.asarray(Image.open(EXAMPLE))
X, Y, DIAMETER = 225, 640, 205  # The example's disc, read off the picture.


def test_the_example_is_measured_where_its_disc_is(example):
    found = example.measurements
    assert example.status == "ok" and example.quality > 0.5
    assert (found.disc_x, found.disc_y, found.disc_height_px) == pytest.approx((X, Y, DIAMETER), abs=30)
    assert 0.1 < found.vcdr_low < found.vcdr < found.vcdr_high < 0.8


def test_the_maps_the_mask_and_the_ratio_agree(example):
    assert example.disc.shape == PIXELS.shape[:2] and (example.cup <= example.disc).all()
    assert (example.mask == (example.disc >= 0.5).astype(int) + (example.cup >= 0.5)).mean() > 0.99999
    assert (example.mask == 2).any(1).sum() / example.mask.any(1).sum() == pytest.approx(
        example.measurements.vcdr, abs=0.01
    )
    assert len(example.recurrences) == 4 and (example.recurrences[-1].cup == example.cup).all()


@pytest.mark.parametrize(
    "same_eye",
    [
        Image.open(EXAMPLE),
        PIXELS[:, ::-1],
        cv2.resize(PIXELS, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA),
        np.pad(PIXELS, ((0, 900), (700, 100), (0, 0)), constant_values=255),
        PIXELS[Y - 200 : Y + 200, X - 200 : X + 200],
        PIXELS[:, X - 135 :],
        (PIXELS * [0.7, 0.9, 1]).astype(np.uint8),
    ],
    ids=["PIL", "mirrored", "halved", "padded", "a crop", "at the edge", "recoloured"],
)
def test_the_same_eye_gives_the_same_ratio(model, example, same_eye):
    result = model.predict(same_eye)
    assert result.status == "ok"
    assert result.measurements.vcdr == pytest.approx(example.measurements.vcdr, abs=0.025)


def document():
    page = Image.new("RGB", (600, 800), "white")
    for line in range(30):
        ImageDraw.Draw(page).text(
            (40, 30 + 24 * line), f"{line}. The quick brown fox jumps over the lazy dog", "black", font_size=18
        )
    return page


NOT_DISCS = {
    "black": lambda: np.zeros((500, 500, 3), np.uint8),
    "white": lambda: np.full((500, 700, 3), 255, np.uint8),
    "one pixel": lambda: np.ones((1, 1, 3), np.uint8),
    "noise": lambda: np.random.default_rng(0).integers(256, size=(500, 500, 3), dtype=np.uint8),
    "document": document,
    "face": lambda: skimage.data.astronaut()[20:220, 120:330],
    "disc out of frame": lambda: PIXELS[:, 450:],
} | {
    name: getattr(skimage.data, name)
    for name in ("astronaut", "camera", "cat", "coffee", "coins", "moon", "shepp_logan_phantom", "immunohistochemistry")
}


@pytest.mark.parametrize("name", NOT_DISCS)
def test_what_shows_no_disc_is_refused_with_no_number(model, name):
    result = model.predict(NOT_DISCS[name]())
    assert (result.status, result.reason_code, result.measurements, len(result.raters)) == (
        "refused",
        "no_disc",
        None,
        0,
    )


@pytest.mark.parametrize(
    ("code", "spoilt"),
    [
        ("blurred", cv2.GaussianBlur(PIXELS, (0, 0), 7)),
        ("dark", PIXELS // 11),
        ("washed_out", PIXELS // 10 + 190),
        ("disc_cut", PIXELS[:, X - 65 :]),
    ],
)
def test_a_spoilt_photo_is_for_review_with_its_reason(model, code, spoilt):
    result = model.predict(spoilt)
    assert (result.status, result.reason_code) == ("review", code) and result.quality < 0.5 and result.reason


def test_a_panel_of_one_reads_as_that_rater_does(example):
    generous, strict = (cupdisc.load(panel=name).predict(EXAMPLE).measurements.vcdr for name in ("riga/r4", "r5"))
    assert generous == pytest.approx(example.raters["riga/r4"].vcdr, abs=0.02)
    assert generous > strict + 0.08


@pytest.mark.parametrize(("name", "message"), [("nobody", "Choose from.*riga/r1"), ("refuge-consensus", "Several")])
def test_an_unclear_panel_lists_the_choices(name, message):
    with pytest.raises(cupdisc.InputError, match=message):
        cupdisc.load(panel=[name])


def test_results_show_themselves_and_make_a_table(model, example):
    refused = model.predict(np.zeros((64, 64, 3), np.uint8))
    assert (
        example.plot(EXAMPLE, 300).size == (300, 300)
        and "<img" in example._repr_html_()
        and "No optic disc" in refused._repr_html_()
    )
    frame = cupdisc.table({"a": example, "b": refused})
    assert frame.loc["a", "vcdr"] == example.measurements.vcdr and np.isnan(frame.loc["b", "vcdr"])


@pytest.mark.parametrize(
    ("part", "change", "message"),
    [
        ("reading.onnx", lambda data: data[:-1] + b"x", "checksum"),
        ("card.json", lambda data: json.dumps(json.loads(data) | {"format_version": 99}), "Upgrade"),
        ("card.json", lambda data: data[:50], "damaged"),
        ("card.json", lambda data: b" " * 31_000_000, "limit"),
    ],
)
def test_a_damaged_or_newer_model_is_refused(tmp_path, part, change, message):
    with zipfile.ZipFile(BUNDLED) as good, zipfile.ZipFile(tmp_path / "bad", "w") as bad:
        for name in good.namelist():
            bad.writestr(name, change(good.read(name)) if name == part else good.read(name))
    with pytest.raises(cupdisc.InputError, match=message):
        cupdisc.load(tmp_path / "bad")


def test_the_bundled_card_states_data_scores_limits_and_terms():
    assert BUNDLED.stat().st_size <= 20e6
    assert all(words in cupdisc.info() for words in ("riga: 122 photos", "r6", "cup Dice", "Limits", "non-commercial"))


@pytest.mark.parametrize(("dataset", "disc", "cup"), [("riga", 97, 89.5), ("refuge-canon", 95.5, 88)])
def test_the_bundled_model_keeps_its_accuracy(real_data, tmp_path, dataset, disc, cup):
    summary = cupdisc.evaluate(real_data / dataset, tmp_path, panel=dataset, split="val")
    assert summary["refused"] == 0
    assert summary["scores"]["dice_disc"]["mean"] >= disc and summary["scores"]["dice_cup"]["mean"] >= cup
