import logging
from datetime import date
from pathlib import PurePath

import pytest
from hypothesis import given
from hypothesis import strategies as st

import cupdisc
from cupdisc.batch.inputs import find_pictures
from cupdisc.people import eye_named, loosely
from cupdisc.people.names import NamePattern
from cupdisc.people.visits import Visits, in_order
from helpers import write


@pytest.fixture
def warnings(monkeypatch):
    said = []
    monkeypatch.setattr(logging.getLogger("cupdisc"), "warning", lambda text, *values: said.append(text % values))
    return said


def named(*written):
    return list(map(Visits(written).named, written))


def test_eyes_in_any_usual_spelling():
    assert {eye_named(text) for text in ("R", "O.D.", "Right eye (OD)", "right_eye", "RightEye")} == {"right"}
    assert {eye_named(text) for text in ("l", "OS", " Left ", "\uff2c")} == {"left"}
    assert {eye_named(text) for text in ("", None, float("nan"))} == {""}
    for text in ("OU", "left/right", 1):
        with pytest.raises(cupdisc.InputError, match="left or right"):
            eye_named(text)


def test_which_ids_may_be_one():
    assert len({loosely(name) for name in ("007", "7", "7.0", "07.00")}) == len({loosely("P01"), loosely("p1")}) == 1
    assert len({loosely(name) for name in ("10", "1", "100", "1.01", "1.1", "101", "11", "0")}) == 8


@given(day=st.dates(date(1981, 1, 1), date(2059, 1, 1)))
def test_one_date_in_any_spelling_is_one_visit(day):
    forms = [
        "%Y-%m-%d",
        "%Y/%m/%d 09:30",
        "%Y%m%d",
        "%d %b %Y",
        "%B %d, %Y",
        "%d.%m.%Y",
        "%Y-%m-%dT23:00:00Z",
        "%d%b%Y",
    ]
    assert set(named(*map(day.strftime, forms))) == {day.isoformat()}
    assert named(day.strftime("%d/%m/%Y"), "25/03/2024")[0] == day.isoformat()
    assert named(day.strftime("%m/%d/%Y 3:00 PM"), "3/25/24")[0] == day.isoformat()


@pytest.mark.parametrize("others", [(), ("2024-02-01",), ("25/03/2024", "03/25/2024")])
def test_a_doubtful_day_and_month_is_an_error(others):
    with pytest.raises(cupdisc.InputError, match="2024-02-01 or 2024-01-02"):
        named("01/02/2024", *others)


def test_labels_stay_as_written():
    labels = ["1", "2024", "V2", "March 2024", "Month 6", "1.2.3", "2024-03", "12345678", ""]
    assert named(*labels) == labels


def test_visits_go_in_order():
    assert in_order(["V10", "Baseline", "V2"]) == ["Baseline", "V2", "V10"]
    assert in_order(["2024-01-05", "2019-12-31"]) == ["2019-12-31", "2024-01-05"]
    assert in_order(["post", "pre"]) == ["pre", "post"]
    assert in_order(["6 months", "1 year"]) == ["6 months", "1 year"]


@pytest.mark.parametrize(
    ("pattern", "name", "expected"),
    [
        ("{patient}_{eye}_{visit}.jpg", "x/007_OD_2.JPG", ("007", "right", "2")),
        ("{patient}_{eye}_{visit}", "A_b_left_1.5.png", ("A_b", "left", "1.5")),
        ("{patient}\\{visit}\\*{eye}.*", "x/p1/v2/scan OS.tif", ("p1", "left", "v2")),
        ("{patient}/{patient}{eye}_{}.jpg", "p1/p1R_3.jpg", ("p1", "right", None)),
        ("ukbiobank", "1000001_21015_1_0.png", ("1000001", "left", "1")),
        ("ukbiobank", "1000001_21016_0_1.png", ("1000001", "right", "0")),
        ("ukbiobank", "1000001_21017_0_0.png", (None, None, None)),
        ("{patient}_{eye}.jpg", "007_macula.jpg", (None, None, None)),
    ],
)
def test_details_come_from_names(pattern, name, expected):
    details = NamePattern(pattern).details(PurePath(name)) or {}
    assert tuple(map(details.get, ("patient", "eye", "visit"))) == expected


def test_a_name_that_does_not_fit_is_reported_and_kept(tmp_path, warnings):
    write(tmp_path / "p1_R_20240325.jpg", ""), write(tmp_path / "stray.jpg", "")
    fits, stray = find_pictures([tmp_path], names="{patient}_{eye}_{visit}.jpg")[0]
    assert (*fits[2:5], fits.eye_source, stray.patient) == ("p1", "right", "2024-03-25", "name", "")
    assert len(warnings) == 1 and "stray.jpg" in warnings[0]
    for pattern, cause in (("{patient}.png", "No name fits"), ("{age}.jpg", "has {age}"), ("biobank", "names nothing")):
        with pytest.raises(cupdisc.InputError, match=cause):
            find_pictures([tmp_path], names=pattern)


def test_a_table_comes_before_a_name_but_they_must_agree_on_the_eye(tmp_path):
    (entry,) = find_pictures([write(tmp_path / "t.csv", "photo,patient\n1_L.jpg,ann")], names="{patient}_{eye}")[0]
    assert (entry.patient, entry.eye) == ("ann", "left")
    with pytest.raises(cupdisc.InputError, match="left eye by its name"):
        find_pictures([write(tmp_path / "t.csv", "photo,eye\n1_L.jpg,R")], names="{patient}_{eye}")


def test_look_alike_ids_stay_apart_and_are_reported(tmp_path, warnings):
    table = write(
        tmp_path / "t.csv", "photo,patient\na.jpg,007\nb.jpg,7.0\nc.jpg,Zo\u00eb\nd.jpg,Zoe\u0308\ne.jpg,None"
    )
    assert [entry.patient for entry in find_pictures([table])[0]] == ["007", "7.0", "Zo\u00eb", "Zo\u00eb", ""]
    assert len(warnings) == 1 and "'007' and '7.0'" in warnings[0]


def test_two_tables_number_their_own_patients(tmp_path, warnings):
    tables = [write(tmp_path / site / "t.csv", f"photo,patient\n1.jpg,001\n2.jpg,{site}") for site in "ab"]
    assert [entry.patient for entry in find_pictures(tables)[0]] == ["a/t.csv: 001", "a", "b/t.csv: 001", "b"]
    assert len(warnings) == 1 and "001" in warnings[0]
