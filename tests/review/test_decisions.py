"""From a desk to the files on disk, without the server."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from plain_helpers import LEFT, MIDDLE, NOTHING, assert_masks, box, mask, opened, picture

import cupdisc
from cupdisc import modelfile
from cupdisc.api.review import open_desk
from cupdisc.errors import InputError
from cupdisc.review import cards
from cupdisc.review.desk import Proposal
from cupdisc.review.outlines import Outline, Ring
from cupdisc.review.queue import Filters
from cupdisc.tasks import PlainTask
from helpers import corners, labels, photo, rows, save, write

STORED = Path(__file__).parents[1] / "formats/1"


def oval_outline(disc, cup):
    return Outline(
        [[Ring(corners(*shape, count=360).tolist())] if shape else [] for shape in (disc, cup)], [True, True]
    )


def block(top, bottom, left, right):
    return Ring([(left, top), (right, top), (right, bottom), (left, bottom)])


DRAWN = oval_outline((150, 140, 40, 50), (150, 140, 20, 40))  # Its ratio is 0.8.


def card(desk, name):
    (key,) = desk.queue(Filters(find=name))
    return cards.card(desk, key)


def decide(desk, name, verdict="outlined", **fields):
    shown = card(desk, name)
    (saved,), _ = desk.decide([Proposal(shown["key"], verdict, shown["after"], shown["seen"], **fields)])
    return saved


def table(run, name="measurements.csv"):
    return {Path(row.get("photo") or row["patient"] + row["visit"]).name: row for row in rows(run / name)}


def published(run):
    cupdisc.draw_report(run)
    return table(run)


def contents(folder, but="review"):
    files = (path for path in folder.rglob("*") if path.is_file() and but not in path.relative_to(folder).parts)
    return {path.relative_to(folder): path.read_bytes() for path in files}


def test_decisions_reach_rows_participants_masks_and_report_and_undo_takes_them_out(study):
    run = study / "run"
    before, masks, people = table(run), contents(run / "masks"), (run / "participants.csv").read_bytes()
    desk = open_desk(run, "Ann")
    decide(desk, "left", outline=DRAWN), decide(desk, "right", "excluded", reason="blurred")
    decide(desk, "later", "accepted"), decide(desk, "blank", outline=DRAWN)
    after = published(run)
    for name in ("left.jpg", "blank.png"):
        row = after[name]
        assert (row["status"], row["vcdr"], row["vcdr_low"], row["vcdr_high"]) == ("ok", "0.8000", "", "")
        assert (row["decision"], row["decided_by"], row["model_vcdr"]) == ("corrected", "Ann", before[name]["vcdr"])
        assert np.ptp(np.nonzero(np.asarray(Image.open(run / row["mask"])) == 2)[0]) + 1 == 80
    assert after["later.jpg"].items() >= before["later.jpg"].items() and after["later.jpg"]["decided_at"]
    assert [after["right.jpg"][name] for name in ("status", "vcdr", "mask")] == ["excluded", "", ""]
    assert not (run / before["right.jpg"]["mask"]).exists()
    first = table(run, "participants.csv")["71"]
    assert (first["vcdr_left"], first["vcdr_right"]) == ("0.8000", "")
    assert "0.8000" in rows(run / "change.csv")[0].values()
    assert "Ann" in (run / "report.html").read_text("utf-8")
    assert [Path(row["photo"]).name for row in rows(run / "review/manifest.csv")] == ["left.jpg", "blank.png"]
    assert desk.queue(Filters(measure="vcdr", low=0.79)) == desk.queue(Filters(sort="vcdr", reverse=True))[:2]

    for name in before:
        decide(desk, name, "restored")
    assert all(row.items() >= before[name].items() and not row["decision"] for name, row in published(run).items())
    assert contents(run / "masks") == masks and (run / "participants.csv").read_bytes() == people


def test_an_outline_saved_untouched_keeps_its_measures(study):
    run, before = study / "run", table(study / "run")
    desk = open_desk(run, "Ann")
    decide(desk, "left", outline=card(desk, "left")["outline"])
    model = card(desk, "right")["outline"]
    decide(desk, "right", outline=Outline([model.rings[0], []], [True, False], model.origin))
    decide(desk, "later", outline=DRAWN)
    after = published(run)
    assert after["left.jpg"].items() >= before["left.jpg"].items()
    assert after["right.jpg"]["vcdr"] == after["right.jpg"]["cup_area_px2"] == after["right.jpg"]["vcdr_low"] == ""
    assert all(after["right.jpg"][name] == before["right.jpg"][name] for name in ("disc_area_px2", "disc_height_px"))
    decide(desk, "later", outline=card(desk, "later")["outline"])
    assert published(run)["later.jpg"] | {"decided_at": ""} == after["later.jpg"] | {"decided_at": ""}


@pytest.mark.parametrize("overwrite", [False, True])
def test_a_later_predict_keeps_decisions_and_tells_of_a_changed_photo(study, overwrite, caplog):
    run = study / "run"
    desk = open_desk(run, "Ann")
    decide(desk, "left", outline=DRAWN), decide(desk, "right", "excluded", reason="blurred")
    decide(desk, "later", "accepted")
    corrected = (run / published(run)["left.jpg"]["mask"]).read_bytes()
    shutil.copy(study / "photos/right.jpg", study / "photos/later.jpg")
    assert "has changed" in card(desk, "later")["unseen"]
    listed = (study / "photos.csv").read_text("utf-8").splitlines()
    write(study / "photos.csv", "\n".join([f"{listed[0]},mm_per_pixel", *(f"{row},0.02" for row in listed[1:])]))
    cupdisc.predict(study / "photos.csv", run, workers=1, overwrite=overwrite)
    after = table(run)
    assert (after["left.jpg"]["vcdr"], after["left.jpg"]["disc_height_mm"]) == ("0.8000", "2.0000")
    assert (run / after["left.jpg"]["mask"]).read_bytes() == corrected
    assert after["right.jpg"]["status"] == "excluded" and not (run / "masks/right.jpg.png").exists()
    assert (after["later.jpg"]["status"], after["later.jpg"]["decision"]) == ("review", "accepted")
    assert "changed since Ann" in after["later.jpg"]["reason"] and "later.jpg" in caplog.text
    assert card(desk, "later")["key"] in desk.queue(Filters(show="undecided", status="review"))


def test_a_mask_that_was_edited_by_hand_is_left_alone(study):
    run = study / "run"
    theirs = save(run / "masks/left.jpg.png", labels()).read_bytes()
    desk = open_desk(run, "Ann")
    assert card(desk, "left")["outline"].origin.name == "model"
    decide(desk, "left", outline=DRAWN)
    assert published(run)["left.jpg"]["mask"].startswith("review/masks/Ann/")
    assert (run / "masks/left.jpg.png").read_bytes() == theirs


def test_a_run_of_format_1_can_be_reviewed(tmp_path):
    run = shutil.copytree(STORED, tmp_path / "1") / "run"
    desk = open_desk(run, "Ann")
    assert card(desk, "a/1")["outline"].rings[1]
    decide(desk, "a/2", outline=oval_outline((60, 60, 30, 40), (60, 60, 10, 10)))
    assert published(run)["2.jpg"]["vcdr"] == "0.2500"


def test_a_run_of_plain_structures_is_corrected_to_pieces_and_to_nothing(tmp_path):
    model, run = STORED / "model.cupdisc", tmp_path / "run"
    about = modelfile.read_card(model)  # Its network serves as any.
    noise, version = {name: [1.0, 1.0] for name in about.rater_noise}, modelfile.Card.format_version
    plain = replace(about, task=PlainTask(("a", "b")).for_card(), rater_noise=noise, format_version=version)
    modelfile.write_model(tmp_path / "plain.cupdisc", plain, modelfile.read_graphs(model, about))
    cupdisc.predict(picture(tmp_path / "p.png"), run, model=tmp_path / "plain.cupdisc")
    before, desk = contents(run), open_desk(run, "Ann")
    pieces = [block(2, 12, 0, 15), block(20, 22, 35, 40)]
    for rings, expected in (([pieces, [block(6, 20, 10, 30)]], [160, 2, 280, 1]), ([[], []], [0, 0, 0, 0])):
        decide(desk, "p.png", outline=Outline(rings, [True, True]))
        row = published(run)["p.png"]
        assert [float(row[name]) for name in ("a_area_px2", "a_pieces", "b_area_px2", "b_present")] == expected
        assert np.count_nonzero(Image.open(run / "masks_by_structure/a/p.png.png")) == expected[0]
        assert (row["status"], row["a_area_px2_low"]) == ("ok", "")
    decide(desk, "p.png", "restored"), published(run)
    assert all(content == (run / path).read_bytes() for path, content in before.items() if path.suffix == ".png")


def test_graders_of_a_run_see_nobodys_outline_and_make_a_data_set(study):
    ann, bo = (open_desk(study / "run", name, "grade") for name in ("Ann", "Bo"))
    decide(ann, "left", outline=DRAWN), decide(ann, "blank", "ungradable", reason="obscured")
    shown = card(bo, "left")
    assert (shown["outline"], shown["raters"], shown["history"], shown["model"], bo.measures) == (None, [], [], {}, [])
    assert shown["status"] is None and not any(shown["values"].values())
    decide(bo, "left", outline=cards.from_the_model(bo, shown["key"], None)["outline"])
    decide(bo, "left", outline=card(bo, "left")["outline"])  # Saving it again does not make it Bo's own.
    assert open_desk(study / "run", " ann ", "grade").rater == "Ann"

    blank, left = sorted(cupdisc.read_datasets(study / "run/review").records, key=lambda record: record.photo)
    assert (left.started_from, left.untouched) == ({"run/Ann": "nothing", "run/Bo": "model"}, ("run/Bo",))
    assert (left.patient, left.eye, blank.ungradable) == ("7", "left", ("run/Ann",))
    assert any("untouched" in line for line in cupdisc.check(study / "run/review").findings.warnings)
    assert "decision" not in published(study / "run")["left.jpg"]


@pytest.fixture
def graded(tmp_path):
    """Two raters' masks, in REFUGE's values. They agree on 0.png, and differ most on 2.png."""
    lines = ["photo,rater,mask,split"]
    for index in range(3):
        photo(tmp_path / f"set/{index}.png")
        for rater, height in (("r1", 10), ("r2", 10 + 8 * index)):
            drawn = np.array([255, 128, 0], np.uint8)[labels(cup=(66, 57, 14, height))]
            lines.append(f"{index}.png,{rater},{save(tmp_path / f'set/{rater}-{index}.png', drawn).name},train")
    return write(tmp_path / "set/manifest.csv", "\n".join(lines)).parent


def test_an_adjudicated_outline_is_the_reference_and_the_users_files_stay(graded, tmp_path):
    before, shapes = contents(graded), {"disc": (70, 55, 30, 36), "cup": (70, 55, 6, 6)}
    decide(open_desk(graded, "Cy"), "0.png", outline=oval_outline((70, 55, 30, 36), (66, 57, 14, 10)))
    desk = open_desk(graded / "review", "Cy", "adjudicate")
    desk.prepare()
    assert desk.queue(Filters()) == ["2.png", "1.png", "0.png"]
    shown = card(desk, "2.png")
    assert [rater["name"] for rater in shown["raters"]] == ["r1", "r2"] and shown["outline"].origin.name == "fusion"
    decide(desk, "2.png", outline=shown["raters"][0]["outline"])
    decide(desk, "0.png", outline=oval_outline(**shapes)), decide(desk, "1.png", "ungradable", reason="blurred")

    records = cupdisc.read_datasets([graded, graded / "review"]).records
    assert [record.adjudicator for record in records] == ["set/Cy (adjudicator)", "set/Cy", "set/Cy"]
    assert (records[0].raters, records[2].started_from) == (["set/r1", "set/r2", "set/Cy"], {"set/Cy": "r1"})
    fused = cupdisc.fuse(graded / "review", tmp_path / "fused")
    references = {Path(row["photo"]).name: Image.open(fused.parent / row["mask"]) for row in rows(fused)}
    assert references.keys() == {"0.png", "2.png"}
    assert np.array_equal(references["2.png"], labels(cup=(66, 57, 14, 10)))
    assert np.array_equal(references["0.png"], labels(**shapes))
    assert contents(graded) == before


def test_the_manifest_follows_every_change_and_a_persons_edit_of_it_is_kept(graded):
    manifest, outline = graded / "review/manifest.csv", oval_outline((70, 55, 30, 36), None)
    ann, bo = open_desk(graded, "Ann"), open_desk(graded, "=Bo")
    first = decide(ann, "0.png", outline=outline)
    decide(bo, "0.png", outline=outline), decide(ann, "1.png", outline=outline)
    decide(ann, "0.png", "ungradable", reason="blurred"), decide(ann, "1.png", "restored")
    assert {(row["rater"], row["mask"][:5]) for row in rows(manifest)} == {("Ann", "ungra"), ("'=Bo", "masks")}
    write(manifest, "my own notes")
    decide(ann, "0.png", "restored", restores=first.id)
    assert {rater for _, rater in opened(manifest)} == {"r1", "r2", "Ann", "=Bo"}
    assert [path.read_text("utf-8") for path in manifest.parent.glob("*edited*")] == ["my own notes"]


def test_a_moved_photo_keeps_its_grading_and_a_changed_one_is_to_do_again(graded):
    desk, outline = open_desk(graded, "Ann"), oval_outline((70, 55, 30, 36), None)
    decide(desk, "0.png", outline=outline), decide(desk, "1.png", outline=outline)
    (graded / "moved").mkdir(), (graded / "0.png").rename(graded / "moved/0.png")
    write(graded / "manifest.csv", (graded / "manifest.csv").read_text("utf-8").replace("\n0.png", "\nmoved/0.png"))
    shutil.copy(graded / "2.png", graded / "1.png")
    desk = open_desk(graded, "Ann")
    desk.prepare()
    assert desk.queue(Filters(show="undecided")) == ["1.png", "2.png"]
    assert "changed since Ann" in card(desk, "1.png")["reason"]
    assert [row["photo"] for row in rows(graded / "review/manifest.csv")] == ["../moved/0.png"]


def test_plain_structures_may_overlap_be_absent_or_go_ungraded(tmp_path):
    for name in "pq":
        picture(tmp_path / f"set/{name}.png")
    mask(tmp_path / "set/m.png", LEFT)
    write(tmp_path / "set/manifest.csv", "photo,rater,a,b\np.png,r1,m.png,none\nq.png,r1,none,none")
    home = tmp_path / "elsewhere"
    desk = open_desk(tmp_path / "set", "Ann", structures="a,b", out=home)
    pieces = [[block(2, 12, 0, 15), block(20, 22, 35, 40)], [block(6, 20, 10, 30)]]
    decide(desk, "p.png", outline=Outline(pieces, [True, True]))
    decide(desk, "q.png", outline=Outline([[], []], [True, False]))
    found = opened(home)
    assert_masks(found["p.png", "Ann"], LEFT | box(20, 22, 35, 40), MIDDLE)
    assert_masks(found["q.png", "Ann"], NOTHING, None)
    assert card(open_desk(home, "Cy", "adjudicate"), "q.png")["values"] == {"a_area_px2": 0, "b_area_px2": 0}
    assert json.loads((home / "adds-to.json").read_text("utf-8"))["dataset"] == "../set/manifest.csv"


def test_mistakes_are_named(graded, study):
    with pytest.raises(InputError, match="is no run"):
        open_desk(graded, "Ann", "review")
    with pytest.raises(InputError, match="cupdisc predict"):
        open_desk(study / "photos", "Ann")
    with pytest.raises(InputError, match="--rater"):
        open_desk(study / "run", " ")
    with pytest.raises(InputError, match="holds other files"):
        open_desk(graded, "Ann", out=study / "photos")
    with pytest.raises(InputError, match="no such photo"):
        cards.card(open_desk(graded, "Ann"), "../study/photos/left.jpg")
    with pytest.raises(InputError, match="other structures"):
        open_desk(graded, "Ann", structures="a,b", mask_values="255,128,0")
