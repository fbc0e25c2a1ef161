"""Data sets of any structures."""

import json

import numpy as np
import pytest
import tifffile
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from plain_helpers import FRAME, LEFT, MIDDLE, NOTHING, SHAPE, assert_masks, box, manifest, mask, nifti, opened, picture

import cupdisc
from cupdisc.datasets.cases import open_record
from cupdisc.datasets.records import Findings
from helpers import rows, run, save, write


def with_palette(indices, palette):
    image = Image.fromarray(indices.astype(np.uint8))
    image.putpalette(palette)
    return image


def on_transparency(inside, colour):
    return np.where(inside[..., None], [*colour, 255], [255, 255, 255, 0]).astype(np.uint8)


SAVERS = {
    "ones.png": lambda path: save(path, FRAME.astype(np.uint8)),
    "bits.png": lambda path: save(path, FRAME),
    "instances.png": lambda path: save(path, (FRAME * np.arange(1, 41)).astype(np.uint8)),
    "deep.png": lambda path: save(path, FRAME.astype(np.uint16) * 256),
    "blue.png": lambda path: save(path, (FRAME[..., None] * [0, 0, 1]).astype(np.uint8)),
    "ink.png": lambda path: save(path, on_transparency(FRAME, (0, 0, 0))),
    "palette.png": lambda path: save(path, with_palette(FRAME, [255, 255, 255, 255, 0, 0])),
    "shrunk.png": lambda path: save(path, with_palette(~FRAME, [255, 255, 255, 0, 0, 0])),
    "lossy.jpg": lambda path: save(path, 255 * FRAME.astype(np.uint8), quality=85),
    "float.tif": lambda path: tifffile.imwrite(path, FRAME.astype(np.float32)),
    "long.tif": lambda path: tifffile.imwrite(path, FRAME.astype(np.int64)),
    "bool.npy": lambda path: np.save(path, FRAME),
    "chances.npy": lambda path: np.save(path, np.where(FRAME, 0.9, 0.01)[None]),
    "flat.nii.gz": lambda path: nifti(path, FRAME.astype(np.int16)[None]),
}


@pytest.mark.parametrize("name", SAVERS)
def test_with_one_structure_anything_but_zero_is_inside(tmp_path, name):
    SAVERS[name](tmp_path / name)
    found = opened(manifest(tmp_path, f"photo,rater,mask\np.png,ann,{name}"), structures="lesion")
    assert_masks(found["p.png", "ann"], FRAME)


@pytest.mark.parametrize("nested", [False, True])
def test_values_are_the_structures_in_order(tmp_path, nested):
    first, second, third = box(0, 5, 0, 9), box(8, 12, 3, 6), box(20, 24, 30, 40)
    save(tmp_path / "m.png", with_palette(first + 2 * second + 3 * third, [0, 0, 0, 9, 9, 0, 0, 9, 9, 9, 0, 9]))
    found = opened(manifest(tmp_path, "photo,mask\np.png,m.png"), structures="a,b,c", nested=nested)
    expected = (first | second | third, second | third, third) if nested else (first, second, third)
    assert_masks(found["p.png", "rater"], *expected)


def test_other_values_are_named_and_can_be_declared(tmp_path):
    mask(tmp_path / "m.png", np.where(LEFT, 200, 100 * MIDDLE).astype(np.uint8))
    path = manifest(tmp_path, "photo,mask\np.png,m.png")
    (error,) = cupdisc.check(path, structures="a,b").findings.errors
    assert "holds 100, 200" in error and "--mask-values" in error
    written = cupdisc.convert(path, tmp_path / "out", structures="a,b", mask_values="0,200,100")
    assert_masks(opened(written)["p.png", "rater"], LEFT, MIDDLE & ~LEFT)


@pytest.mark.parametrize(
    ("names", "columns"),
    [
        (["left lobe", "lésion"], "Left_Lobe,LÉSION mask"),
        (["photo", "../x"], "mask_photo,../x"),
        (["eye", "=1+1"], "eye,=1+1"),
        (["mask", "rater"], "mask_mask,rater_mask"),
        (["adjudicator", "set"], "adjudicator,set"),
        (["disc", "disk"], "disc,disk"),
    ],
)
def test_overlapping_structures_of_any_names_survive_convert_and_fuse(tmp_path, names, columns):
    mask(tmp_path / "in/l.png", LEFT), mask(tmp_path / "in/m.png", MIDDLE)
    lines = f"photo,rater,{columns}\np.png,ann,l.png,m.png\np.png,bo,l.png,none\np.png,cy,ungraded,m.png"
    written = cupdisc.convert(manifest(tmp_path / "in", lines), tmp_path / "a/b/out", structures=names)
    found = opened(written)
    assert_masks(found["p.png", "ann"], LEFT, MIDDLE)
    assert_masks(found["p.png", "bo"], LEFT, NOTHING)
    assert_masks(found["p.png", "cy"], None, MIDDLE)
    assert_masks(opened(cupdisc.fuse(written, tmp_path / "a/b/fused"))["p.png", "majority"], LEFT, MIDDLE)
    assert {path.name for path in (tmp_path / "a/b").iterdir()} == {"out", "fused"}
    assert len(list((tmp_path / "a/b/fused/soft").glob("*/*.png"))) == 2


def test_a_blank_cell_is_not_graded_and_is_pointed_out(tmp_path):
    mask(tmp_path / "m.png", MIDDLE)
    path = manifest(tmp_path, "photo,rater,a,b\np.png,ann,,m.png\np.png,bo,,\np.png,cy,ungradable,ungradable")
    assert_masks(opened(path, structures="a,b")["p.png", "ann"], None, MIDDLE)
    inventory = cupdisc.check(path, structures="a,b")
    assert inventory.raters.keys() == {f"{tmp_path.name}/ann", f"{tmp_path.name}/cy"}
    assert "no mask for a" in inventory.findings.warnings[0]


def test_a_misspelt_structure_is_not_passed_over(tmp_path):
    with pytest.raises(cupdisc.InputError, match=r"no column for tumour\. If it is tumor"):
        cupdisc.check(manifest(tmp_path, "photo,rater,liver,tumor\np.png,ann,l.png,m.png"), structures="liver,tumour")


@pytest.mark.parametrize(
    ("columns", "raters"),
    [
        ("ann_left lobe,ann_spot,left_lobe bo,spot-bo", ("ann", "bo")),
        ("left_lobe_1,spot_1,left_lobe_2,spot_2", ("1", "2")),
        ("ann_left_lobe_mask,ann_spot_mask,mask_left_lobe_bo,mask_spot_bo", ("ann", "bo")),
    ],
)
def test_wide_manifests(tmp_path, columns, raters):
    mask(tmp_path / "l.png", LEFT), mask(tmp_path / "m.png", MIDDLE)
    found = opened(manifest(tmp_path, f"photo,{columns}\np.png,l.png,m.png,m.png,none"), structures="left lobe,spot")
    assert_masks(found["p.png", raters[0]], LEFT, MIDDLE)
    assert_masks(found["p.png", raters[1]], MIDDLE, NOTHING)


def test_a_folder_a_rater_with_ct_values(tmp_path):
    (tmp_path / "images").mkdir()
    np.save(tmp_path / "images/one.npy", np.full(SHAPE, -1000, np.int16))
    nifti(tmp_path / "images/two.nii.gz", np.full(SHAPE, 400, np.int16))
    mask(tmp_path / "ann/one_Left Lobe.png", LEFT), mask(tmp_path / "ann/one_spot.png", MIDDLE)
    mask(tmp_path / "masks/bo/left_lobe/two.png", MIDDLE), mask(tmp_path / "masks/bo/spot/two.png", NOTHING)
    nifti(tmp_path / "cy/two.nii.gz", 2 * LEFT.astype(np.uint8))
    found = opened(tmp_path, structures="left lobe,spot")
    assert_masks(found["one.npy", "ann"], LEFT, MIDDLE)
    assert_masks(found["two.nii.gz", "bo"], MIDDLE, NOTHING)
    assert_masks(found["two.nii.gz", "cy"], NOTHING, LEFT)
    record = cupdisc.read_datasets(tmp_path, structures="left lobe,spot", window="-1500,1000").records[0]
    assert open_record(record, Findings()).photo.pixels == pytest.approx(51)


def test_qubiq(tmp_path):
    for seed, case in enumerate(["Training/case01", "Validation/case01"]):
        folder = tmp_path / "prostate" / case
        nifti(folder / "image.nii.gz", np.random.default_rng(seed).normal(size=(1, *SHAPE)))
        for rater in range(1, 3 - seed):
            nifti(folder / f"task01_seg0{rater}.nii.gz", LEFT.astype(np.uint8))
            nifti(folder / f"task02_seg0{rater}.nii.gz", MIDDLE.astype(np.uint8))
    records = cupdisc.read_datasets(tmp_path / "prostate", structures="gland,zone").records
    assert [(record.split, len(record.sources)) for record in records] == [("train", 2), ("val", 1)]
    written = cupdisc.convert(tmp_path / "prostate", tmp_path / "out", structures="gland,zone")
    assert_masks(opened(written)["image.nii.gz", "seg02"], LEFT, MIDDLE)
    with pytest.raises(cupdisc.InputError, match="2 tasks"):
        cupdisc.check(tmp_path / "prostate", structures="gland")
    with pytest.raises(cupdisc.InputError, match="--structures"):
        cupdisc.check(tmp_path / "prostate")


@pytest.mark.parametrize("slices", [2, 3, 9])
@pytest.mark.parametrize("name", ["v.npy", "v.tif", "v.nii.gz"])
def test_a_volume_of_masks_is_refused(tmp_path, name, slices):
    volume = np.stack([LEFT] * slices).astype(np.uint8)
    pages = lambda path, values: tifffile.imwrite(path, values, photometric="minisblack")  # noqa: E731
    {"v.npy": np.save, "v.tif": pages, "v.nii.gz": nifti}[name](tmp_path / name, volume)
    (error,) = cupdisc.check(manifest(tmp_path, f"photo,mask\np.png,{name}"), structures="a").findings.errors
    assert "volume" in error and "each slice" in error


def test_nested_files_may_be_rings_but_not_in_the_wrong_order(tmp_path):
    core = box(9, 14, 15, 22)
    mask(tmp_path / "ring.png", MIDDLE & ~core), mask(tmp_path / "core.png", core), mask(tmp_path / "all.png", MIDDLE)
    path = manifest(tmp_path, "photo,rater,wall,core\np.png,ann,ring.png,core.png\np.png,bo,all.png,core.png")
    for found in opened(path, structures="wall,core", nested=True).values():
        assert_masks(found, MIDDLE, core)
    assert "name the outer first" in cupdisc.check(path, structures="core,wall", nested=True).findings.errors[0]


@pytest.mark.parametrize("method", ["majority", "staple", "lfc"])
def test_an_empty_mask_is_an_opinion(tmp_path, method):
    mask(tmp_path / "in/l.png", LEFT), mask(tmp_path / "in/0.png", NOTHING), picture(tmp_path / "in/q.png", 1)
    lines = "photo,ann,bo,cy\np.png,l.png,0.png,0.png\nq.png,0.png,none,0.png"
    inventory = cupdisc.check(manifest(tmp_path / "in", lines), structures="spot")
    assert inventory.findings.errors + inventory.findings.warnings == []
    assert [counts["no spot"] for counts in inventory.raters.values()] == [1, 2, 2]
    fused = opened(cupdisc.fuse(tmp_path / "in", tmp_path / "out", method=method, structures="spot"))
    assert_masks(fused["p.png", method], NOTHING), assert_masks(fused["q.png", method], NOTHING)


@pytest.mark.parametrize("lines", ["photo,mask\np.png,m.png", "photo,rater,spot\np.png,ann,m.png"])
def test_a_plain_data_set_without_the_option_gets_advice(tmp_path, lines):
    mask(tmp_path / "m.png", MIDDLE)
    done = run("check", manifest(tmp_path, lines))
    assert done.returncode == 1 and "--structures" in done.stdout + done.stderr


@pytest.mark.parametrize(
    "options",
    [{"structures": "a,,b"}, {"structures": "Spot,spot"}, {"nested": True}, {"structures": "a", "window": "5,1"}],
)
def test_options_that_make_no_task(tmp_path, options):
    with pytest.raises(cupdisc.InputError, match=r"--(structures|window)"):
        cupdisc.check(manifest(tmp_path, "photo,mask\np.png,m.png"), **options)


@pytest.mark.parametrize("tool", ["labelme", "cvat"])
@settings(max_examples=12, deadline=None, derandomize=True)
@given(seed=st.integers(0, 999), shares=st.tuples(*[st.sampled_from([0, 0.05, 0.5, 0.9, 1])] * 2))
def test_polygons_keep_every_pixel_piece_and_hole(tmp_path_factory, tool, seed, shares):
    folder = tmp_path_factory.mktemp("polygons")
    drawn = np.random.default_rng(seed).random((2, *SHAPE)) < np.array(shares)[:, None, None]
    drawn[0] |= box(0, 1, 0, 1)
    mask(folder / "in/a.png", drawn[0]), mask(folder / "in/b.png", drawn[1]), picture(folder / "in/photos/p.png")
    path = write(folder / "in/manifest.csv", "photo,rater,a,b\nphotos/p.png,model,a.png,b.png")
    cupdisc.convert(path, folder / "tool", to=tool, structures="a,b")
    export = folder / "tool" / ("model" if tool == "labelme" else "model.xml")
    back = cupdisc.convert(
        None, folder / "out", raters=[("ann", export)], photos=folder / "in/photos", structures="a,b"
    )
    assert_masks(opened(back)["p.png", "ann"], *drawn)
    assert rows(back)[0]["untouched"] == "yes"


def test_a_picture_saved_without_shapes_has_none(tmp_path):
    picture(tmp_path / "photos/p.png"), picture(tmp_path / "photos/unseen.png", 1)
    write(tmp_path / "ann/p.json", json.dumps({"imagePath": "p.png", "shapes": []}))
    options = {"raters": [("ann", tmp_path / "ann")], "photos": tmp_path / "photos", "structures": "a"}
    (found,) = opened(cupdisc.convert(None, tmp_path / "out", **options)).values()
    assert_masks(found, NOTHING)


def test_synthetic_raters_have_their_planted_habits(tmp_path):
    assert run("synth", "--structures", "a,b,c", "--photos", 30, "--out", tmp_path).returncode == 0
    truth = {row["photo"].removeprefix("photos/"): row for row in rows(tmp_path / "truth.csv")}
    assert 5 < sum(float(row["c_area_px2"]) == 0 for row in truth.values()) < 20
    assert np.asarray(Image.open(tmp_path / "photos/picture0000.png")).dtype == np.uint16
    found = opened(tmp_path)
    for name, width in {"exact": 1, "generous": 1.1, "strict": 0.92}.items():
        own = {photo: masks for (photo, rater), (masks, _) in found.items() if rater == name}
        ratios = [masks[0].sum() / float(truth[photo]["a_area_px2"]) for photo, masks in own.items()]
        assert np.mean(ratios) == pytest.approx(width**2, abs=0.03)


@pytest.mark.parametrize(
    ("folder", "rater"), [("{}", "rater"), ("{}/ann", "ann"), ("masks/{}/ann", "ann"), ("masks/{}", "masks")]
)
def test_a_structures_folder_is_no_raters(tmp_path, folder, rater):
    picture(tmp_path / "images/p.png")
    mask(tmp_path / folder.format("liver") / "p.png", LEFT), mask(tmp_path / folder.format("spot") / "p.png", MIDDLE)
    found = opened(tmp_path, structures="liver,spot")
    assert list(found) == [("p.png", rater)]
    assert_masks(found["p.png", rater], LEFT, MIDDLE)


@pytest.mark.parametrize(
    ("values", "options"),
    [(LEFT, {"structures": "a"}), (128 * LEFT, {"structures": "a,b", "mask_values": "0,128,255"})],
)
def test_labels_that_jpeg_has_spoilt_are_refused(tmp_path, values, options):
    save(tmp_path / "m.jpg", values.astype(np.uint8))
    (error,) = cupdisc.check(manifest(tmp_path, "photo,mask\np.png,m.jpg"), **options).findings.errors
    assert "JPEG" in error


def test_blank_slices_are_no_leak_but_copies_are():
    blank, busy = np.full(SHAPE, -1000), np.random.default_rng(0).normal(size=SHAPE)
    for pixels, errors in ((blank, 0), (busy, 1)):
        data = cupdisc.from_arrays([pixels] * 2, [NOTHING] * 2, structures="a", split=["train", "val"])
        assert len(cupdisc.check(data).findings.errors) == errors


def test_a_data_set_is_not_read_as_other_structures_than_it_was_written_for():
    data = cupdisc.from_arrays([np.zeros(SHAPE)], [LEFT], structures="a,b")
    with pytest.raises(cupdisc.InputError, match="written for a, b, not b, a"):
        cupdisc.check(data, structures="b,a")
