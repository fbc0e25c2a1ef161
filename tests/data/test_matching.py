import shutil
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import cupdisc
from cupdisc.datasets.matching import PhotoFinder
from cupdisc.tasks import FUNDUS
from helpers import labels, photo, rows, save, write

ROOT = Path("/study/fundus").absolute()
HASH = "0123456789abcdef" * 2


def find(name, *photos, root=ROOT):
    return PhotoFinder([root / photo for photo in photos], FUNDUS, root).find(name)[0].relative_to(root).as_posix()


@pytest.mark.parametrize(
    ("name", "photos"),  # The first is meant.
    [
        ("OD.png", ["p01/OD.jpg"]),
        ("P01\\od.PNG", ["p01/OD.jpg", "p02/OD.jpg"]),
        ("C:\\old place\\p01\\OD.jpg", ["p01/OD.jpg", "p02/OD.jpg"]),
        ("batch 1/eye.jpg", ["eye.jpg"]),
        ("eye\N{NO-BREAK SPACE}1.jpg", ["eye 1.jpg", "eye 2.jpg"]),
        ("od.png", ["od.jpg", "p1/od.jpg"]),
        ("p2/od.png", ["p2/od.jpg", "p1/od.png", "od.png"]),
        ("p1/masks/od_seg.nii.gz", ["p1/images/od.jpg", "p2/images/od.jpg"]),
        ("cup/p1/od.png", ["p1/od.jpg", "p2/od.jpg"]),
        ("a.tif.png", ["a.tif", "a.jpg"]),
        ("1.2.840.5.png", ["1.2.840.5", "1.2.840.6"]),
        ("/data/upload/3/0a1b2c3d-Smith_J_2.jpg", ["site/Smith, J (2).jpg", "site/Smith, J (3).jpg"]),
        (f"eye-1-_jpg.rf.{HASH}.jpg", ["eye (1).jpg", "eye (11).jpg"]),
        ("labelsTr/od_001.png", ["imagesTr/od_001_0000.png", "imagesTr/od_002_0000.png"]),
        ("od_001.png", ["od_001.jpg", "od_001_0000.png"]),
    ],
)
def test_a_name_finds_its_photo(name, photos):
    assert find(name, *photos) == find(name, *photos[::-1]) == photos[0]


@pytest.mark.parametrize(
    ("name", "photos"),
    [
        ("p03/OD.jpg", ["p01/OD.jpg"]),
        ("p03/OD.jpg", ["OD.jpg", "p01/OD.jpg"]),
        ("north/p1/od.png", ["south/p1/od.jpg"]),
        ("p2/masks/od.png", ["p1/images/od.jpg"]),
        ("od.png", ["p1/od.jpg", "p2/od.jpg"]),
        ("/data/upload/3/0a1b2c3d-od.jpg", ["od.jpg", "p1/od.jpg"]),
        ("20240131-od.png", ["od.jpg"]),
        ("p1.os", ["p1.jpg"]),
        ("1.2.840.5", ["1.2.840.6"]),
    ],
)
def test_a_name_that_contradicts_a_photo_or_fits_two_finds_none(name, photos):
    with pytest.raises(cupdisc.InputError, match=r"no photo|could be"):
        find(name, *photos)


def test_the_folder_that_was_given_may_itself_contradict_a_name(tmp_path):
    photo(tmp_path / "north/od.jpg"), shutil.copytree(photo(tmp_path / "south/od.jpg").parent, tmp_path / "backup")
    assert find("backup/od.jpg", "od.jpg", root=tmp_path / "south") == "od.jpg"
    assert find("old/p01/od.jpg", "od.jpg", root=tmp_path / "p01") == "od.jpg"
    for name, root in (("p03/od.jpg", "p01"), ("north/od.jpg", "south")):
        with pytest.raises(cupdisc.InputError, match="another folder"):
            find(name, "od.jpg", root=tmp_path / root)


@given(st.lists(st.lists(st.sampled_from("abc"), min_size=2, max_size=2).map("/".join), min_size=2, unique=True))
def test_mirrored_folders_match_their_own_photo_and_no_other(folders):
    absent, *present = folders
    photos = [f"{folder}/od.jpg" for folder in present]
    assert [find(f"{folder}/od.png", *photos) for folder in present] == photos
    with pytest.raises(cupdisc.InputError):
        find(f"{absent}/od.png", *photos)


def test_a_patient_does_not_go_to_a_namesake_in_another_folder(tmp_path):
    photo(tmp_path / "photos/p01/OD.jpg"), save(tmp_path / "ann/p01/OD.png", labels())
    table = write(tmp_path / "patients.csv", "photo,patient\np03/OD.jpg,p03")
    given = {"raters": [("ann", tmp_path / "ann")], "photos": tmp_path / "photos", "patients": table}
    assert "patient" not in rows(cupdisc.convert(None, tmp_path / "out", **given))[0]


def test_folders_of_patients_under_masks_are_not_raters(tmp_path):
    for patient in ("p1", "p2"):
        photo(tmp_path / f"set/photos/{patient}/od.jpg"), save(tmp_path / f"set/masks/{patient}/od.png", labels())
    assert {rater: counts["photos"] for rater, counts in cupdisc.check(tmp_path / "set").raters.items()} == {
        "set/masks": 2
    }


def test_two_folders_of_one_name_do_not_become_one_rater(tmp_path):
    for name, folder in (("a", "masks"), ("b", "labels")):
        photo(tmp_path / f"set/photos/{name}.jpg"), save(tmp_path / f"set/{folder}/r/{name}.png", labels())
    assert "one rater" in cupdisc.check(tmp_path / "set").findings.errors[0]
    unnamed = [("", tmp_path / f"set/{folder}/r") for folder in ("masks", "labels")]
    with pytest.raises(cupdisc.InputError, match="both be the rater"):
        cupdisc.convert(None, tmp_path / "out", raters=unnamed, photos=tmp_path / "set/photos")
