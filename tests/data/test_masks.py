import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import cupdisc
from cupdisc.datasets.sources import LabelImage
from cupdisc.images.painted import read_painted
from cupdisc.tasks import FUNDUS
from cupdisc.tasks.fundus.data.conventions import convention_of
from helpers import CUP, DISC, HEIGHT, WIDTH, assert_drawn, converted, labels, oval, painted, photo, rows, save, write

COLOURS = [(255, 255, 255), (200, 0, 0), (0, 160, 0)]


def with_palette(order):
    image = Image.fromarray(painted(order))
    image.putpalette(np.array(COLOURS)[np.argsort(order)].ravel().tolist())
    return image


FORMS = {
    "indices.png": labels,
    "refuge.bmp": lambda: painted([255, 128, 0]),
    "riga-plus.tif": lambda: painted([0, 255, 128]),
    "mrnet.png": lambda: painted([0, 150, 255]),
    "cup-first.png": lambda: painted([0, 2, 1]),
    "palette.png": lambda: with_palette([2, 0, 1]),
    "colour.png": lambda: painted(COLOURS),
    "channels.png": lambda: painted([(0, 0, 0), (255, 0, 0), (255, 255, 0)]),
    "alpha.png": lambda: painted([(0, 0, 0, 0), (0, 0, 0, 128), (0, 0, 0, 255)]),
    "transparent.png": lambda: painted([(9, 9, 9, 0), (255, 0, 0, 255), (0, 0, 255, 255)]),
    "deep.png": lambda: labels().astype(np.uint16) * 30000,
    "float.tif": lambda: labels().astype(np.float32) / 2,
    "refuge.jpg": lambda: painted([255, 128, 0]),
    "riga-plus.jpg": lambda: painted([0, 255, 128]),
    "colour.jpg": lambda: painted(COLOURS),
    "soft.png": lambda: Image.fromarray(painted([0, 255, 128])).resize((2 * WIDTH, 2 * HEIGHT)).resize((WIDTH, HEIGHT)),
}


def dataset(folder, *masks):
    lines = [f"{photo(folder / f'{index}.png').name},ann,{mask.name}" for index, mask in enumerate(masks)]
    return write(folder / "manifest.csv", "\n".join(["photo,rater,mask", *lines]))


@pytest.mark.parametrize("name", FORMS)
def test_every_convention_gives_the_same_outlines(tmp_path, name):
    manifest = dataset(tmp_path / "in", save(tmp_path / "in" / name, FORMS[name]()))
    assert_drawn(
        converted(cupdisc.convert(manifest, tmp_path / "out"))["0", "ann"],
        0.97 if "jpg" in name or "soft" in name else 1,
    )


@given(values=st.lists(st.integers(0, 255), min_size=3, max_size=3, unique=True), lean=st.integers(-12, 12))
def test_any_three_greys_are_worked_out_from_geometry(tmp_path_factory, values, lean):
    cup = (DISC[0] + lean, *CUP[1:])
    path = save(tmp_path_factory.getbasetemp() / "greys.png", painted(values, cup=cup))
    grading = LabelImage(path, convention=convention_of(read_painted(path))).read((HEIGHT, WIDTH), FUNDUS)
    assert (grading.labels((HEIGHT, WIDTH)) == labels(cup=cup)).all()


def test_a_mask_without_a_cup_follows_its_raters_other_masks(tmp_path):
    masks = (
        save(tmp_path / "in/a.png", painted([0, 255, 128], cup=None)),
        save(tmp_path / "in/b.png", painted([0, 255, 128])),
    )
    manifest = dataset(tmp_path / "in", *masks)
    assert "background 0, rim 255, cup 128" in cupdisc.check(manifest).findings.notes[0]
    assert (converted(cupdisc.convert(manifest, tmp_path / "out"))["0", "ann"] == labels(cup=None)).all()


def test_two_values_alone_stop_and_name_the_option_that_settles_them(tmp_path):
    manifest = dataset(tmp_path / "in", save(tmp_path / "in/a.png", painted([0, 255, 128], cup=None)))
    with pytest.raises(cupdisc.InputError, match="--mask-values"):
        cupdisc.convert(manifest, tmp_path / "out")
    found = converted(cupdisc.convert(manifest, tmp_path / "out", mask_values="0,255,128"))
    assert (found["0", "ann"] == labels(cup=None)).all()


def test_declared_numbers_are_a_palettes_indices(tmp_path):
    manifest = dataset(tmp_path / "in", save(tmp_path / "in/a.png", with_palette([2, 0, 1])))
    assert_drawn(converted(cupdisc.convert(manifest, tmp_path / "out", mask_values="2,0,1"))["0", "ann"], 1)


def test_separate_images_keep_not_graded_ungradable_and_no_cup_apart(tmp_path):
    folder = tmp_path / "in"
    photo(folder / "p.png")
    save(folder / "disc.bmp", np.where(oval(*DISC), 128, 255).astype(np.uint8))
    save(folder / "ring.png", labels() == 1)
    save(folder / "cup.jpg", 255 * oval(*CUP).astype(np.uint8))
    save(folder / "blank.png", np.zeros((HEIGHT, WIDTH), np.uint8))
    lines = [
        "a,disc.bmp,cup.jpg",
        "b,ring.png,cup.jpg",
        "c,disc.bmp,blank.png",
        "d,disc.bmp,none",
        "e,disc.bmp,ungradable",
        "f,Ungradable,",
        "g,,",
    ]
    manifest = write(folder / "manifest.csv", "\n".join(["photo,rater,disc,cup", *(f"p.png,{line}" for line in lines)]))
    written = cupdisc.convert(manifest, tmp_path / "out")
    assert_drawn(converted(written)["p", "a"])
    assert_drawn(converted(written)["p", "b"])
    assert [row["rater"] for row in rows(written)] == list("abcdef")
    for source in (manifest, written):
        counts = {rater[-1]: set(found) - {"photos"} for rater, found in cupdisc.check(source).raters.items()}
        assert counts == {
            "a": set(),
            "b": set(),
            "c": {"no cup"},
            "d": {"no cup"},
            "e": {"cup not graded"},
            "f": {"ungradable"},
        }


def test_a_disc_without_a_cup_file_needs_a_choice(tmp_path):
    photo(tmp_path / "p.png"), save(tmp_path / "disc.png", oval(*DISC))
    manifest = write(tmp_path / "manifest.csv", "photo,rater,disc,cup\np.png,a,disc.png,")
    assert "--missing-cup" in cupdisc.check(manifest).findings.errors[0]
    assert not cupdisc.check(manifest, missing_cup="none").findings.errors
