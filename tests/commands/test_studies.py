import json

import numpy as np
import pytest
from PIL import Image

import cupdisc
from cupdisc import SyntheticRater
from cupdisc.tasks import FUNDUS
from helpers import CUP, DISC, converted, labels, oval, overlap, painted, photo, rows, run, save, write


def test_synthetic_eyes_repeat_with_their_seed(tmp_path):
    first, again, other = (
        cupdisc.synthesise(tmp_path / name, 1, seed=seed).parent for name, seed in (("a", 3), ("b", 3), ("c", 4))
    )
    pictures = [(folder / "photos/eye0000.jpg").read_bytes() for folder in (first, again, other)]
    assert pictures[0] == pictures[1] != pictures[2]


def test_raters_recovers_planted_biases_through_uneven_gaps(tmp_path):
    planted = {
        "a": SyntheticRater(0.07, gaps=0.6),
        "b": SyntheticRater(-0.02, gaps=0.1),
        "c": SyntheticRater(-0.05, gaps=0.4),
    }
    manifest = cupdisc.synthesise(tmp_path / "eyes", 60, raters=planted)
    assert run("raters", manifest, "--out", tmp_path / "out").returncode == 0
    found = rows(tmp_path / "out/raters.csv")
    assert list(found[0])[:3] == ["rater", "photos", "vcdr_bias"]
    assert [float(row["vcdr_bias"]) for row in found] == pytest.approx([0.07, -0.02, -0.05], abs=0.01)
    ranked = rows(tmp_path / "out/adjudicate.csv")
    assert [float(row["disagreement"]) for row in ranked] == sorted(
        (float(row["disagreement"]) for row in ranked), reverse=True
    )
    assert next(row["outlier"] for row in ranked if row["raters"] == "3") == "a"


def test_raters_finds_rigas_generous_and_strict_raters(real_data, tmp_path):
    biases = {row["rater"]: row["vcdr_bias"] for row in cupdisc.compare_raters(real_data / "riga", tmp_path).raters}
    assert (max(biases, key=biases.get), min(biases, key=biases.get)) == ("r4", "r5")
    assert (biases["r4"], biases["r5"]) == pytest.approx((0.095, -0.062), abs=0.02)


def test_raters_shows_where_they_differ_and_which_groups_cannot_be_compared(tmp_path):
    save(tmp_path / "in/plain.png", labels()), save(tmp_path / "in/low.png", labels(cup=(66, 61, 14, 22)))
    lines = [
        f"{photo(tmp_path / f'in/{k}.png').name},{rater},{mask}.png"
        for k, pair in enumerate(["ab", "ab", "cd"])
        for rater, mask in zip(pair, ("plain", "low"), strict=True)
    ]
    study = cupdisc.compare_raters(
        write(tmp_path / "in/m.csv", "\n".join(["photo,rater,mask", *lines])), tmp_path / "out"
    )
    assert [group["raters"] for group in study.groups] == [["a", "b"], ["c", "d"]]
    assert "cannot be compared" in (tmp_path / "out/report.html").read_text("utf-8")
    # b's cup reaches 8 pixels lower and no higher: 4 from the pair's mean, on a disc 66 across.
    assert study.around["b"][1, [0, 6]] == pytest.approx([0, 4 / 66], abs=0.01)


def test_the_model_as_one_more_rater_leaves_the_peoples_biases_alone(few_eyes, tmp_path):
    alone, joined = (
        cupdisc.compare_raters(few_eyes, tmp_path / str(model), model=model).raters for model in (None, "bundled")
    )
    assert [row["vcdr_bias"] for row in joined[:-1]] == pytest.approx([row["vcdr_bias"] for row in alone])
    assert joined[-1]["rater"] == "(model)" and abs(joined[-1]["vcdr_bias"]) < 0.15


def test_measure_gives_an_ellipses_known_values_for_files_and_for_data_sets(tmp_path):
    save(tmp_path / "in/masks/m.bmp", painted([255, 128, 0])), photo(tmp_path / "in/p.png")
    tables = (
        write(tmp_path / "in/a.csv", "mask,eye\nmasks/m.bmp,R"),
        write(tmp_path / "in/b.csv", "photo,rater,mask,eye\np.png,x,masks/m.bmp,R"),
    )
    for index, source in enumerate([tmp_path / "in/masks", *tables]):
        (row,) = cupdisc.measure_masks(source, tmp_path / str(index))
        assert (row["vcdr"], row["hcdr"], row["disc_x"], row["disc_y"]) == pytest.approx(
            (CUP[3] / DISC[3], CUP[2] / DISC[2], *DISC[:2]), abs=0.01
        )
        assert row["disc_area_px2"] == pytest.approx(np.pi * DISC[2] * DISC[3], rel=0.01)
        assert (row["rim_nasal"] is not None) == bool(index)


@pytest.mark.parametrize("method", ["majority", "staple", "lfc"])
def test_fuse_writes_a_manifest_near_the_truth(few_eyes, tmp_path, method):
    found = converted(cupdisc.fuse(few_eyes, tmp_path, method=method))
    assert {rater for _, rater in found} == {method} and len(found) == 10
    truths = {stem: np.asarray(Image.open(few_eyes.parent / f"truth/{stem}.png")) for stem, _ in found}
    assert np.mean([overlap(mask == 2, truths[stem] == 2) for (stem, _), mask in found.items()]) > 0.85
    soft = np.asarray(Image.open(tmp_path / "soft/cup/eye0000.jpg.png"))
    assert ((soft > 127) == (found["eye0000", method] == 2)).mean() > 0.9999


def test_evaluate_scores_another_tools_masks_as_worked_out_on_paper(tmp_path):
    def square(cup_rows):
        mask = np.zeros((120, 160), np.uint8)
        mask[20:100, 40:120], mask[40 : 40 + cup_rows, 60:100] = 1, 2
        return mask

    lines = [
        f"{photo(tmp_path / f'in/{name}.png').name},r{k},{save(tmp_path / f'in/m{k}.png', square(k)).name}"
        for name in "pq"
        for k in (20, 40, 50)
    ]
    manifest = write(tmp_path / "in/m.csv", "\n".join(["photo,rater,mask", *lines]))
    save(tmp_path / "theirs/p_seg.png", np.uint8([255, 128, 0])[square(20)])
    summary = cupdisc.evaluate(manifest, tmp_path / "out", predictions=tmp_path / "theirs")
    scored, missing = (
        {key: float(value) for key, value in list(row.items())[3:] if value}
        for row in rows(tmp_path / "out/scores.csv")
    )
    assert (scored["dice_disc"], scored["dice_cup"], scored["vcdr_error"]) == pytest.approx(
        (100, 200 / 3, 0.25), abs=1e-3
    )
    assert scored["rater_dice_cup"] == pytest.approx((100 + 200 / 3 + 400 / 7) / 3, abs=1e-3)
    # The others' majority, with its tie inside, is 50, 50 and 40 rows.
    assert scored["peer_dice_cup"] == pytest.approx((400 / 7 + 800 / 9 + 800 / 9) / 3, abs=1e-3)
    assert (missing["dice_cup"], summary["refused"], summary["scores"]["dice_disc"]["mean"]) == (0, 1, 50)


def test_evaluate_gives_each_recurrence_with_intervals(few_eyes, tmp_path):
    assert run("evaluate", few_eyes, "--out", tmp_path, "--reference", "staple").returncode == 0
    summary = json.loads((tmp_path / "summary.json").read_bytes())
    assert summary["photos"] == 10 and len(summary["recurrences"]) == 4
    for step in summary["recurrences"]:
        assert 85 < step["dice_disc"]["low"] < step["dice_disc"]["mean"] < step["dice_disc"]["high"]
        assert {"soft_dice_cup", "vcdr_error"} <= step.keys() and len(step["raters"]) == 3


def graded(folder, *names, cup=""):
    save(folder / "drawn.png", painted([0, 255, 255]) if cup else labels())
    lines = [f"{photo(folder / name).relative_to(folder).as_posix()},ann,drawn.png,{cup}" for name in names]
    return write(folder / "manifest.csv", "\n".join(["photo,rater,mask,cup", *lines]))


def scores(folder, *columns):
    return [tuple(float(row[column]) for column in columns) for row in rows(folder / "scores.csv")]


def test_a_prediction_for_another_patients_namesake_is_not_scored(tmp_path):
    manifest = graded(tmp_path / "in", "fundus/p2/od.jpg")
    save(tmp_path / "theirs/p1/od.png", labels()[::-1, ::-1])
    with pytest.raises(cupdisc.InputError, match="another folder"):
        cupdisc.evaluate(manifest, tmp_path / "out", predictions=tmp_path / "theirs")
    save(tmp_path / "theirs/p2/od.png", labels())
    cupdisc.evaluate(manifest, tmp_path / "out", predictions=tmp_path / "theirs")
    assert scores(tmp_path / "out", "dice_disc", "dice_cup") == [(100, 100)]


@pytest.mark.parametrize("fault", ["stray cup", "large stray cup", "hole", "all disc", "swapped", "no cup", "empty"])
def test_poor_predictions_are_scored_as_they_are(tmp_path, fault):
    drawn = labels()
    poor = {
        "stray cup": np.where(oval(135, 95, 15, 15), 2, drawn),
        "large stray cup": np.where(oval(131, 60, 28, 55), 2, drawn),
        "hole": drawn % 2,
        "all disc": np.maximum(drawn, 1),
        "swapped": np.uint8([0, 2, 1])[drawn],
        "no cup": np.minimum(drawn, 1),
        "empty": 0 * drawn,
    }[fault]
    # Alone, swapped values are only another convention.
    names = ["a", "b", "c"] if fault == "swapped" else ["a"]
    for name in names:
        save(tmp_path / f"theirs/{name}.png", poor if name == "a" else drawn)
    manifest = graded(tmp_path / "in", *(f"{name}.jpg" for name in names))
    summary = cupdisc.evaluate(manifest, tmp_path / "out", predictions=tmp_path / "theirs")
    expected = (100 * overlap(poor > 0, drawn > 0), 100 * overlap(poor == 2, drawn == 2))
    assert scores(tmp_path / "out", "dice_disc", "dice_cup")[0] == pytest.approx(expected, abs=1e-3)
    assert "vcdr_coverage" not in summary["scores"]


@pytest.mark.parametrize("background", [0, 255])
def test_predictions_that_are_all_blank_score_zero(tmp_path, background):
    save(tmp_path / "theirs/a.png", painted([background] * 3))
    summary = cupdisc.evaluate(graded(tmp_path / "in", "a.jpg"), tmp_path / "out", predictions=tmp_path / "theirs")
    assert (summary["refused"], summary["scores"]["dice_disc"]["mean"]) == (1, 0)


def test_a_data_set_with_no_cups_is_scored_on_its_discs(tmp_path):
    manifest = graded(tmp_path / "in", "a.jpg", cup="ungraded")
    save(tmp_path / "theirs/a.png", oval(*DISC))
    summary = cupdisc.evaluate(manifest, tmp_path / "out", predictions=tmp_path / "theirs")
    assert summary["scores"]["dice_disc"]["mean"] == 100
    assert not any("cup" in name or "vcdr" in name for name in summary["scores"])
    page = (tmp_path / "out/report.html").read_text("utf-8")
    assert "disc Dice" in page and "cup dice" not in page.lower()


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("command", [cupdisc.fuse, cupdisc.convert, cupdisc.evaluate, cupdisc.compare_raters])
def test_nothing_is_written_into_a_folder_that_holds_a_mask_which_was_read(tmp_path, command):
    out = cupdisc.convert(graded(tmp_path / "in", "a.jpg"), tmp_path / "graded").parent
    subset, before = (
        write(tmp_path / "subset.csv", "photo,rater,mask\nin/a.jpg,ann,graded/masks/ann/a.jpg.png"),
        contents(out),
    )
    with pytest.raises(cupdisc.InputError, match="holds the input"):
        command(subset, out, overwrite=True)
    assert contents(out) == before


def test_fuse_opens_each_photo_once_and_a_fault_leaves_earlier_results_whole(tmp_path, monkeypatch):
    manifest, opened, read = graded(tmp_path / "in", "a.jpg", "b.jpg"), [], type(FUNDUS).read
    monkeypatch.setattr(
        type(FUNDUS), "read", lambda task, path, *more: opened.append(path.name) or read(task, path, *more)
    )
    before = contents(cupdisc.fuse(manifest, tmp_path / "out").parent)
    assert sorted(opened) == ["a.jpg", "b.jpg"]
    save(tmp_path / "in/drawn.png", labels(cup=(70, 55, 9, 9))), write(tmp_path / "in/b.jpg", "damaged")
    with pytest.raises(cupdisc.InputError, match=r"b\.jpg"):
        cupdisc.fuse(manifest, tmp_path / "out", overwrite=True)
    assert contents(tmp_path / "out") == before


def test_raters_who_drew_no_cups_are_compared_on_their_discs(tmp_path):
    save(tmp_path / "a.png", oval(*DISC)), save(tmp_path / "b.png", oval(70, 55, 30, 36 * 1.21))
    lines = [f"{photo(tmp_path / f'{k}.jpg').name},{rater},{rater}.png,ungraded" for k in range(2) for rater in "ab"]
    study = cupdisc.compare_raters(
        write(tmp_path / "m.csv", "\n".join(["photo,rater,disc,cup", *lines])), tmp_path / "out"
    )
    assert [group["raters"] for group in study.groups] == [["a", "b"]]
    assert study.raters[1]["disc_area_bias_percent"] == pytest.approx(10, abs=0.5)
