import io
import json
import zipfile
from dataclasses import replace

import cv2
import numpy as np
import pytest
import skimage.data
from PIL import Image, ImageDraw

import cupdisc
from cupdisc.api.predict import EXAMPLE
from cupdisc.images.photo import Photo
from cupdisc.inference.segmenter import Pass, Passes
from cupdisc.modelfile import BUNDLED
from cupdisc.tasks.fundus import framing
from cupdisc.tasks.fundus.locator.search import Location
from cupdisc.tasks.fundus.quality import REASONS, assess
from helpers import oval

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


def resaved(quality):
    buffer = io.BytesIO()
    Image.open(EXAMPLE).save(buffer, "jpeg", quality=quality)
    return Image.open(buffer)


def wide_field():
    """The eye at a third of its size, in a wide round field of retina."""
    small = cv2.resize(PIXELS, None, fx=1 / 3, fy=1 / 3, interpolation=cv2.INTER_AREA)
    field = np.where(oval(800, 800, 790, 790, (1600, 1600))[..., None], small[150, 300], np.uint8(0))
    inner = oval(235, 235, 215, 215, small.shape[:2])
    field[565 : 565 + len(small), 565 : 565 + len(small)][inner] = small[inner]
    return field


SPOILT = {
    "blurred": lambda: cv2.GaussianBlur(PIXELS, (0, 0), 7),
    "dark": lambda: PIXELS // 11,
    "washed_out": lambda: PIXELS // 10 + 190,
    "disc_cut": lambda: PIXELS[:, X - 65 :],
    "obscured": lambda: cv2.putText(PIXELS.copy(), "OS 2024", (X - 120, Y), 0, 1.5, (0, 0, 0), 3),
    "compressed": lambda: resaved(5),
    "two_eyes": lambda: np.hstack([PIXELS[:, ::-1], PIXELS]),
    "on_its_side": lambda: np.rot90(PIXELS),
    "swapped_channels": lambda: PIXELS[..., ::-1],
    "red_channel": lambda: PIXELS[..., 0],
    "wide_field": lambda: wide_field(),
}


@pytest.mark.parametrize("code", SPOILT)
def test_a_spoilt_photo_is_for_review_with_its_reason(model, code):
    result = model.predict(SPOILT[code]())
    assert result.status == "review" and REASONS[code] in result.reason and result.quality < 0.5


def test_a_hazy_disc_has_a_wider_interval(model, example):
    low, high = model.predict(SPOILT["washed_out"]()).interval
    assert high - low > 1.3 * (example.interval[1] - example.interval[0])


def disc_logits(across=12.5, down=12.5, x=20, slope=3, lobes=0.0):
    rows, columns = np.mgrid[:40, :40] + 0.5
    reach = np.hypot((columns - x) / across, (rows - 20) / down) + lobes * np.cos(
        5 * np.arctan2(rows - 20, columns - x)
    )
    return np.stack([1 - reach, 0.5 - reach]).astype(np.float32) * slope * 12


def reasons(example, logits, other=None, novelty=0.5):
    seen = example.segmentation
    passes = Passes([Pass(seen.crop, seen.picture, one, {}) for one in (logits, logits if other is None else other)])
    segmentation = replace(seen, consensus=logits[None])
    return list(assess(Photo.of(PIXELS), passes, Location(seen.crop, 1), segmentation, novelty, 1).reasons)


def test_each_fault_of_an_outline_fires_by_itself(example):
    assert reasons(example, disc_logits()) == reasons(example, disc_logits(across=7.5, down=14)) == []
    assert reasons(example, disc_logits(lobes=0.15, slope=5)) == ["odd_shape"]
    assert reasons(example, disc_logits(slope=5), other=disc_logits(x=22, slope=5)) == ["unsteady"]
    assert reasons(example, disc_logits(slope=0.7)) == ["uncertain"]
    assert reasons(example, disc_logits(), novelty=1.5) == ["unfamiliar"]


def test_each_refusal_says_what_is_wrong(model, monkeypatch):
    fog = np.where(oval(250, 250, 245, 245, (500, 500))[..., None], np.uint8([190, 130, 70]), np.uint8(0))
    assert model.predict(fog, eye="left").row()["reason_code"] == "hazy"
    assert model.predict(cv2.resize(PIXELS, (120, 120), interpolation=cv2.INTER_AREA)).reason_code == "too_small"
    monkeypatch.setattr(framing, "_disc_square", lambda first: None)
    assert model.predict(PIXELS).reason_code == "disc_unclear"


def test_a_photo_reads_alike_by_path_and_as_an_array_and_where_it_is_pointed_at(model, example):
    for other in (model.predict(PIXELS), model.predict(PIXELS, at=(X + 30, Y - 20))):
        assert (other.status, other.eye) == (example.status, example.eye)
        assert other.measurements.vcdr == pytest.approx(example.measurements.vcdr, abs=0.005)


def test_the_example_is_a_left_eye_with_its_fovea_in_the_middle(model, example):
    found = example.measurements
    assert (example.eye, model.predict(PIXELS[:, ::-1]).eye) == ("left", "right")
    assert (found.fovea_x, found.fovea_y) == pytest.approx((700, 700), abs=DIAMETER / 3)
    assert model.predict(PIXELS[Y - 200 : Y + 200, X - 200 : X + 200]).measurements.fovea_x is None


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
    assert all(
        words in cupdisc.info() for words in ("riga: 122 photos", "r6", "PALM", "cup Dice", "Limits", "non-commercial")
    )


@pytest.mark.parametrize(
    ("dataset", "disc", "cup"), [("riga", 97, 89.5), ("refuge-canon", 95.5, 88), ("palm", 93.5, None)]
)
def test_the_bundled_model_keeps_its_accuracy(real_data, tmp_path, dataset, disc, cup):
    summary = cupdisc.evaluate(real_data / dataset, tmp_path, panel=dataset, split="val")
    assert summary["refused"] == 0
    assert summary["scores"]["dice_disc"]["mean"] >= disc
    assert cup is None or summary["scores"]["dice_cup"]["mean"] >= cup
