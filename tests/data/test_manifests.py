import zipfile

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import cupdisc
from cupdisc.datasets.splits import complete_split
from cupdisc.tables import read_table, write_table
from helpers import assert_drawn, converted, labels, oval, painted, photo, rows, save, write

RATERS = ("007", "NA", "Zoë")
CLEAN = "photo,rater,mask,split\n" + "".join(f"photos/é 1.png,{rater},{rater}/é 1.png,val\n" for rater in RATERS)
FORMS = {
    "clean": CLEAN.encode(),
    "semicolons": CLEAN.replace(",", ";").encode("cp1252"),
    "unicode text": CLEAN.replace(",", "\t").encode("utf-16"),
    "byte-order mark": CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
    "old mac lines": CLEAN.replace("\n", "\r").encode(),
    "title": f"Photos\nExported, by hand\n\n{CLEAN}".encode(),
    "sep line": f"sep=;\n{CLEAN.replace(',', ';')}".encode(),
    "blank rows": CLEAN.replace("\n", "\n\n,,,\n").encode(),
    "letter case": CLEAN.replace("photo", "PHOTO")
    .replace("rater", "Grader")
    .replace("val", "Validation")
    .replace(".png", ".PNG")
    .encode(),
    "footnote": f"{CLEAN}\nTotal,3,,\nChecked in March.".encode(),
    "missing marks": f"{CLEAN}photos/é 1.png,absent,NA,NA".encode(),
    "spaces": CLEAN.replace(",", " , ").encode(),
    "backslashes": CLEAN.replace("/", "\\").encode(),
    "wide": (
        "Photo,Split,Notes,"
        + ",".join(RATERS)
        + ",absent\nphotos/é 1.png,val,fine,"
        + ",".join(f"{r}/é 1.png" for r in RATERS)
        + ","
    ).encode(),
}


@pytest.fixture
def folder(tmp_path):
    photo(tmp_path / "set/photos/é 1.png")
    for rater in RATERS:
        save(tmp_path / "set" / rater / "é 1.png", labels())
    return tmp_path / "set"


def assert_clean(path, folder, split="val"):
    dataset = cupdisc.read_datasets([path])
    (record,) = dataset.records
    assert (record.photo, record.split, dataset.findings.errors) == (folder / "photos/é 1.png", split, [])
    assert {name: source.path for name, source in record.sources.items()} == {
        f"set/{r}": folder / r / "é 1.png" for r in RATERS
    }


@pytest.mark.parametrize("form", FORMS)
def test_a_manifest_as_people_save_it_reads_like_the_clean_one(folder, form):
    (folder / "list.csv").write_bytes(FORMS[form])
    assert_clean(folder / "list.csv", folder)


def test_a_workbook_reads_as_it_is_shown(folder):
    book = openpyxl.Workbook()
    book.active.append(["Read me"])
    sheet = book.create_sheet()
    for line in ["Gradings", "", *CLEAN.splitlines()]:
        sheet.append(line.split(","))
    sheet["B4"], sheet["B4"].number_format = 7, "000"
    book.save(folder / "manifest.xlsx")
    assert_clean(folder, folder)


def test_a_folder_a_rater_needs_no_table(folder):
    write(folder / "photos/Thumbs.db", ""), write(folder / "NA/._é 1.png", "")
    assert_clean(folder, folder, split="")


def test_rater_folders_may_hold_disc_and_cup_apart(tmp_path):
    photo(tmp_path / "set/Images/a.jpg")
    for name, lowest in (("x/a_disc.png", 1), ("x/a_cup.png", 2), ("y/disc/a.png", 1), ("y/cup/a.png", 2)):
        save(tmp_path / "set/masks" / name, labels() >= lowest)
    found = converted(cupdisc.convert(tmp_path / "set", tmp_path / "out"))
    assert_drawn(found["a", "x"], 1), assert_drawn(found["a", "y"], 1)


def test_an_oversized_workbook_is_refused_unopened(tmp_path):
    with zipfile.ZipFile(tmp_path / "big.xlsx", "w") as archive:
        archive.writestr("sheet.xml", "x")
        archive.filelist[0].file_size = 10**9
    with pytest.raises(cupdisc.InputError, match="limit"):
        cupdisc.check(tmp_path / "big.xlsx")


@given(names=st.lists(st.text("ab=+-@',;\"é眼 \n", min_size=1).map(str.strip).filter(bool), min_size=1, max_size=4))
def test_any_name_survives_our_tables_and_never_starts_a_formula(tmp_path_factory, names):
    path = tmp_path_factory.getbasetemp() / "names.csv"
    write_table(path, ["photo", "n"], [{"photo": name, "n": -1.0} for name in names])
    assert [row["photo"] for row in read_table(path, ["photo"])] == names
    assert not any(row["photo"][0] in "=+-@" for row in rows(path))


def test_check_lists_every_problem_at_once_by_file_and_row(tmp_path):
    masks = {f"good{k}.png": labels(cup=(66, 57, 10 + k, 18)) for k in range(16)} | {
        "small.png": labels()[:100],
        "swapped.png": painted([0, 2, 1]),
        "inverted.png": painted([2, 1, 0]),
        "empty.png": 0 * labels(),
        "outside.png": labels(cup=None) + 2 * oval(135, 60, 12, 12).astype("uint8"),
        "far.png": labels((125, 60, 25, 25), (125, 60, 9, 9)),
    }
    for name, mask in masks.items():
        save(tmp_path / name, mask)
    write(tmp_path / "broken.png", "not a picture")
    faulty = ["small", "swapped", "inverted", "empty", "outside", "missing", "broken"]
    lines = [
        f"{photo(tmp_path / f'{name}.jpg').name},ann,{name}.png,train,"
        for name in [*faulty, *(f"good{k}" for k in range(10))]
    ]
    lines += [
        f"{photo(tmp_path / 'p.jpg').name},{rater},{mask}.png,train,x"
        for rater, mask in (("ann", "far"), ("bo", "good10"), ("cy", "good11"), ("di", "good11"))
    ]
    lines += [
        f"{photo(tmp_path / 'q.jpg').name},A nn,good12.png,test,x",
        "lost.jpg,bo,good13.png,train,",
        "twin.jpg,bo,good14.png,val,",
    ]
    (tmp_path / "twin.jpg").write_bytes((tmp_path / "good0.jpg").read_bytes())
    findings = cupdisc.check(write(tmp_path / "m.csv", "\n".join(["photo,rater,mask,split,patient", *lines]))).findings

    expected = [
        ("row 2", "small.png", "160 by 100"),
        ("row 3", "swapped.png", "swapped"),
        ("row 4", "inverted.png", "inverted"),
        ("row 5", "empty.png", "no disc"),
        ("row 6", "outside.png", "outside its disc"),
        ("row 7", "missing.png", "cannot be opened"),
        ("row 8", "broken.png", "damaged"),
        ("row 24", "lost.jpg", "cannot be opened"),
        ("'ann'", "'A nn'", "case or spacing"),
        ("row 19", "row 23", "two splits"),
        ("row 9", "row 25", "two splits"),
    ]
    assert [
        words for words in expected if not any(all(word in error for word in words) for error in findings.errors)
    ] == []
    assert len(findings.errors) == len(expected)
    assert [("far.png" in warning, "copy" in warning) for warning in findings.warnings] == [
        (True, False),
        (False, True),
    ]


def test_a_made_split_keeps_patients_together_and_repeats(tmp_path):
    save(tmp_path / "m.png", labels())
    lines = [f"{photo(tmp_path / f'{k}.png').name},a,m.png,p{k // 2}" for k in range(30)]
    records = cupdisc.read_datasets(
        [write(tmp_path / "m.csv", "\n".join(["photo,rater,mask,patient", *lines]))]
    ).records
    splits = [record.split for record in complete_split(records, 0)]
    assert splits[::2] == splits[1::2] and splits.count("val") == 6
    assert (
        splits
        == [record.split for record in complete_split(records, 0)]
        != [record.split for record in complete_split(records, 1)]
    )


def test_no_command_writes_over_its_input(folder, tmp_path):
    written = cupdisc.convert(folder, tmp_path / "out")
    other = write(tmp_path / "other/notes.txt", "").parent
    for out, cause in ((folder, "holds the input"), (other, "other files"), (tmp_path / "out", "--overwrite")):
        with pytest.raises(cupdisc.InputError, match=cause):
            cupdisc.fuse(folder, out)
    with pytest.raises(cupdisc.InputError, match="holds the input"):
        cupdisc.fuse(written, tmp_path / "out", overwrite=True)


def test_a_raters_name_cannot_lead_out_of_the_output_folder(folder, tmp_path):
    manifest = write(folder / "m.csv", "photo,rater,mask\nphotos/é 1.png,../../../x,NA/é 1.png")
    cupdisc.convert(manifest, tmp_path / "deep/er/out")
    assert {path.relative_to(tmp_path).parts[:3] for path in (tmp_path / "deep").rglob("*.png")} == {
        ("deep", "er", "out")
    }
    assert sorted(child.name for child in tmp_path.iterdir()) == ["deep", "set"]
