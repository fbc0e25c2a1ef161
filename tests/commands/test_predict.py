import json
import os
import shutil
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
import psutil
import pydicom
import pytest
from distributed import LocalCluster
from PIL import Image

import cupdisc
from cupdisc.api.predict import EXAMPLE
from cupdisc.batch.journal import open_journal
from helpers import CUPDISC, rows, run, save, write

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs signals, named pipes or /dev/full")


def table(out):
    return rows(out / "measurements.csv")


def wait_for(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def has_rows(out, count):
    return lambda: (out / "measurements.csv").exists() and len(table(out)) >= count


@pytest.fixture(scope="module")
def cohort(tmp_path_factory):
    """A folder of photos, and the table of an unbroken run over it."""
    folder = tmp_path_factory.mktemp("cohort")
    pixels = np.asarray(Image.open(EXAMPLE))
    for index in range(60):
        save(folder / f"photos/{index}.jpg", pixels[400 + index : 900, :600])
    cupdisc.predict(folder / "photos", folder / "out")
    return folder / "photos", table(folder / "out")


def test_every_photo_gets_one_row_and_its_own_mask(photos, tmp_path, example):
    write(photos / "broken.png", "no picture"), write(photos / "Thumbs.db", ""), write(photos / "._1.jpg", "")
    save(photos / "=blank.png", np.zeros((99, 99, 3), np.uint8))
    out = photos / "results"
    for _ in range(2):  # The second run must not take its own masks for photos.
        assert run("predict", ".", "a/1.jpg", "--out", "results", cwd=photos).returncode == 0
        found = {row["photo"]: row for row in table(out)}
        assert list(found) == ["'=blank.png", "broken.png", "a/1.JPEG", "a/1.jpg", "b/1.jpg"]
    assert list(found["a/1.jpg"])[:7] == ["photo", "status", "reason", "mask", "vcdr", "vcdr_low", "vcdr_high"]
    assert [(row["reason_code"], row["vcdr"], row["mask"]) for row in list(found.values())[:2]] == [
        ("no_disc", "", ""),
        ("unreadable", "", ""),
    ]
    assert [row["mask"] for row in list(found.values())[2:]] == [
        "masks/a/1.JPEG.png",
        "masks/a/1.jpg.png",
        "masks/b/1.jpg.png",
    ]
    mask = Image.open(out / found["b/1.jpg"]["mask"])
    assert mask.mode == "P" and (np.asarray(mask) == example.mask).mean() > 0.99999
    assert json.loads((out / "run.json").read_text("utf-8"))["panel"] and (out / ".gitignore").exists()


def test_exit_statuses(tmp_path):
    blank = save(tmp_path / "blank.png", np.zeros((99, 99, 3), np.uint8))
    assert run("demo", "--out", tmp_path / "demo").returncode == 0
    assert run("predict", blank, "--out", tmp_path / "a").returncode == 1
    assert run("predict", tmp_path / "nowhere", "--out", tmp_path / "b").returncode == 1
    assert run("predict", blank, "--out", blank / "c").returncode == 1
    assert run("predict", blank).returncode == 2


def test_base_commands_never_import_torch(tmp_path, few_eyes):
    calls = f"d = {str(few_eyes)!r}; c.demo('a'); c.fuse(d, 'b', method='staple'); c.compare_raters(d, 'c'); c.info()"
    code = f"import sys, os, cupdisc as c; {calls}; print('torch' in sys.modules, os.environ['ORT_DISABLE_TELEMETRY'])"
    assert subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True).split() == ["False", "1"]


def test_a_table_of_photos_gives_sides_millimetres_and_participants(photos, tmp_path, example):
    lines = [
        "photo;patient;eye;visit;mm_per_pixel",
        "a/1.jpg;007;OD;1;0,009",
        "b/1.jpg;007;L;1;",
        "a/1.JPEG;008;NA;1;NaN",
        "Total;3",
    ]
    cupdisc.predict(write(photos / "list.csv", "\n".join(lines)), tmp_path / "out", masks=False)
    right, left, unknown = table(tmp_path / "out")
    assert right["rim_nasal"] == left["rim_temporal"] != "" == left["disc_height_mm"]
    assert (unknown["eye"], unknown["eye_source"]) == (example.eye, example.eye and "picture")
    assert float(right["disc_height_mm"]) == pytest.approx(0.009 * float(right["disc_height_px"]), abs=1e-3)
    both, one = rows(tmp_path / "out/participants.csv")
    assert (
        both["patient"],
        float(both["vcdr_difference"]),
        one["vcdr_right"],
        one[f"vcdr_{example.eye or 'unknown_eye'}"],
    ) == (
        "007",
        0,
        "",
        unknown["vcdr"],
    )
    assert not (tmp_path / "out/masks").exists()


def test_exports_agree_with_the_mask(tmp_path, example):
    cupdisc.predict(EXAMPLE, tmp_path, export=["raters", "probabilities", "overlays", "contours"])
    cup = np.asarray(Image.open(tmp_path / "probabilities/cup/example.jpg.png"))
    assert np.abs(cup / 255 - example.cup).max() < 0.01
    assert (np.asarray(Image.open(tmp_path / "raters/riga/r4/example.jpg.png")) == example.raters["riga/r4"].mask).all()
    ys = np.array(json.loads((tmp_path / "contours/example.jpg.json").read_bytes())["consensus"]["disc"])[:, 1]
    assert (ys.min(), ys.max()) == pytest.approx(np.flatnonzero(example.mask.any(1))[[0, -1]] + [0, 1], abs=1)
    assert Image.open(tmp_path / "overlays/example.jpg.jpg").size == (512, 512)
    (remeasured,) = cupdisc.measure_masks(tmp_path / "masks", tmp_path / "again")
    assert remeasured["acdr"] == pytest.approx(example.measurements.acdr, abs=0.005)


def test_no_name_leaves_a_dicom_header_or_reaches_the_shared_page(tmp_path):
    file = pydicom.Dataset()
    file.set_pixel_data(np.asarray(Image.open(EXAMPLE)), "RGB", 8)
    file.update(
        {
            "SOPClassUID": "1.2.840.10008.5.1.4.1.1.77.1.5.1",
            "PatientName": "PLANTED",
            "PatientID": "PLANTED",
            "ImageLaterality": "L",
        }
    )
    file.save_as(tmp_path / "filename.dcm", enforce_file_format=True)
    cupdisc.predict(tmp_path / "filename.dcm", tmp_path / "out", export="contours")
    shared = cupdisc.draw_report(tmp_path / "out", share=True).read_text("utf-8")
    assert table(tmp_path / "out")[0]["eye"] == "left"
    assert not any(b"PLANTED" in path.read_bytes() for path in (tmp_path / "out").rglob("*") if path.is_file())
    assert not any(word in shared for word in ("filename", "riga", "data:image", tmp_path.name))
    assert cupdisc.load().predict(tmp_path / "filename.dcm", eye="right").reason_code == "eye_conflict"


@posix_only
@pytest.mark.parametrize("how", ["SIGKILL", "SIGINT"])
def test_after_a_kill_the_same_command_gives_the_unbroken_table(cohort, tmp_path, how):
    photos, unbroken = cohort
    heed_ctrl_c = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)  # Background jobs are born ignoring it.
    command = [*CUPDISC, "predict", photos, "--out", tmp_path]
    with subprocess.Popen(command, stderr=subprocess.PIPE, preexec_fn=heed_ctrl_c) as process:
        wait_for(has_rows(tmp_path, 3))
        process.send_signal(getattr(signal, how))
        assert b"Traceback" not in process.communicate()[1]
    assert len(table(tmp_path)) < len(unbroken)
    cut_short = (tmp_path / "measurements.csv").read_bytes()
    (tmp_path / "measurements.csv").write_bytes(cut_short.replace(b",ok,", b",seen,", 1))
    assert "has been edited" in run("predict", photos, "--out", tmp_path).stderr
    (tmp_path / "measurements.csv").write_bytes(cut_short[:-9])
    assert "already done" in run("predict", photos, "--out", tmp_path).stderr
    assert table(tmp_path) == unbroken


@posix_only
def test_a_full_disk_stops_the_run_and_loses_nothing(cohort, tmp_path):
    photos, unbroken = cohort
    cupdisc.predict([photos / "0.jpg", photos / "1.jpg"], tmp_path)
    (tmp_path / "masks/20.jpg.png").symlink_to("/dev/full")
    failed = run("predict", photos, "--out", tmp_path)
    assert failed.returncode == 1 and "No space left" in failed.stderr
    (tmp_path / "masks/20.jpg.png").unlink()
    cupdisc.predict(photos, tmp_path)
    assert table(tmp_path) == unbroken


def test_changed_photos_and_lost_masks_are_done_again_and_nothing_else(photos, tmp_path):
    out = tmp_path / "out"
    cupdisc.predict(photos, out)
    kept = (out / "masks/a/1.jpg.png").stat().st_mtime_ns
    save(photos / "b/1.jpg", np.zeros((99, 99, 3), np.uint8)), (out / "masks/a/1.JPEG.png").unlink()
    assert cupdisc.predict(photos, out).refused == 1
    assert sorted(path.name for path in out.rglob("*.png")) == ["1.JPEG.png", "1.jpg.png"]
    assert (out / "masks/a/1.jpg.png").stat().st_mtime_ns == kept


def test_a_drive_that_is_gone_is_retried_and_drops_no_finished_row(photos, tmp_path):
    listed, out = write(photos / "list.csv", "photo\na/1.jpg\nc/1.jpg"), tmp_path / "out"
    assert run("predict", listed, "--out", out).returncode == 1
    assert [row["reason_code"] for row in table(out)] == ["", "unreachable"]
    shutil.move(photos / "a", photos / "c")
    assert run("predict", listed, "--out", out).returncode == 0
    assert [row["status"] for row in table(out)] == ["ok", "ok"]


def test_other_options_or_a_second_run_in_the_same_folder_are_refused(photos, tmp_path):
    out = tmp_path / "out"
    cupdisc.predict(photos / "a", out)
    with pytest.raises(cupdisc.InputError, match="different panel"):
        cupdisc.predict(photos / "a", out, panel="riga/r1")
    with open_journal(out):
        assert "another run" in run("predict", photos / "a", "--out", out).stderr
    cupdisc.predict(photos / "b", out, panel="riga/r1", overwrite=True)
    assert len(table(out)) == len(list(out.rglob("*.png"))) == 1


def test_a_table_held_open_by_a_spreadsheet_is_a_clear_error(photos, tmp_path, monkeypatch):
    cupdisc.predict(photos, tmp_path / "out")
    before, replace = table(tmp_path / "out"), Path.replace

    def locked(source, target):
        if target.suffix == ".csv":
            raise PermissionError
        return replace(source, target)

    monkeypatch.setattr(Path, "replace", locked)
    with pytest.raises(cupdisc.InputError, match="open in another program"):
        cupdisc.predict(photos, tmp_path / "out")
    assert table(tmp_path / "out") == before


@posix_only
def test_a_photo_that_hangs_costs_one_row(photos, tmp_path):
    for number in range(5):  # Enough that it goes to its worker with another.
        shutil.copy(EXAMPLE, photos / f"b/copy{number}.jpg")
    os.mkfifo(photos / "a/0.jpg")
    done = cupdisc.predict(photos, tmp_path / "out", timeout=8, workers=1)
    assert (done.ok, done.may_mend, table(tmp_path / "out")[0]["reason_code"]) == (8, 1, "timed_out")


@posix_only
def test_a_photo_that_kills_its_worker_costs_one_row(photos, tmp_path):
    os.mkfifo(photos / "a/0.jpg")
    with subprocess.Popen([*CUPDISC, "predict", photos, "--out", tmp_path / "out", "--workers", "1"]) as process:
        with (photos / "a/0.jpg").open("wb"):  # Returns once the worker is reading it.
            psutil.Process(process.pid).children()[0].kill()
        assert process.wait() == 1
    assert [row["reason_code"] for row in table(tmp_path / "out")] == ["crashed", "", "", ""]


def test_a_cluster_that_loses_a_worker_gives_the_same_table(cohort, tmp_path):
    photos, unbroken = cohort
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as cluster,
        ThreadPoolExecutor() as pool,
    ):
        running = pool.submit(cupdisc.predict, photos, tmp_path, scheduler=cluster.scheduler_address)
        wait_for(lambda: running.done() or has_rows(tmp_path, 3)())
        assert not running.done()
        psutil.Process(cluster.workers[0].pid).kill()
        running.result()
    assert table(tmp_path) == unbroken
