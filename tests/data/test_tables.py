import tracemalloc
from datetime import date

import openpyxl
import pytest

import cupdisc
from cupdisc.batch.inputs import find_pictures, own_columns
from cupdisc.datasets.manifest import relative
from cupdisc.tables import appending, read_table, write_table
from helpers import labels, photo, rows, save, write


def entries(folder, text, **options):
    return find_pictures([write(folder / "t.csv", text)], **options)[0]


@pytest.mark.parametrize(
    "header",
    [
        "photo,PatientID,Side,Visit date,mm_per_pixel",
        "File name,Patient-No.,OD/OS,ExamDate,mm/px",
        "Image Path,eid,Laterality,Date,Pixel size (mm)",
    ],
)
def test_usual_headers_are_understood(tmp_path, header):
    (entry,) = entries(tmp_path, f"{header}\na.jpg,007,L,1 Jan 2019,6.5e-3")
    assert (*entry[1:6], dict(entry.own)) == ("a.jpg", "007", "left", "2019-01-01", 0.0065, {})


def test_a_manifest_names_once_the_columns_that_it_passes_over(tmp_path):
    save(tmp_path / "m.png", labels())
    lines = "photo,Grader,mask,Set,PatientID,Fold,Date\na.jpg,x,m.png,Test,p,1,2020-01-01\na.jpg,y,m.png,,,1,2021-01-01"
    data = cupdisc.read_datasets(write(tmp_path / "m.csv", lines))
    assert [(record.split, record.patient, record.visit) for record in data.records] == [("test", "p", "")]
    assert (sum("Fold, Date" in note for note in data.findings.notes), data.findings.errors) == (1, [])


def test_merged_cells_hold_their_value_in_every_row(tmp_path):
    book = openpyxl.Workbook()
    for line in [["Photos"], ["photo", "visit", "patient"], ["a.jpg", date(2020, 2, 1), "p1"], ["b.jpg"], ["c.jpg"]]:
        book.active.append(line)
    book.active.append(["d.jpg"])
    for span in ("A1:C1", "B3:B4", "C3:C5"):
        book.active.merge_cells(span)
    book.save(tmp_path / "t.xlsx")
    found = [(entry.patient, entry.visit) for entry in find_pictures([tmp_path / "t.xlsx"])[0]]
    assert found == [("p1", "2020-02-01"), ("p1", "2020-02-01"), ("p1", ""), ("", "")]


def test_a_users_columns_come_through_as_written(tmp_path):
    found = entries(tmp_path, "photo,Age,vcdr,sphere\na.jpg,61,0.5,-2.25\nb.jpg,,,=1+1", ours=["vcdr"])
    write_table(tmp_path / "out.csv", ["photo", *own_columns(found)], (entry.about(ours=[]) for entry in found))
    assert rows(tmp_path / "out.csv") == [
        {"photo": "a.jpg", "Age": "61", "given_vcdr": "0.5", "sphere": "-2.25"},
        {"photo": "b.jpg", "Age": "", "given_vcdr": "", "sphere": "'=1+1"},
    ]


def test_a_date_that_lost_its_format_is_still_a_date(tmp_path):
    assert entries(tmp_path, "photo,Visit date\na.jpg,45376")[0].visit == "2024-03-25"
    assert entries(tmp_path, "photo,Visit ID\na.jpg,45376")[0].visit == "45376"


@pytest.mark.parametrize("scale", ["0", "-1", "inf", "about 1"])
def test_a_scale_is_a_positive_number(tmp_path, scale):
    with pytest.raises(cupdisc.InputError, match="row 2: mm_per_pixel"):
        entries(tmp_path, f"photo,mm_per_pixel\na.jpg,{scale}")


def test_our_tables_tell_excel_their_encoding_once(tmp_path):
    write_table(tmp_path / "t.csv", ["patient"], [{"patient": "Zoë"}])
    with appending(tmp_path / "t.csv", ["patient"]) as append:
        append({"patient": "眼"})
    assert (tmp_path / "t.csv").read_bytes() == "\ufeffpatient\r\nZoë\r\n眼\r\n".encode()


def test_paths_lead_out_of_a_linked_folder_as_the_system_would(tmp_path):
    real = photo(tmp_path / "store/photos/a.jpg")
    photo(tmp_path / "photos/a.jpg")
    write(tmp_path / "store/set/t.csv", "photo\n../photos/a.jpg")
    (tmp_path / "link").symlink_to(tmp_path / "store/set")
    assert read_table(tmp_path / "link/t.csv", ["photo"])[0].path("photo") == real
    assert relative(real, tmp_path / "link") == "../photos/a.jpg"


def test_a_wide_table_takes_little_more_room_than_its_file(tmp_path):
    header = "photo," + ",".join(f"c{k}" for k in range(500))
    text = "\n".join([header, *(f"{n}.jpg," + ",".join(f"{n}.{k}" for k in range(500)) for n in range(200))])
    entries(tmp_path, "photo\na.jpg")  # So that imports are not counted.
    tracemalloc.start()
    found = entries(tmp_path, text)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert found[199].own["c499"] == "199.499" and peak < 8 * len(text)
