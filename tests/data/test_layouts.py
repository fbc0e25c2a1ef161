import shutil

import cv2
import numpy as np
import openpyxl
import pytest
from PIL import Image, ImageDraw

import cupdisc
from helpers import (
    CUP,
    DISC,
    HEIGHT,
    WIDTH,
    assert_drawn,
    converted,
    corners,
    oval,
    overlap,
    painted,
    photo,
    rows,
    run,
    save,
    write,
)


def workbook(path, *lines):
    book = openpyxl.Workbook()
    for line in lines:
        book.active.append(line)
    path.parent.mkdir(parents=True, exist_ok=True)
    book.save(path)


def riga(root):
    clean = np.full((HEIGHT, WIDTH, 3), (200, 110, 60), np.uint8)
    drawn = clean.copy()
    for shape in (DISC, CUP):
        cv2.polylines(drawn, [(16 * (corners(*shape) - 0.5)).astype(np.int32)], True, (49, 49, 100), 3, shift=4)
    for name, pixels in (
        ("Image1prime.tif", clean),
        ("Image1-1.tif", drawn),
        ("Image1-2.tif", clean),
        ("Image1-3.png", drawn),
    ):
        save(root / "Magrabia/MagrabiaMale" / name, pixels)
    save(root / "BinRushed/BinRushed1/image1-1.jpg", drawn)
    return {"r1", "r3"}, {"split": "test"}


def mrnet(root):
    photo(root / "Magrabia/x/Image1prime.tif")
    for k in range(1, 7):
        save(root / f"Magrabia/x/Image1_Rater{k}.tif", painted([0, 150, 255]))
    lines = [
        ",imgName,maskName,rater,备注",
        *(f"{k},Magrabia\\x\\Image1prime.tif,Magrabia\\x\\Image1_FinalLabel.tif,{k},青光眼" for k in (0, 1)),
    ]
    write(root / "Glaucoma_multirater_Magrabia.csv", "\n".join(lines), "gbk")
    return {f"r{k}" for k in range(1, 7)}, {"split": "test"}


def riga_plus(root):
    photo(root / "RIGA/MESSIDOR_Base1/image1prime.tif")
    for k in range(1, 7):
        save(root / f"RIGA-mask/MESSIDOR_Base1/Labeled/image1-{k}.tif", painted([0, 255, 128]))
    write(
        root / "MESSIDOR_Base1_train.csv",
        "image,mask\nRIGA/MESSIDOR_Base1/image1prime.tif,RIGA-mask/MESSIDOR_Base1/Labeled/image1.tif",
    )
    return {f"r{k}" for k in range(1, 7)}, {"split": "train"}


def refuge(root):
    photo(root / "REFUGE-Validation400/V0001.jpg")
    save(root / "REFUGE-Validation400-GT/Disc_Cup_Masks/V0001.bmp", painted([255, 128, 0]))
    workbook(
        root / "REFUGE-Validation400-GT/Fovea_locations.xlsx", ["ID", "ImgName", "Glaucoma Label"], [1, "V0001.jpg", 1]
    )
    return {"consensus"}, {"split": "val", "diagnosis": "glaucoma"}


def refuge_seven(root):
    folder = root / "Test-400/0401"
    photo(folder / "0401.jpg"), save(folder / "0401_disc.bmp", painted([255, 128, 128]))
    for k in range(1, 8):
        (
            save(folder / f"0401_seg_disc_{k}.png", painted([0, 255, 255])),
            save(folder / f"0401_seg_cup_{k}.png", painted([0, 0, 255])),
        )
    write(root / "REFUGE1Test.csv", "imgName,multimaskName,label\nx.jpg,/gone/Test-400/0401/0401.jpg,0")
    return {f"r{k}" for k in range(1, 8)}, {"split": "test", "diagnosis": "normal"}


def drishti(root):
    photo(root / "Testing/Images/GLAUCOMA/drishtiGS_001.png")
    for name, (x, y, across, down) in (("OD", DISC), ("cup", CUP)):
        votes = sum(oval(x, y, across + extra, down + extra) for extra in (-6, -3, 0, 3))
        save(
            root / f"Testing/GT/drishtiGS_001/SoftMap/drishtiGS_001_{name}segSoftmap.png",
            np.uint8([0, 64, 128, 191, 255])[votes],
        )
    return {"majority"}, {"split": "test", "diagnosis": "glaucoma"}


def papila(root):
    photo(root / "FundusImages/RET002OD.jpg"), photo(root / "ExpertsSegmentations/ImagesWithContours/RET002OD.jpg")
    for name, shape in (("disc", DISC), ("cup", CUP)):
        for k in (1, 2):
            write(
                root / f"ExpertsSegmentations/Contours/RET002OD_{name}_exp{k}.txt",
                "".join(f"   {x:.7e}   {y:.7e}\r\n" for x, y in corners(*shape)),
            )
    workbook(
        root / "ClinicalData/patient_data_od.xlsx",
        [None, None, None, "IOP"],
        [None, "Age", "Diagnosis", "Perkins"],
        ["ID"],
        ["#002", 47, 2, 21],
    )
    return {"exp1", "exp2"}, {"patient": "002", "eye": "right", "diagnosis": "suspect"}


def chaksu(root):
    photo(root / "Train/1.0_Original_Fundus_Images/Remidio/IMG_1.JPG")
    for k in range(1, 6):
        folder = root / f"Train/3.0_Doctors_Annotations_Binary_OD_OC/Expert {k}/Remedio"
        save(folder / "Disc/IMG_1.tif", painted([0, 255, 255])), save(folder / "cup/IMG_1.tif", painted([0, 0, 255]))
    table = "Images,Expert.1,Majority Decision\nIMG_1.jpg-IMG_1-1.jpg,NORMAL,GLAUCOMA  SUSUPECT"
    write(root / "Train/6.0_Glaucoma_Decision/Glaucoma_Decision_Comparison_Remidio_majority.csv", table, "utf-8-sig")
    return {f"expert{k}" for k in range(1, 6)}, {"split": "train", "diagnosis": "suspect"}


@pytest.mark.parametrize("layout", [riga, mrnet, riga_plus, refuge, refuge_seven, drishti, papila, chaksu])
def test_each_layout_is_recognised_from_its_folder(tmp_path, layout):
    raters, about = layout(tmp_path / "download")
    manifest = cupdisc.convert(tmp_path / "download", tmp_path / "out")
    assert sorted(row["rater"] for row in rows(manifest)) == sorted(raters)
    assert all(about.items() <= row.items() for row in rows(manifest))
    for mask in converted(manifest).values():
        assert_drawn(mask, 0.97)


def test_riga_as_released_matches_the_masks_recovered_elsewhere(real_data, tmp_path):
    found = converted(cupdisc.convert(real_data / "riga-as-released", tmp_path / "out"))
    assert len(found) == 24
    compared = 0
    for (stem, rater), mask in found.items():
        number = stem.removeprefix("image").removesuffix("prime")
        if number in ("20", "23", "40") and (path := real_data / f"riga/masks/binrushed{number}-{rater}.png").exists():
            theirs, compared = np.asarray(Image.open(path)), compared + 1
            assert min(overlap(mask > 0, theirs > 0), overlap(mask == 2, theirs == 2)) >= 0.98, path
    assert compared == 16


def test_drishti_as_released_matches_its_manifest(real_data, tmp_path):
    found = converted(cupdisc.convert(real_data / "drishti-as-released", tmp_path / "out"))
    assert len(found) == 50
    for (stem, _), mask in found.items():
        theirs = np.asarray(Image.open(real_data / f"drishti/masks/{stem}.png"))
        assert min(overlap(mask > 0, theirs > 0), overlap(mask == 2, theirs == 2)) > 0.995


def test_papila_as_released_matches_pillows_polygons(real_data, tmp_path):
    found = converted(cupdisc.convert(real_data / "papila-as-released", tmp_path / "out"))
    assert len(found) == 8
    for (stem, rater), mask in found.items():
        theirs = Image.new("1", mask.shape[::-1])
        points = np.loadtxt(real_data / f"papila-as-released/ExpertsSegmentations/Contours/{stem}_disc_{rater}.txt")
        ImageDraw.Draw(theirs).polygon(points.ravel().tolist(), 1)
        assert overlap(mask > 0, np.asarray(theirs)) > 0.99


def test_refuge2s_download_pairs_each_mask_with_the_photo_of_its_own_part(tmp_path):
    root = tmp_path / "REFUGE2"
    for name in ("Train/1-val/Photos/V0001", "Train/1-test/Test400/T0001", "Validation/Images/V0001", "Test/a/T0001"):
        photo(root / f"{name}.jpg")
    for name in ("Train/1-val/Disc_Cup_Masks/V0001", "Train/1-test/Disc_Cup_Masks/T0001", "Test/Disc_Mask/T0001"):
        save(root / f"{name}.bmp", painted([255, 128, 0]))
    table = root / "Train/1-test/Glaucoma_label_and_Fovea_location.xlsx"
    workbook(table, ["ID", "ImgName", "Label(Glaucoma=1)"], [1, "T0001.jpg", 1])
    assert {row["photo"]: row["diagnosis"] for row in rows(cupdisc.convert(root, tmp_path / "out"))} == {
        "../REFUGE2/Train/1-test/Test400/T0001.jpg": "glaucoma",
        "../REFUGE2/Train/1-val/Photos/V0001.jpg": "",
    }


def test_a_runs_folder_finds_its_photos_after_the_project_moves(few_eyes, tmp_path):
    (tmp_path / "old/photos").mkdir(parents=True)
    shutil.copy(few_eyes.parent / "photos/eye0000.jpg", tmp_path / "old/photos")
    assert run("predict", "photos", "--out", "run", cwd=tmp_path / "old").returncode == 0
    (tmp_path / "old").rename(tmp_path / "new")
    (row,) = rows(cupdisc.convert(tmp_path / "new/run", tmp_path / "out"))
    assert (row["photo"], row["rater"]) == ("../new/photos/eye0000.jpg", "model")
