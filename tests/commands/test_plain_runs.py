"""Runs over structures that are no eye's. Their model is the fundus's network under another card."""

import json
from dataclasses import replace
from pathlib import Path

import nibabel
import numpy as np
import pydicom
import pytest
from PIL import Image

import cupdisc
from cupdisc import modelfile
from cupdisc.batch.journal import open_journal
from cupdisc.batch.stored import stored_mask
from cupdisc.tasks import PlainTask
from helpers import rows, run, save, write

STORED = Path(__file__).parents[1] / "formats/1"
NAMES = ("=organ/é", "<b>lesion")  # The second lies within the first, but the task does not know.
TASK = PlainTask(NAMES, window=(-1000, 1550))


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    card, path = modelfile.read_card(STORED / "model.cupdisc"), tmp_path_factory.mktemp("plain") / "plain.cupdisc"
    parts = modelfile.read_graphs(STORED / "model.cupdisc", card)
    noise = {dataset: [1.0, 1.0] for dataset in card.rater_noise}
    card = replace(card, task=TASK.for_card(), rater_noise=noise, format_version=modelfile.Card.format_version)
    modelfile.write_model(path, card, parts)
    return path


@pytest.fixture(scope="module")
def slice_():
    """Hounsfield-like values, in a picture that is not square."""
    seen = cupdisc.load(STORED / "model.cupdisc").predict(STORED / "photos/a/1.jpg").segmentation.picture
    return (10 * seen[2:-2, :, 1].astype(np.int16) - 1000).copy()


def test_a_folder_of_slices_in_any_format_gives_the_tasks_columns(plain, slice_, tmp_path):
    (folder := tmp_path / "slices").mkdir()
    np.save(folder / "a.npy", slice_), np.save(folder / "stack.npy", np.stack([slice_] * 2))
    nibabel.save(nibabel.Nifti1Image(slice_.T[..., None], np.eye(4)), folder / "b.nii.gz")
    file = pydicom.Dataset()
    file.set_pixel_data((slice_ + 1000).astype(np.uint16), "MONOCHROME2", 16)
    file.update({"SOPClassUID": "1.2.840.10008.5.1.4.1.1.2", "RescaleIntercept": -1000, "PixelSpacing": [0.5, 0.25]})
    file.save_as(folder / "IM0001", enforce_file_format=True)
    assert run("predict", folder, "--out", tmp_path / "out", "--model", plain).returncode == 0
    dicom, npy, nifti, stack = rows(tmp_path / "out/measurements.csv")
    area = "<b>lesion_area_px2"
    assert dicom[area] == npy[area] == nifti[area] and float(npy[area]) > 0
    assert float(npy[f"{area}_low"]) <= float(npy[area]) <= float(npy[f"{area}_high"])
    assert float(dicom["<b>lesion_area_mm2"]) == pytest.approx(float(dicom[area]) / 8)
    assert (npy["<b>lesion_present"], npy["<b>lesion_area_mm2"]) == ("1.0000", "")
    assert "'=organ/é_area_px2" in npy and not {"vcdr", "eye", "eye_source"} & npy.keys()
    assert stack["status"] == "refused" and "each slice" in stack["reason"]
    page, methods = ((tmp_path / "out" / name).read_text("utf-8") for name in ("report.html", "methods.md"))
    assert "<b>lesion" not in page + methods
    assert "Of 4 pictures, 3 were measured. 1 could not be measured (unreadable: 1)" in methods
    assert "-1000 to 1550" in methods and "cup's" not in methods


def test_structures_that_overlap_are_whole_in_every_export(plain, slice_, tmp_path):
    np.save(path := tmp_path / "a.npy", slice_)
    out, result = tmp_path / "out", cupdisc.load(plain).predict(slice_)
    cupdisc.predict(path, out, model=plain, export=["raters", "probabilities", "overlays", "contours"])
    chances, rater = result.consensus.probabilities, next(iter(result.raters))
    assert (chances > 0.5).all(0).any()
    for index, folder in enumerate(("=organ%2Fé", "%3Cb%3Elesion")):
        mask, theirs, grey = (
            np.asarray(Image.open(out / export / folder / "a.npy.png"))
            for export in ("masks_by_structure", f"raters_by_structure/{rater}", "probabilities")
        )
        np.testing.assert_array_equal(mask, chances[index] >= 0.5)
        np.testing.assert_array_equal(theirs, result.raters[rater].probabilities[index] >= 0.5)
        np.testing.assert_allclose(grey / 255, chances[index], atol=0.003)
    rings = json.loads((out / "contours/a.npy.json").read_bytes())["consensus"][NAMES[1]]
    assert all(np.shape(ring)[1] == 2 for ring in rings) and rings
    with open_journal(out) as journal:
        stored = stored_mask(out, next(journal.records()), TASK)
    np.testing.assert_array_equal(stored.on(tuple(map(slice, (0, 0), slice_.shape, strict=True))), chances >= 0.5)
    cupdisc.predict(path, out, model=plain, masks=False, overwrite=True)
    assert not list(out.rglob("*.png"))


def test_a_side_is_the_users_own_column_and_a_new_scale_needs_no_picture(plain, slice_, tmp_path):
    np.save(tmp_path / "a.npy", slice_)
    table = write(tmp_path / "list.csv", "photo,patient,side,eye,mm_per_pixel\na.npy,p1,front,OD,1")
    cupdisc.predict(table, tmp_path / "out", model=plain)
    assert "Asked for" in cupdisc.draw_report(tmp_path / "out", "a.npy").read_text("utf-8")
    (tmp_path / "a.npy").unlink()
    cupdisc.predict(write(table, table.read_text("utf-8").replace(",1", ",2")), tmp_path / "out", model=plain)
    (row,) = rows(tmp_path / "out/measurements.csv")
    assert (row["patient"], row["side"], row["eye"]) == ("p1", "front", "OD")
    assert float(row["<b>lesion_area_mm2"]) == pytest.approx(4 * float(row["<b>lesion_area_px2"]))


@pytest.mark.parametrize(("flags", "liver"), [((), 200 - 12), (("--nested",), 200)])
def test_masks_of_any_structures_are_measured(tmp_path, flags, liver):
    labels = np.zeros((30, 50), np.uint8)
    save(tmp_path / "masks/empty.png", labels)
    labels[:10, 20:40], labels[2:4, 22:25], labels[6:8, 32:35] = 1, 2, 2
    np.save(tmp_path / "masks/full.npy", labels)
    assert run("measure", "masks", "--structures", "liver,cyst", *flags, "--out", "out", cwd=tmp_path).returncode == 0
    columns = ("liver_area_px2", "cyst_area_px2", "cyst_present", "cyst_pieces", "cyst_x")
    empty, full = (
        [row[column] and float(row[column]) for column in columns] for row in rows(tmp_path / "out/measurements.csv")
    )
    assert (empty, full) == ([0, 0, 0, 0, ""], [liver, 12, 1, 2, 28.5])
