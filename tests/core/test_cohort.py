import pytest

from cupdisc.tasks.fundus.cohort import cohort_of
from cupdisc.tasks.fundus.odd_discs import odd_discs


def photo(name, eye="right", vcdr=0.5, status="ok", patient="p", visit="1", **others):
    return {
        "id": name,
        "photo": name,
        "patient": patient,
        "visit": visit,
        "eye": eye,
        "status": status,
        "vcdr": vcdr,
    } | others


def table(name, *photos):
    return list(cohort_of(lambda: photos).tables[name][1])


def test_a_participant_takes_ok_photos_before_review_ones_and_no_others():
    (row,) = table(
        "participants.csv",
        photo("a", "right", 0.5, rim_nasal=0.2, disc_area_df2=None),
        photo("b", "right", 0.7, rim_nasal=0.3, disc_area_df2=0.1),
        photo("c", "right", 0.1, "review"),
        photo("d", "left", 0.35, "review"),
        photo("e", "left", None, "refused"),
        photo("f", "left", 0.9, "excluded"),
    )
    assert (row["vcdr_right"], row["vcdr_left"], row["vcdr_difference"]) == pytest.approx((0.6, 0.35, 0.25))
    assert (row["rim_nasal_right"], row["disc_area_df2_right"], row["disc_area_df2_difference"]) == (0.25, 0.1, None)
    assert (row["status"], row["photos_used"], row["photos_left_out"]) == ("review", "a | b | d", "c | e | f")


def test_look_alike_patients_stay_apart_but_look_alike_visits_do_not():
    found = table("participants.csv", photo("a", visit="V1"), photo("b", visit="v01"), photo("c", patient="P"))
    assert [row["photos_used"] for row in found] == ["a | b", "c"]


def test_a_users_columns_reach_the_participant():
    photos = [photo("a", age="61", iop="14"), photo("b", "left", age="61", iop="22")]
    columns, (row,) = cohort_of(lambda: photos, ["age", "iop"]).tables["participants.csv"]
    assert [(column, row[column]) for column in columns[-4:]] == [
        ("age", "61"),
        ("iop", "14 | 22"),
        ("iop_right", "14"),
        ("iop_left", "22"),
    ]
    assert cohort_of(lambda: [photo("a", patient="")]).tables == {}


def test_change_runs_from_each_visit_to_the_next_that_was_measured():
    first, second = table(
        "change.csv",
        photo("d", vcdr=0.71, visit="2026-01-01"),
        photo("a", vcdr=0.4, visit="2016-01-01"),
        photo("b", vcdr=None, status="refused", visit="2018-01-01"),
        photo("c", vcdr=0.7, visit="2020-01-01"),
        photo("fellow", "left", visit="2020-01-01"),
        *(photo(f"sideless {year}", "", visit=f"{year}-01-01") for year in (2016, 2020)),
    )
    assert (first["visit_from"], first["visit_to"], second["visit_to"]) == ("2016-01-01", "2020-01-01", "2026-01-01")
    assert (first["years"], first["vcdr_change"], first["vcdr_per_year"]) == pytest.approx((4, 0.3, 0.075))
    assert (first["beyond_chance"], second["beyond_chance"], first["chance_source"]) == (True, False, "reference")


@pytest.mark.parametrize(
    ("column", "cells", "years"),
    [
        ("Exam date", ("20/01/2024", "20/01/2020"), 4),
        ("years", ("2,5", "0"), 2.5),
        ("birth date", ("2001-01-01",) * 2, None),
    ],
)
def test_labelled_visits_take_their_times_and_their_order_from_a_column(column, cells, years):
    photos = [photo("b", vcdr=0.6, visit="late", **{column: cells[0]}), photo("a", visit="early", **{column: cells[1]})]
    (row,) = cohort_of(lambda: photos, [column]).tables["change.csv"][1]
    assert (row["years"], row["vcdr_per_year"]) == (pytest.approx((years, 0.1 / years)) if years else (None, None))


def test_the_findings_count_participants_asymmetry_and_change():
    photos = [
        photo("a"),
        photo("b", "left", 0.75),
        photo("c", vcdr=0.6, visit="2"),
        photo("d", "left", 0.74, visit="2"),
    ]
    assert cohort_of(lambda: [*photos, photo("e", status="refused", vcdr=None, patient="q")]).findings == [
        "participants.csv has 2 participants, at 3 visits in all.",
        "Asymmetry: vcdr differs by 0.2 or more in 1 of 2 pairs of eyes (vcdr_difference in participants.csv).",
        "change.csv has 2 changes between visits, 1 of them beyond chance.",
    ]


def test_chance_comes_from_the_runs_own_repeat_photos():
    # Pairs 0.02 apart have a deviation of 0.02 / √2. A mean of two against one photo varies by √1.5 times that.
    pairs = [photo(f"{k} {vcdr}", vcdr=vcdr, patient=str(k)) for k in range(10) for vcdr in (0.49, 0.51)]
    (row,) = table("change.csv", *pairs, photo("later", vcdr=0.54, patient="0", visit="2"))
    assert row["vcdr_by_chance"] == pytest.approx(1.96 * 0.02 * 0.75**0.5)
    assert (row["beyond_chance"], row["chance_source"], row["vcdr_per_year"]) == (True, "this run", None)


def test_the_disc_that_is_far_from_its_other_visits_goes_to_review_and_its_fellow_does_not():
    photos = [photo(str(k), visit=str(k), disc_height_df=size) for k, size in enumerate((0.36, 0.37, 0.55))]
    photos.append(photo("fellow", "left", visit="2", disc_height_df=0.36))
    assert list(odd_discs(photos)) == ["2"]
    assert odd_discs([row | {"decision": "accepted"} for row in photos]) == {}


@pytest.mark.parametrize(
    ("other", "odd"),
    [
        ({"eye": "left", "disc_height_px": 150}, {"a", "b"}),
        ({"eye": "left", "disc_height_px": 110}, set()),
        ({"eye": "left", "disc_height_px": 150, "disc_height_df": 0.37}, set()),  # Another camera.
        ({"eye": "left", "disc_height_px": 150, "status": "excluded"}, set()),
        ({"eye": "left", "disc_height_px": 150, "patient": "q"}, set()),
        ({"visit": "2", "disc_height_px": 200}, set()),
        ({"visit": "2", "disc_height_df": 0.5}, {"a", "b"}),
    ],
)
def test_two_discs_are_compared_only_in_a_unit_that_they_share(other, odd):
    assert odd_discs([photo("a", disc_height_px=100, disc_height_df=0.36), photo("b", **other)]).keys() == odd
