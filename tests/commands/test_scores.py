"""`evaluate` and `raters` for any structures, and several models against each other."""

import json
import shutil
from dataclasses import replace
from unittest.mock import Mock

import numpy as np
import pytest
import simplejpeg
from PIL import Image
from plain_helpers import LEFT, MIDDLE, NOTHING, box, mask, picture

import cupdisc
from cupdisc import modelfile
from cupdisc.api.predict import EXAMPLE
from cupdisc.api.tuning import tuning_verdicts
from cupdisc.datasets.records import Findings
from cupdisc.evaluation import job
from cupdisc.images.fingerprint import fingerprint
from cupdisc.modelfile.card import FORMAT_VERSION
from helpers import rows, run, save, write

SMALL = box(6, 13, 10, 30)  # Half of MIDDLE.


def drawn(folder, *photos, columns="", patients=None):
    """Each photo maps raters to labels, or to labels and more cells."""
    lines = []
    for number, raters in enumerate(photos):
        picture(folder / f"{number}.png", number)
        for rater, labels in raters.items():
            labels, *cells = labels if isinstance(labels, tuple) else (labels,)
            mask(folder / f"masks/{number}-{rater}.png", labels)
            patient = patients[number] if patients else number
            lines.append(",".join([f"{number}.png,{rater},masks/{number}-{rater}.png,P{patient}", *cells]))
    return write(folder / "manifest.csv", "\n".join([f"photo,rater,mask,patient{columns}", *lines]))


def predicted(folder, *masks):
    for number, labels in enumerate(masks):
        mask(folder / f"{number}.png", labels)
    return folder


def test_an_empty_mask_is_an_answer_and_a_missing_one_is_not(tmp_path):
    data = drawn(tmp_path / "in", *({"ann": one} for one in (MIDDLE, MIDDLE, NOTHING, NOTHING, MIDDLE)))
    theirs = predicted(tmp_path / "tool", SMALL, NOTHING, NOTHING, LEFT)
    done = run("evaluate", data, "--structures", "nodule", "--predictions", theirs, "--out", tmp_path / "out")
    found = rows(tmp_path / "out/scores.csv")
    assert [float(row["dice_nodule"]) for row in found] == pytest.approx([200 / 3, 0, 100, 0, 0], abs=1e-3)
    assert [row["status"] for row in found] == ["ok"] * 4 + ["refused"] and "dice_nodule" in done.stdout
    assert [float(row["nodule_area_px2_bias"]) for row in found[:4]] == [-140, -280, 0, 150]
    summary = json.loads((tmp_path / "out/summary.json").read_bytes())
    assert summary["presence"] == {"nodule": {"found": 1, "missed": 1, "spurious": 1, "absent": 1}}


@pytest.mark.parametrize(("nested", "outer"), [(True, 100), (False, 200 / 3)])
def test_a_nested_structure_is_scored_with_what_lies_inside_it(tmp_path, nested, outer):
    data, theirs = (
        drawn(tmp_path / "in", {"ann": np.uint8(MIDDLE) + SMALL}),
        predicted(tmp_path / "t", np.uint8(MIDDLE)),
    )
    scores = cupdisc.evaluate(data, tmp_path / "out", predictions=theirs, structures="a,b", nested=nested)["scores"]
    assert (scores["dice_a"]["mean"], scores["dice_b"]["mean"]) == pytest.approx((outer, 0))


def test_an_adjudicator_is_the_reference_and_no_rater(tmp_path):
    photo = {"ann": (MIDDLE, ""), "bo": (MIDDLE, ""), "chief": (SMALL, "yes")}
    data = drawn(tmp_path / "in", photo, {"chief": (LEFT, "yes")}, columns=",adjudicator")
    summary = cupdisc.evaluate(data, tmp_path / "e", predictions=predicted(tmp_path / "t", SMALL, LEFT), structures="x")
    assert (summary["scores"]["dice_x"]["mean"], summary["scores"]["peer_dice_x"]["mean"]) == (100, 100)
    assert [row["rater"] for row in cupdisc.compare_raters(data, tmp_path / "r", structures="x").raters] == [
        "ann",
        "bo",
    ]


def test_a_grader_is_not_ranked_by_the_outlines_that_they_left_untouched(tmp_path):
    others = {"ann": (MIDDLE, ""), "bo": (MIDDLE, ""), "idle": (MIDDLE, "yes")}
    photos = [others | {"cy": (MIDDLE, "yes")}] * 3 + [others | {"cy": (SMALL, "")}]
    study = cupdisc.compare_raters(
        drawn(tmp_path / "in", *photos, columns=",untouched"), tmp_path / "r", structures="x"
    )
    cy, idle = study.raters[2:]
    assert (cy["photos"], cy["untouched"], cy["dice_x"]) == (1, 3, pytest.approx(200 / 3))
    assert (idle["photos"], idle["untouched"], idle["group"]) == (0, 4, None) and np.isnan(idle["dice_x"])
    assert "3 of 4 outlines were returned untouched" in (tmp_path / "r/report.html").read_text("utf-8")


def test_raters_finds_who_draws_small_and_who_sees_nothing(tmp_path):
    data = drawn(tmp_path / "in", *[{"ann": MIDDLE, "bo": SMALL}] * 3, {"ann": MIDDLE, "bo": NOTHING})
    done = run("raters", data, "--structures", "x", "--window", "0,60000", "--out", tmp_path / "out")
    bo = {name: float(value) for name, value in list(rows(tmp_path / "out/raters.csv")[1].items())[1:] if value}
    assert (bo["x_area_px2_bias"], bo["x_present_bias"]) == (-(3 * 70 + 140) / 4, -0.125)
    assert bo["x_area_bias_percent"] == pytest.approx(100 * (0.5**0.5 - 1), abs=1e-3)
    assert "bo: 4 photos, x area bias -87.5" in done.stdout
    assert rows(tmp_path / "out/adjudicate.csv")[0]["photo"].endswith("3.png")


@pytest.mark.parametrize(("patients", "finding"), [(range(8), "is better in x Dice"), ([0, 1] * 4, "Too few patients")])
def test_tools_are_set_against_the_first_by_patient(tmp_path, patients, finding):
    data = drawn(tmp_path / "in", *[{"ann": MIDDLE}] * 8, patients=patients)
    tools = [predicted(tmp_path / "a/masks", *[SMALL] * 8), predicted(tmp_path / "b/masks", *[MIDDLE] * 8)]
    summary = cupdisc.evaluate(data, tmp_path / "out", predictions=tools, structures="x")
    assert summary["differences"]["b/masks"]["dice_x"] == pytest.approx(
        {"mean": 100 / 3, "low": 100 / 3, "high": 100 / 3, "count": 8}
    )
    assert finding in summary["verdicts"][0]
    error = next(row for row in rows(tmp_path / "out/differences.csv") if row["score"] == "x_area_px2_error")
    assert (float(error["difference"]), error["verdict"]) == (-140, "better" if "better" in finding else "")
    assert [row["model"] for row in rows(tmp_path / "out/scores.csv")] == ["a/masks"] * 8 + ["b/masks"] * 8
    cupdisc.evaluate(data, tmp_path / "out", predictions=tools[0], structures="x", overwrite=True)
    assert list(rows(tmp_path / "out/scores.csv")[0])[:3] == ["photo", "status", "seen_in"]
    assert not (tmp_path / "out/differences.csv").exists()


def test_several_models_are_scored_only_on_photos_that_none_trained_on(few_eyes, tmp_path):
    card, photos = modelfile.read_card(modelfile.BUNDLED), sorted(few_eyes.parent.glob("photos/*"))
    parts = {name: modelfile.read_part(modelfile.BUNDLED, card, name) for name in card.checksums}
    seen = replace(card, trained_on=list(map(fingerprint, photos[2:])), format_version=FORMAT_VERSION)
    modelfile.write_model(tmp_path / "tuned.cupdisc", seen, parts)
    summary = cupdisc.evaluate(few_eyes, tmp_path / "out", model=["bundled", tmp_path / "tuned.cupdisc"])
    assert [(row["model"], row["photo"]) for row in rows(tmp_path / "out/scores.csv")] == [
        (name, str(photo)) for name in ("bundled", "tuned") for photo in photos[:2]
    ]
    assert summary["differences"]["tuned"]["dice_cup"]["mean"] == 0 and "tuned trained on 8" in summary["warnings"][0]


def test_the_verdict_on_tuning_pairs_the_new_scores_with_the_starting_models(few_eyes):
    data = cupdisc.read_datasets(few_eyes)
    perfect = job.mask_scorer({record.photo: record.sources["few/exact"] for record in data.records})
    records = [replace(record, sources={"few/exact": record.sources["few/exact"]}) for record in data.records[:6]]
    (ours,) = job.evaluate(records, Findings(), [perfect])
    (verdict,) = tuning_verdicts({"few": ours}, modelfile.BUNDLED)
    assert "the new model is better in disc Dice, cup Dice and ratio error" in verdict and "6 photos" in verdict


def test_a_refused_photo_counts_against_coverage_only_where_there_is_an_interval(few_eyes, tmp_path):
    folder = shutil.copytree(few_eyes.parent, tmp_path / "in")
    mask(folder / "photos/eye0000.jpg", np.zeros((512, 512), np.uint8))
    table = write(
        folder / "two.csv",
        "photo,rater,mask\n" + "".join(f"photos/eye000{k}.jpg,a,truth/eye000{k}.png\n" for k in (0, 1)),
    )
    summary = cupdisc.evaluate(table, tmp_path / "out")
    assert summary["refused"] == 1 and summary["scores"]["vcdr_coverage"]["count"] == 2
    assert ["vcdr_coverage" in step for step in summary["recurrences"]] == [False, False, False, True]


def test_a_model_of_other_structures_is_refused(tmp_path):
    with pytest.raises(cupdisc.InputError, match="outlines disc and cup, not nodule"):
        cupdisc.evaluate(drawn(tmp_path / "in", {"ann": LEFT}), tmp_path / "out", structures="nodule")
    assert not (tmp_path / "out").exists()


def test_a_large_jpeg_is_decoded_once_and_scored_as_predict_reads_it(tmp_path, monkeypatch):
    photo, model = save(tmp_path / "a.jpg", Image.open(EXAMPLE).resize((2800, 2800))), cupdisc.load()
    expected = model.predict(photo)
    save(tmp_path / "a.png", expected.mask)
    manifest = write(tmp_path / "manifest.csv", "photo,rater,mask\na.jpg,ann,a.png")
    records, decode = cupdisc.read_datasets(manifest).records, Mock(wraps=simplejpeg.decode_jpeg)
    monkeypatch.setattr(simplejpeg, "decode_jpeg", decode)
    (scored,) = job.evaluate(records, Findings(), [job.model_scorer(model)])[0].rows
    assert scored["vcdr"] == expected.consensus.vcdr and scored["dice_disc"] > 99.9
    assert [call.kwargs["min_height"] for call in decode.call_args_list] == [700]
