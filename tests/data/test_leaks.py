import hashlib

import numpy as np
import pytest
from PIL import Image

import cupdisc
from cupdisc.datasets.splits import complete_split, leaks
from cupdisc.images.fingerprint import Seen, fingerprint
from helpers import labels, oval, photo, rows, save, write


@pytest.fixture(scope="module")
def eyes(tmp_path_factory):
    return sorted((cupdisc.synthesise(tmp_path_factory.mktemp("eyes"), 6).parent / "photos").iterdir())


def manifest(folder, *lines):
    save(folder / "m.png", labels())
    for name in (line.split(",")[0] for line in lines):
        if not (folder / name).exists():
            photo(folder / name)
    return write(folder / "m.csv", "\n".join(["photo,split,patient,mask", *(f"{line},m.png" for line in lines)]))


def found_in(*manifests):
    return leaks(cupdisc.read_datasets(manifests).records)


def test_a_photo_is_known_however_it_was_saved_and_no_other_is_taken_for_it(eyes, tmp_path):
    prints = list(map(fingerprint, eyes))
    for number, (eye, own) in enumerate(zip(eyes, prints, strict=True)):
        image = Image.open(eye)
        copies = [
            save(tmp_path / f"{number}-again.jpg", image, quality=70),
            save(tmp_path / f"{number}-small.png", image.resize((224, 224))),
            save(tmp_path / f"{number}-deep.png", np.asarray(image.convert("L")).astype(np.uint16) * 257),
        ]
        assert [Seen(prints).matches(fingerprint(copy)) for copy in copies] == [{own}] * 3
        assert all(map(Seen([own]).has_photo, copies)) and not any(map(Seen(set(prints) - {own}).has_photo, copies))


def test_a_hash_of_the_bytes_alone_still_serves(eyes):
    seen = Seen([hashlib.sha256(eyes[0].read_bytes()).hexdigest()[:16]])
    assert fingerprint(eyes[0]) in seen and fingerprint(eyes[1]) not in seen


def test_the_recipe_stays_that_of_stored_model_files(tmp_path):
    rows, columns = np.mgrid[:200, :300]
    waves = 128 + 60 * np.sin(rows * columns / 900) + 40 * np.cos(columns / 5)
    stored = "0000000000000000-f008192ef06d095f110db497ed1d231db5516a1de3b5e62fde3065a063357a16"
    assert fingerprint(save(tmp_path / "a.png", waves.astype(np.uint8))) in Seen([stored])


def test_plain_damaged_and_missing_photos_match_only_their_copies(tmp_path):
    blanks = [save(tmp_path / f"{grey}.png", np.full((80, 80, 3), grey, np.uint8)) for grey in (0, 90, 200)]
    prints = [fingerprint(path) for path in (*blanks, write(tmp_path / "a.jpg", "a"), write(tmp_path / "b.jpg", "b"))]
    seen = Seen([*prints, fingerprint(tmp_path / "gone.jpg")])
    assert [seen.matches(one) for one in prints] == [{one} for one in prints]
    assert fingerprint(tmp_path / "lost.jpg") not in seen


def test_a_test_photo_saved_again_into_train_is_a_leak_and_a_damaged_one_is_none(eyes, tmp_path):
    save(tmp_path / "test.png", Image.open(eyes[0])), save(tmp_path / "copy.jpg", Image.open(eyes[0]).reduce(2))
    write(tmp_path / "damaged.jpg", "not a picture")
    (leak,) = found_in(manifest(tmp_path, "copy.jpg,train,a", "test.png,test,b", "damaged.jpg,test,c"))
    assert "row 2 (train)" in leak and "row 3 (test)" in leak


@pytest.mark.parametrize(("one", "other"), [("007", "7"), ("P1", "p1"), ("12", "12.0"), ("\u00e9", "e\u0301")])
def test_ids_that_may_be_one_patient_must_be_on_one_side(tmp_path, one, other):
    (leak,) = found_in(manifest(tmp_path, f"a.png,train,{one}", f"b.png,test,{other}", "c.png,test,70"))
    assert one in leak and "two splits" in leak


def test_a_leak_is_found_across_data_sets(tmp_path):
    (leak,) = found_in(manifest(tmp_path / "a", "a.png,train,p1"), manifest(tmp_path / "b", "a.png,test,p1"))
    assert "'p1'" in leak


def test_a_made_split_keeps_look_alike_ids_together(tmp_path):
    lines = [f"{k}{side}.png,,{name}" for k in range(1, 11) for side, name in enumerate((f"00{k}", f"{k}.0"))]
    records = complete_split(cupdisc.read_datasets(manifest(tmp_path, *lines)).records, 0)
    splits = [record.split for record in records]
    assert splits[::2] == splits[1::2] and splits.count("val") == 4 and len({r.patient for r in records}) == 20


def test_flat_drawings_a_pixel_apart_are_two_pictures(tmp_path):
    one, other = (
        save(tmp_path / f"{x}.jpg", np.where(oval(x, 60, 20, 20), 220, 90).astype(np.uint8)) for x in (70, 70.3)
    )
    assert fingerprint(one) not in Seen([fingerprint(other)])


def test_a_patients_table_never_reaches_a_photo_in_another_folder(tmp_path):
    table = write(tmp_path / "patients.csv", "File name,PatientID,Dx\np03/OD.png,p03,glaucoma\np01/OS.png,p01,normal")
    data = manifest(tmp_path / "set", "p01/OD.png,,", "p01/OS.png,,")
    written = rows(cupdisc.convert(data, tmp_path / "out", patients=table))
    assert [(row["patient"], row["diagnosis"]) for row in written] == [("", ""), ("p01", "normal")]
