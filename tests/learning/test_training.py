import os
import shutil
import subprocess
import sys
import time
import zipfile
from pathlib import Path

import numpy as np
import pytest
import safetensors.torch
import torch
from PIL import Image

import cupdisc
from cupdisc import SyntheticRater, modelfile
from cupdisc.modelfile import read_card
from cupdisc.training import loop
from cupdisc.training.lock import locked
from cupdisc.training.methods import SelfCalibrated
from helpers import converted, overlap, rows, run, write


@pytest.fixture(scope="module")
def trained(eyes, tmp_path_factory):
    path = tmp_path_factory.mktemp("trained") / "model.cupdisc"
    cupdisc.train(eyes, path, epochs=60)
    return path


def unseen(manifest):
    """The test eyes' photos and true ratios."""
    return [(manifest.parent / row["photo"], float(row["vcdr"])) for row in rows(manifest.parent / "truth.csv")[4::5]]


def test_training_recovers_the_truth_and_the_planted_biases(eyes, trained):
    model = cupdisc.load(trained)
    results = [(model.predict(photo), truth) for photo, truth in unseen(eyes)]
    assert list(results[0][0].raters) == ["exact", "generous", "strict"]
    for rater, planted in (("exact", 0), ("generous", 0.1), ("strict", -0.08)):
        assert np.mean([result.raters[rater].vcdr - truth for result, truth in results]) == pytest.approx(
            planted, abs=0.025
        )
    for step in range(4):
        assert np.mean([abs(result.recurrences[step].vcdr - truth) for result, truth in results]) < 0.03
    assert all(result.interval[0] < truth - 0.05 and truth + 0.06 < result.interval[1] for result, truth in results)


def test_after_tuning_on_one_generous_rater_the_default_reading_is_theirs(tmp_path):
    manifest = cupdisc.synthesise(tmp_path / "eyes", 25, raters={"a": SyntheticRater(0.08)})
    cupdisc.train(manifest, tmp_path / "m", epochs=50)
    model = cupdisc.load(tmp_path / "m")
    assert np.mean(
        [model.predict(photo).measurements.vcdr - truth for photo, truth in unseen(manifest)]
    ) == pytest.approx(0.08, abs=0.02)


def test_evaluate_says_which_photos_the_model_has_seen(eyes, trained, tmp_path):
    fresh = cupdisc.evaluate(eyes, tmp_path / "a", model=trained)
    assert (fresh["photos"], fresh["seen_in_training"], fresh["seen_in_calibration"]) == (16, 0, 8)
    seen = cupdisc.evaluate(eyes, tmp_path / "b", model=trained, split="train")
    assert {row["seen_in"] for row in rows(tmp_path / "b/scores.csv")} == {"training"} and "flatter" in seen[
        "warnings"
    ][0]


def drawn_by(eyes, photo, rater):
    return np.asarray(Image.open(eyes.parent / f"masks/{photo.stem}-{rater}.png"))


def with_cup_moved(labels, columns):
    return ((labels > 0) * (1 + np.roll(labels == 2, columns, 1))).astype(np.uint8)


def test_real_outlines_move_the_consensus_and_a_slipped_one_is_set_aside(eyes, trained):
    model, photo = cupdisc.load(trained), unseen(eyes)[1][0]
    exact, plain = drawn_by(eyes, photo, "exact"), model.predict(photo)
    nudged = with_cup_moved(exact, 2)
    everyone = model.predict(photo, drawn=dict.fromkeys(plain.raters, nudged))
    assert overlap(everyone.mask == 2, nudged == 2) > max(0.96, overlap(plain.mask == 2, nudged == 2))
    stranger = model.predict(photo, drawn={"new": nudged})
    assert overlap(stranger.mask == 2, nudged == 2) > overlap(plain.mask == 2, nudged == 2)
    slipped = model.predict(photo, drawn={"exact": exact, "strict": with_cup_moved(exact, 22)})
    assert slipped.expertness["strict"]["cup"] < 0.5 < slipped.expertness["exact"]["cup"]
    assert overlap(slipped.mask == 2, exact == 2) > 0.92
    discs_only = model.predict(photo, drawn={rater: {"disc": exact > 0} for rater in plain.raters})
    assert discs_only.measurements.cup_area_px2 == pytest.approx(plain.measurements.cup_area_px2, rel=0.002)
    assert model.predict(photo, drawn={}).row() == plain.row()
    with pytest.raises(cupdisc.InputError, match="one rater of its own"):
        model.predict(photo, drawn={"exact": exact, "eyes/exact": exact})


def test_self_fusion_needs_no_torch_and_makes_up_for_absent_raters(eyes, trained, tmp_path):
    shutil.copytree(eyes.parent, tmp_path / "eyes")
    lines = eyes.read_text("utf-8-sig").splitlines()
    alone = write(tmp_path / "eyes/manifest.csv", "\n".join([lines[0], *(one for one in lines if ",generous," in one)]))
    call = f"import sys, cupdisc; cupdisc.fuse({str(alone)!r}, 'out', method='self', model={str(trained)!r})"
    assert subprocess.check_output(
        [sys.executable, "-c", f"{call}; print('torch' in sys.modules)"], cwd=tmp_path
    ).split() == [b"False"]
    ratios = [
        (fused == 2).sum() / (np.asarray(Image.open(eyes.parent / f"truth/{stem}.png")) == 2).sum()
        for (stem, _), fused in converted(tmp_path / "out/manifest.csv").items()
    ]
    assert np.median(ratios) == pytest.approx(1, abs=0.1)  # The generous rater's own cups are 1.4 times too large.


def test_discs_alone_tune_a_model_which_keeps_its_cups_and_its_locator(few_eyes, tmp_path, model):
    shutil.copytree(few_eyes.parent, tmp_path / "eyes")
    lines = [f"{row['photo']},a,{row['mask']},ungraded" for row in rows(few_eyes) if row["rater"] == "exact"]
    discs = write(tmp_path / "eyes/manifest.csv", "\n".join(["photo,rater,mask,cup", *lines]))
    done = run("train", discs, "--out", tmp_path / "m", "--epochs", 40)
    assert done.returncode == 0 and "Nobody graded the cup" in done.stderr and "only 40 steps" in done.stderr
    photo = unseen(few_eyes)[0][0]
    before, after = (one.predict(photo).measurements for one in (model, cupdisc.load(tmp_path / "m")))
    assert after.vcdr == pytest.approx(before.vcdr, abs=0.06) and after.fovea_x == pytest.approx(before.fovea_x, abs=1)
    with pytest.raises(cupdisc.InputError, match="Nobody graded the cup"):
        cupdisc.train(discs, tmp_path / "other", init="imagenet")


def test_a_format_1_model_of_another_shape_serves_for_init(few_eyes, tmp_path, caplog):
    old = Path(__file__).parents[1] / "formats/1/model.cupdisc"
    card = cupdisc.train(few_eyes, tmp_path / "m", init=old, epochs=30, adapt_to=few_eyes.parent / "photos")
    assert card.settings["shape"]["size"] == 64 and card.scores["few"]["dice_disc"] > 95
    assert card.settings["ungraded_photos"] == 6  # Not the copies of validation and test photos.
    assert "start afresh" in caplog.text and "plausibility" in caplog.text


def test_a_starting_model_that_lacks_its_encoders_weights_is_refused(few_eyes, tmp_path):
    card = read_card(modelfile.BUNDLED)
    weights = safetensors.torch.load(modelfile.read_part(modelfile.BUNDLED, card, modelfile.WEIGHTS))
    del weights["method.encoder.backbone.conv_stem.weight"]
    modelfile.write_model(tmp_path / "bad", card, {modelfile.WEIGHTS: safetensors.torch.save(weights)})
    with pytest.raises(cupdisc.InputError, match="lacks weights of the encoder"):
        cupdisc.train(few_eyes, tmp_path / "m", init=tmp_path / "bad", epochs=1)


def test_a_model_that_finds_no_disc_is_no_success(few_eyes, tmp_path):
    with pytest.raises(cupdisc.InputError, match="refuses all 2 validation photos"):
        cupdisc.train(few_eyes, tmp_path / "m", init="imagenet", epochs=1)


def test_a_second_run_with_the_same_out_is_refused(few_eyes, tmp_path):
    with locked(tmp_path / "m"), pytest.raises(cupdisc.InputError, match="another run"):
        cupdisc.train(few_eyes, tmp_path / "m", epochs=1)


def test_a_test_photo_saved_again_into_train_stops_training(few_eyes, tmp_path):
    folder = shutil.copytree(few_eyes.parent, tmp_path / "eyes")
    Image.open(folder / "photos/eye0004.jpg").save(folder / "photos/eye0000.jpg", quality=70)
    with pytest.raises(cupdisc.InputError, match="a copy of it"):
        cupdisc.train(folder, tmp_path / "m", epochs=1)


def test_diag_leans_towards_the_diagnosis(eyes, tmp_path):
    diag, plain = (converted(cupdisc.fuse(eyes, tmp_path / name, method=name)) for name in ("diag", "majority"))
    growth = {"glaucoma": [], "normal": []}
    for row in rows(tmp_path / "diag/manifest.csv"):
        ours, theirs = diag[row["patient"], "diag"] == 2, plain[row["patient"], "majority"] == 2
        growth[row["diagnosis"]].append(ours.sum() / theirs.sum())
        assert overlap(ours, np.asarray(Image.open(eyes.parent / f"truth/{row['patient']}.png")) == 2) > 0.55
    assert np.mean(growth["glaucoma"]) > np.mean(growth["normal"]) + 0.05


def test_diag_without_diagnoses_says_so(few_eyes, tmp_path):
    shutil.copytree(few_eyes.parent, tmp_path / "eyes")
    manifest = write(tmp_path / "eyes/manifest.csv", few_eyes.read_text("utf-8").replace("diagnosis", "notes"))
    with pytest.raises(cupdisc.InputError, match="diagnosis column"):
        cupdisc.fuse(manifest, tmp_path / "out", method="diag")


def test_a_seed_repeats_a_run_even_across_a_stop(few_eyes, tmp_path, monkeypatch):
    def train(name, **options):
        return cupdisc.train(few_eyes, tmp_path / name, **{"epochs": 5} | options).checksums

    unbroken, loss, calls = train("a"), SelfCalibrated.loss, iter(range(3))

    def interrupted(self, batch):
        if next(calls, None) is None:
            raise KeyboardInterrupt
        return loss(self, batch)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(loop, "SECONDS_BETWEEN_CHECKPOINTS", 0), patch.setattr(SelfCalibrated, "loss", interrupted)
        train("b")
    with pytest.raises(cupdisc.InputError, match="other data or settings"):
        train("b", seed=1)
    with pytest.raises(cupdisc.InputError, match="--resume"):
        train("b", epochs=9)
    monkeypatch.setattr(loop, "loader_workers", lambda device: int(os.name == "posix"))  # As beside a GPU.
    assert train("b", resume=True) == unbroken != train("c", seed=1)
    assert not list(tmp_path.glob("*.checkpoint"))


def test_the_test_split_is_never_opened_and_the_model_holds_no_name(few_eyes, tmp_path):
    folder = shutil.copytree(few_eyes.parent, tmp_path / "PLANTED/eyes")
    for path in [*folder.rglob("eye0004*"), *folder.rglob("eye0009*")]:
        path.write_text("not a picture", "utf-8")
    card = cupdisc.train(folder, tmp_path / "m", epochs=1, label="staple")
    assert card.data["eyes"]["train_photos"] == 6 and "non-commercial" in card.terms
    with zipfile.ZipFile(tmp_path / "m") as archive:
        assert not any(
            word in archive.read(name)
            for name in archive.namelist()
            for word in (b"PLANTED", b"eye000", b"site-packages")
        )


def test_errors_stop_training_before_any_work(few_eyes, tmp_path):
    folder = shutil.copytree(few_eyes.parent, tmp_path / "eyes")
    (folder / "photos/eye0000.jpg").unlink(), (folder / "masks/eye0001-exact.png").unlink()
    failed = run("train", folder, "--out", tmp_path / "m")
    assert failed.returncode == 1 and "eye0000.jpg" in failed.stderr and "eye0001-exact.png" in failed.stderr
    assert not (tmp_path / "m").exists()


def test_without_a_split_or_patients_it_makes_saves_and_says(few_eyes, tmp_path):
    shutil.copytree(few_eyes.parent, tmp_path / "eyes")
    manifest = write(tmp_path / "eyes/manifest.csv", few_eyes.read_text("utf-8").replace("split,patient", "a,b"))
    done = run("train", manifest, "--out", tmp_path / "m", "--epochs", 1)
    assert "name no patient" in done.stderr
    assert sorted(row["split"] for row in rows(tmp_path / "m.split.csv")) == ["train"] * 8 + ["val"] * 2


def test_minutes_follow_the_clock(few_eyes, tmp_path, monkeypatch):
    now, loss = [1.0], SelfCalibrated.loss

    def taking_ten_seconds(self, batch):
        now[0] += 10
        return loss(self, batch)

    (
        monkeypatch.setattr(time, "monotonic", lambda: now[0]),
        monkeypatch.setattr(SelfCalibrated, "loss", taking_ten_seconds),
    )
    cupdisc.train(few_eyes, tmp_path / "m", minutes=1)
    assert 40 <= now[0] - 1 <= 70


def test_two_processes_train_one_model(few_eyes, tmp_path):
    launch = [
        sys.executable,
        "-m",
        "accelerate.commands.launch",
        "--multi_gpu",
        "--num_processes=2",
        "--main_process_port=29581",
    ]
    environment = os.environ | {"ACCELERATE_USE_CPU": "true", "OMP_NUM_THREADS": "1", "GLOO_SOCKET_IFNAME": "lo"}
    arguments = ["-m", "cupdisc", "train", few_eyes, "--out", tmp_path / "two", "--epochs", "3"]
    done = subprocess.run([*launch, *arguments], env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert read_card(tmp_path / "two").settings["processes"] == 2 and done.stdout.count("Wrote") == 1
    assert "leaked" not in done.stderr


@pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no GPU")
def test_a_gpu_is_used_where_there_is_one(few_eyes, tmp_path):
    assert cupdisc.train(few_eyes, tmp_path / "m", epochs=2).settings["device"] == "cuda"


def test_compare_writes_the_tables_and_carries_on(few_eyes, tmp_path):
    cupdisc.compare(few_eyes, tmp_path, methods="cl", epochs=2)
    first = (tmp_path / "models/cl/0.cupdisc").stat().st_mtime_ns
    assert "The self column is left out" in (tmp_path / "report.html").read_text("utf-8")
    cupdisc.compare(few_eyes, tmp_path, methods=["cl", "self-calibrated", "no-ssim"], epochs=2)
    assert (tmp_path / "models/cl/0.cupdisc").stat().st_mtime_ns == first
    assert read_card(tmp_path / "models/cl/0.cupdisc").settings["init"] == "imagenet"
    second = rows(tmp_path / "table2.csv")
    assert [row["method"] for row in second] == ["self-calibrated", "cl"]
    assert list(second[0])[2:] == ["majority", "staple", "lfc", "diag", "self (circular)"]
    assert "recurrence 4" in rows(tmp_path / "table1.csv")[0] and "no-ssim & no & yes" in (
        tmp_path / "table3.tex"
    ).read_text("utf-8")
    with pytest.raises(cupdisc.InputError, match="other epochs"):
        cupdisc.compare(few_eyes, tmp_path, methods="cl", epochs=3)
