"""A run that was made in /study, and whose files have other dates now."""

import shutil
from pathlib import Path

import pytest

import cupdisc
from helpers import labels, rows, save, write

STORED = Path(__file__).parent / "1"


@pytest.fixture
def study(tmp_path):
    return shutil.copytree(STORED, tmp_path / "study", copy_function=shutil.copy)


def carry_on(study):
    return cupdisc.predict(study / "photos.csv", study / "run", model=study / "model.cupdisc", workers=1)


@pytest.mark.parametrize("photo", ["photos/b/1.jpg", "b/1.jpg", "{study}/photos/b/1.jpg"])
def test_a_photo_is_drawn_from_its_mask_without_the_model(study, photo):
    (study / "model.cupdisc").unlink()
    page = cupdisc.draw_report(study / "run", photo.format(study=study)).read_text("utf-8")
    asked = page.partition("Asked for")[2].partition("<h2>")[0]
    assert "<b>b/<wbr>1.jpg</b><br>Ratio 0.55 (0.46 to 0.69)" in asked
    assert "data:image/jpeg" in asked and "data-paths='[\"M" in asked
    assert "generous" not in asked and page.count("<article") == 3
    assert (study / "run/measurements.csv").read_bytes() == (STORED / "run/measurements.csv").read_bytes()


def test_with_its_model_a_photo_is_drawn_with_each_rater(study):
    page = cupdisc.draw_report(study / "run", "a/2.jpg").read_text("utf-8")
    assert "generous" in page.partition("Asked for")[2].partition("<h2>")[0]


def test_it_carries_on_with_its_own_model_and_no_other(study):
    with pytest.raises(cupdisc.InputError, match="different model"):
        cupdisc.predict(study / "photos.csv", study / "run")
    edited = save(study / "run/masks/a/2.jpg.png", labels()).read_bytes()
    done = carry_on(study)
    assert (done.ok + done.review, done.refused, (study / "run/earlier.csv").exists()) == (3, 1, False)
    for now, then in zip(rows(study / "run/measurements.csv"), rows(STORED / "run/measurements.csv"), strict=True):
        assert (now["photo"], now["mask"]) == (then["photo"], then["mask"])
        assert float(now["vcdr"] or 0) == pytest.approx(float(then["vcdr"] or 0), abs=0.003)
    assert (study / "run/masks/a/2.jpg.png").read_bytes() == edited


def test_without_its_photos_it_keeps_every_cell_but_those_corrected(study):
    shutil.rmtree(study / "photos")
    write(study / "photos.csv", (study / "photos.csv").read_text("utf-8").replace("p2,left,1,", "p2,right,1,0.018"))
    assert carry_on(study).may_mend == 0
    now, then = (rows(folder / "run/measurements.csv") for folder in (study, STORED))
    assert all(now[place].items() >= then[place].items() for place in (0, 1))
    assert float(now[2]["rim_nasal"]) == pytest.approx(float(then[2]["rim_temporal"]), abs=0.005)
    assert (now[2]["disc_height_mm"], now[2]["ddls"], now[3]["eye"]) == ("1.4409", "5", "right")


@pytest.mark.parametrize("name", ["measurements.csv", "participants.csv"])
def test_a_table_edited_before_the_upgrade_is_kept(study, name):
    (study / "run" / name).write_bytes((study / "run" / name).read_bytes().replace(b"0.3536", b"0.4000"))
    with pytest.raises(cupdisc.InputError, match=f"{name}: has been edited"):
        carry_on(study)
