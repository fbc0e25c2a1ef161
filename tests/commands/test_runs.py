"""What a second command does to a run's folder."""

import os
import shutil
import subprocess
import sys
from contextlib import nullcontext
from pathlib import Path

import numpy as np
import pydicom
import pytest
from PIL import Image

import cupdisc
from cupdisc.api import worker
from cupdisc.api.predict import EXAMPLE
from cupdisc.batch import pools
from cupdisc.batch.journal import open_journal
from cupdisc.files import claim_folder, relocated
from helpers import labels, rows, run, save, write

PIXELS = np.asarray(Image.open(EXAMPLE))[400:900, :600]


@pytest.fixture(autouse=True)
def read(monkeypatch):
    """The names of the photos read. Working in this process saves starting others."""
    names = []

    def pool(_, options, *others):
        def do(orders):
            names.extend(order["name"] for order in orders)
            return worker.work(options, orders)

        return nullcontext(pools.Pool(do, 1))

    monkeypatch.setattr(pools, "processes", pool), monkeypatch.setattr(pools, "here", pool)
    return names


@pytest.fixture
def study(tmp_path):
    for shift, name in enumerate(("a/1.jpg", "a/2.jpg", "b/1.jpg")):
        save(tmp_path / "study" / name, PIXELS[9 * shift :])
    return tmp_path / "study"


def predict(study, *lines, out="out", **options):
    header = "photo,patient,eye,mm_per_pixel"
    return cupdisc.predict(write(study / "list.csv", "\n".join([header, *lines])), study / out, **options)


def results(out):
    kept = [out / "measurements.csv", *out.glob("participants.csv"), *out.glob("change.csv"), *out.glob("masks/**/*")]
    return {path.relative_to(out): path.is_file() and path.read_bytes() for path in kept}


def dicom(path, pixels=PIXELS, **attributes):
    file = pydicom.Dataset()
    file.set_pixel_data(np.ascontiguousarray(pixels), "RGB", 8)
    file.update({"SOPClassUID": "1.2.840.10008.5.1.4.1.1.77.1.5.1"} | attributes)
    file.save_as(path, enforce_file_format=True)
    return path


def test_each_command_leaves_what_a_fresh_run_would_and_reads_no_photo_twice(study, read):
    lists = [
        ["a/1.jpg,p1,L", "a/2.jpg,p1,L", "a/typo.jpg,p2,L"],
        ["b/1.jpg,p2,L", "a/1.jpg,p3,L"],  # A sibling folder, whose 1.jpg takes no other's mask.
        ["b/1.jpg,,L"],
        ["a/2.jpg,p1,L", "a/1.jpg,p1,L", "b/1.jpg,p2,L"],
    ]
    earlier = [[], ["a/2.jpg", "a/typo.jpg"], ["a/1.jpg", "a/2.jpg", "a/typo.jpg"], ["a/typo.jpg"]]
    for step, (lines, gone, new) in enumerate(zip(lists, earlier, [3, 1, 0, 0], strict=True)):
        read.clear()
        assert (predict(study, *lines).may_mend, len(read)) == (step == 0, new)
        predict(study, *lines, out=f"fresh{step}")
        assert results(study / "out") == results(study / f"fresh{step}")
        kept = rows(study / "out/earlier.csv") if gone else []
        assert [row["photo"] for row in kept] == gone
        assert all((study / "out" / row["mask"]).is_file() for row in kept if row["vcdr"])


def test_a_photo_whose_drive_is_gone_keeps_its_row_with_its_corrected_details(study):
    for wrong, right in [("p1,L,0.08", "p2,R,0.009"), ("p1,,0.006", "p1,L,"), ("p1,R,", "p1,,0.08")]:
        predict(study, f"a/1.jpg,{wrong}", overwrite=True)
        predict(study, f"a/1.jpg,{right}", out="fresh", overwrite=True)
        (study / "a").rename(study / "unplugged")
        assert predict(study, f"a/1.jpg,{right}").may_mend == 0
        assert results(study / "out") == results(study / "fresh")
        (study / "unplugged").rename(study / "a")


@pytest.mark.parametrize("moved", ["the study", "the results", "the photos"])
def test_a_run_carries_on_after_a_move_that_loses_dates_and_hidden_files(study, read, moved):
    photos, out = study / "a", study / "out"
    cupdisc.predict(photos, out)
    old = {"the study": study, "the results": out, "the photos": photos}[moved]
    new = shutil.copytree(old, study.parent / "deep/er", copy_function=shutil.copy, ignore=lambda *_: [".gitignore"])
    shutil.rmtree(old)
    photos, out = (new / path.relative_to(old) if path.is_relative_to(old) else path for path in (photos, out))
    read.clear()
    assert (cupdisc.predict(photos, out).ok, read) == (2, [])
    assert (out / ".gitignore").exists() and not (out / "earlier.csv").exists()


def test_a_path_typed_in_another_case_keeps_its_row_when_its_drive_is_gone(study):
    predict(study, "A/1.JPG")
    shutil.rmtree(study / "a")
    assert predict(study, "A/1.JPG").ok == 1


def test_another_photo_of_the_same_name_and_size_is_read(study):
    first = save(study / "c/1.bmp", PIXELS)
    cupdisc.predict(first, study / "out")
    for path in (save(study / "d/1.bmp", 0 * PIXELS), save(first, 0 * PIXELS)):
        assert cupdisc.predict(path, study / "out").refused == 1


def test_an_edited_mask_outlasts_every_later_run_but_an_overwriting_one(study, caplog):
    predict(study, "a/1.jpg,p1,L")
    ours, edited = (
        (study / "out/masks/1.jpg.png").read_bytes(),
        save(study / "out/masks/1.jpg.png", labels()).read_bytes(),
    )
    predict(study, "a/1.jpg,p1,R")
    assert "kept 1 edited" in caplog.text
    predict(study, "b/1.jpg")
    assert (study / "out" / rows(study / "out/earlier.csv")[0]["mask"]).read_bytes() == edited
    predict(study, "a/1.jpg", "b/1.jpg")
    assert (study / "out/masks/a/1.jpg.png").read_bytes() == edited
    predict(study, "a/1.jpg", overwrite=True)
    assert [path.read_bytes() for path in (study / "out").rglob("*.png")] == [ours]


def test_a_mask_that_was_cut_short_is_written_again(study):
    predict(study, "a/1.jpg")
    whole = (mask := study / "out/masks/1.jpg.png").read_bytes()
    mask.write_bytes(whole[:99])
    predict(study, "a/1.jpg")
    assert mask.read_bytes() == whole


@pytest.mark.parametrize("name", ["measurements.csv", "participants.csv", "change.csv", "earlier.csv", "methods.md"])
def test_an_edited_table_stops_the_run_until_it_is_moved(study, name):
    predict(study, "a/2.jpg"), predict(study, "a/1.jpg,p1,L")
    table = study / "out" / name
    table.write_bytes(edited := table.read_bytes() + b"a note")
    cupdisc.draw_report(study / "out")
    with pytest.raises(cupdisc.InputError, match=f"{name}: has been edited"):
        predict(study, "a/1.jpg", "a/2.jpg")
    assert table.rename(table.with_name("mine.csv")).read_bytes() == edited
    assert predict(study, "a/1.jpg", "a/2.jpg").ok == 2


def test_a_photo_that_wanted_an_extra_is_tried_again(study, monkeypatch):
    path = dicom(study / "a.dcm")
    with monkeypatch.context() as without:
        without.setitem(sys.modules, "pydicom", None)
        assert cupdisc.predict(path, study / "out").may_mend == 1
    assert cupdisc.predict(path, study / "out").ok == 1


def test_refused_rows_keep_their_eye(study):
    save(study / "blank.png", 0 * PIXELS), write(study / "text.jpg", "?")
    dicom(study / "blank.dcm", 0 * PIXELS, ImageLaterality="L")
    assert predict(study, "blank.png,p,R", "text.jpg,p,L", "gone.jpg,p,R", "blank.dcm,p").refused == 4
    found = [(row["eye"], row["eye_source"]) for row in rows(study / "out/measurements.csv")]
    assert found == [("right", "table"), ("left", "table"), ("right", "table"), ("left", "dicom")]


def test_an_impossible_scale_from_anywhere_gives_a_reason_and_no_millimetres(study, model):
    dicom(study / "a.dcm", PixelSpacing=[1, 1])
    predict(study, "a.dcm", "a/1.jpg,,,0.08", "a/2.jpg,,,6.5")
    for row in [*rows(study / "out/measurements.csv"), model.predict(PIXELS, mm_per_pixel=1e-4).row()]:
        assert (row["reason_code"], row["ddls_disc_size"]) == ("impossible_scale", "assumed average")
        assert not any(value for column, value in row.items() if column.endswith(("_mm", "_mm2")))


@pytest.mark.parametrize("unknown", [None, float("nan"), ""])
def test_an_empty_cell_is_no_eye_and_no_scale(model, unknown):
    assert model.predict(PIXELS, unknown, unknown).row() == model.predict(PIXELS).row()


def test_a_mirrored_dicom_has_the_sectors_of_its_eye(study, model):
    mirrored = dicom(study / "a.dcm", PIXELS[:, ::-1], ImageLaterality="L", PatientOrientation=["R", "F"])
    found, true = model.predict(mirrored).measurements, model.predict(PIXELS, "left").measurements
    assert abs(true.rim_nasal - true.rim_temporal) > 0.03
    assert (found.rim_nasal, found.rim_temporal) == pytest.approx((true.rim_nasal, true.rim_temporal), abs=0.01)


def test_names_and_the_users_columns_reach_the_tables(study):
    table = write(study / "list.csv", "photo,Side,age,vcdr,decision\na/1.jpg,L,61,0.9,refer\na/2.jpg,L,66,0.8")
    cupdisc.predict(table, study / "out", names="{visit}.jpg")
    found = [(row["visit"], row["eye"], row["age"], row["given_vcdr"]) for row in rows(study / "out/measurements.csv")]
    assert found == [("1", "left", "61", "0.9"), ("2", "left", "66", "0.8")]
    assert rows(study / "out/measurements.csv")[0]["given_decision"] == "refer"


@pytest.mark.skipif(sys.platform != "linux", reason="other systems name files in Unicode in any locale")
def test_an_accented_name_is_read_and_shown_in_an_ascii_locale(study):
    save(study / "é/Zoë.jpg", PIXELS), write(study / "list.csv", "photo\né/Zoë.jpg\né/absenté.jpg")
    plain = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    for given in ("list.csv", "é"):
        run("predict", given, "--out", "out", cwd=study, env=plain)
        row = rows(study / "out/measurements.csv")[0]
        assert (row["photo"], row["status"], row["mask"]) == ("é/Zoë.jpg", "ok", "masks/Zoë.jpg.png")
    assert run("report", "out", "Zoë.jpg", cwd=study, env=plain).returncode == 0


def test_another_process_can_page_through_a_journal_that_is_shared(study):
    save(study / "blank.png", 0 * PIXELS)
    predict(study, "a/1.jpg", "blank.png", "a/2.jpg", "b/1.jpg")
    with open_journal(study / "out", shared=True) as journal:
        code = "import cupdisc; cupdisc.draw_report('out', 'a/2.jpg')"
        subprocess.run([sys.executable, "-c", code], cwd=study, check=True)
        found = [journal.record(id) for id in journal.ids("disc_y", status="ok")]
        assert [journal.locate(record.path) for record in found] == [
            study / "b/1.jpg",
            study / "a/2.jpg",
            study / "a/1.jpg",
        ]
        assert (found[0].mask, journal.record(journal.ids("quality")[0]).name) == ("masks/b/1.jpg.png", "blank.png")


def test_the_methods_follow_the_run_and_name_nobody(study):
    save(study / "blank.png", 0 * PIXELS)
    predict(study, "a/1.jpg,Smith,L,0.009", "blank.png,Jones")
    text = (study / "out/methods.md").read_text("utf-8")
    assert "Of 2 photos, 1 was measured. 1 could not be measured (no disc: 1)." in text and "MICCAI 2022" in text
    assert "Of 2 participants, 1 had" in text and "millimetres for 1 photo" in text and "bundled model" in text
    assert not any(word in text for word in ("Smith", "blank", "1.jpg", study.name))
    predict(study, "a/1.jpg", panel="riga/r1", overwrite=True)
    text = (study / "out/methods.md").read_text("utf-8")
    assert "a panel of 1 rater of riga" in text and "participant" not in text and "millimetres" not in text


def test_the_shared_page_follows_the_run(study, monkeypatch):
    predict(study, "a/1.jpg")
    page = cupdisc.draw_report(study / "out", share=True)
    with monkeypatch.context() as broken, pytest.raises(TypeError):
        broken.setattr(worker, "work", None)
        predict(study, "a/1.jpg", "a/2.jpg", overwrite=True)
    assert not page.exists()
    predict(study, "a/1.jpg", "a/2.jpg")
    assert "<b>2</b>ok" in page.read_text("utf-8")


def test_nothing_is_written_where_a_file_that_was_read_lies(study):
    predict(study, "a/1.jpg")
    mask = study / "out/masks/1.jpg.png"
    with pytest.raises(cupdisc.InputError, match="holds the input"):
        predict(study, "out/masks/1.jpg.png", overwrite=True)
    with pytest.raises(cupdisc.InputError, match="holds the input"):
        cupdisc.measure_masks(write(study / "masks.csv", "mask\nout/masks/1.jpg.png"), study / "out", overwrite=True)
    claim_folder(study / "out", True, [study / "out/../a/1.jpg", study / "outside.jpg"])
    if os.name == "posix":
        (study / "file.png").symlink_to(mask), (study / "folder").symlink_to(mask.parent)
        for link in ("file.png", "folder/1.jpg.png"):
            with pytest.raises(cupdisc.InputError, match="holds the input"):
                claim_folder(study / "out", True, [study / "a/1.jpg", study / link])


def test_paths_move_with_their_folder_even_from_another_system(tmp_path):
    for path, then in [("/s/photos/1.jpg", "/s/runs/a"), (r"D:\s\photos\1.jpg", r"D:\s\runs\a")]:
        assert relocated(path, then, tmp_path / "runs/a") == tmp_path / "photos/1.jpg"
    assert relocated("E:/1.jpg", "D:/run", tmp_path) == Path("E:/1.jpg")
