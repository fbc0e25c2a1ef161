"""Whose outline stands, whose work it is, and the split that training saves."""

import json
import re
import shutil
from dataclasses import replace

import pytest
from plain_helpers import LEFT, MIDDLE, assert_masks, manifest, mask, opened, picture

import cupdisc
from cupdisc.datasets.cases import open_record
from cupdisc.datasets.records import Findings, raters_of
from cupdisc.datasets.saved_split import save_split
from cupdisc.fusion import majority
from helpers import assert_drawn, converted, labels, photo, rows, save, write


def disputed(folder, cells, raters=("ann", "bo", "chief"), last="m.png"):
    mask(folder / "l.png", LEFT), mask(folder / "m.png", MIDDLE)
    lines = [f"p.png,{a},{b},{c}" for a, b, c in zip(raters, ["l.png", "l.png", last], cells, strict=True)]
    return manifest(folder, "\n".join(["photo,rater,mask,Adjudicator", *lines]))


@pytest.mark.parametrize(
    ("raters", "cells"),
    [
        (("ann", "bo", "chief"), ["Chief", "", ""]),
        (("ann", "bo", "chief"), ["chief"] * 3),
        (("ann", "bo", "chief"), ["NA", "NA", "TRUE"]),
        (("1", "2", "3"), ["0", "0", "1"]),
        (("3", "2", "1"), ["1", "1", "1"]),
    ],
)
def test_the_adjudicator_overrules_the_vote_and_has_none(tmp_path, raters, cells):
    written = cupdisc.convert(disputed(tmp_path / "in", cells, raters), tmp_path / "out", structures="spot")
    (record,) = cupdisc.read_datasets(written).records
    case = open_record(record, Findings())
    assert raters_of([record]) == sorted(case.gradings) == sorted(f"out/{rater}" for rater in raters[:2])
    assert case.reference(majority).quantities(case.task) == {"spot_area_px2": 14 * 20}
    assert_masks(opened(cupdisc.fuse(written, tmp_path / "fused", method="staple"))["p.png", "staple"], MIDDLE)


@pytest.mark.parametrize(
    ("cells", "words"),
    [(["2", "3", ""], "2 adjudicators"), (["cy", "", ""], "no outline"), (["", "", "1"], "Write yes")],
)
def test_an_unclear_adjudicator_is_an_error(tmp_path, cells, words):
    (error,) = cupdisc.check(disputed(tmp_path, cells, "123"), structures="spot").findings.errors
    assert words in error


def test_a_photo_that_the_adjudicator_calls_ungradable_is_kept_but_not_fused(tmp_path):
    path = disputed(tmp_path / "in", ["", "", "yes"], last="ungradable")
    picture(tmp_path / "in/q.png", 1), write(path, path.read_text() + "\nq.png,ann,l.png,")
    written = cupdisc.convert(path, tmp_path / "out", structures="spot")
    assert [row["rater"] for row in rows(written)] == ["ann", "bo", "chief", "ann"]
    assert list(opened(cupdisc.fuse(written, tmp_path / "fused"))) == [("q.png", "majority")]


def test_a_cup_that_the_adjudicator_left_is_the_raters(tmp_path):
    wide = (70, 55, 36, 42)
    photo(tmp_path / "in/p.png"), save(tmp_path / "in/a.png", labels()), save(tmp_path / "in/c.png", labels(disc=wide))
    lines = "photo,rater,mask,cup,adjudicator\np.png,ann,a.png,,\np.png,chief,c.png,ungraded,yes"
    fused = cupdisc.fuse(write(tmp_path / "in/manifest.csv", lines), tmp_path / "out")
    assert_drawn(converted(fused)["p", "majority"], least=1, disc=wide)


@pytest.mark.parametrize("tool", ["labelme", "cvat"])
@pytest.mark.parametrize(("rater", "count"), [("model", 1), ("person", 0)])
def test_a_models_outlines_are_known_again_until_a_corner_moves(tmp_path, tool, rater, count):
    for name in "pq":
        photo(tmp_path / f"in/photos/{name}.png"), save(tmp_path / f"in/{rater}/{name}.png", labels())
    cupdisc.convert(tmp_path / "in", tmp_path / "tool", to=tool)
    if tool == "labelme":
        export = tmp_path / "tool" / rater
        content = json.loads((export / "p.json").read_text())
        content["shapes"][1]["points"][3][0] += 1
        write(export / "p.json", json.dumps(content))
    else:
        export = tmp_path / f"tool/{rater}.xml"
        write(export, re.sub(r'(?<=points=")\d+', lambda x: str(int(x[0]) + 1), export.read_text(), count=1))
    back = cupdisc.convert(None, tmp_path / "out", raters=[("ann", export)], photos=tmp_path / "in/photos")
    assert [row.get("untouched", "") for row in rows(back)] == ["", "yes" * count]
    assert_drawn(converted(back)["q", "ann"])
    warnings = cupdisc.check(back).findings.warnings
    assert sum("ann: 1 of 2 outlines were returned untouched" in warning for warning in warnings) == count


def test_a_saved_split_is_the_data_set_with_that_split(tmp_path):
    for name in "pq":
        photo(tmp_path / f"old/one/photos/{name}.png"), mask(tmp_path / f"old/one/ann/{name}.png", LEFT)
    data = cupdisc.read_datasets([tmp_path / "old/one", disputed(tmp_path / "old/two", ["chief"] * 3)], structures="a")
    sides = {"two/p.png": "train", "photos/p.png": "val", "photos/q.png": "test"}

    def side(record):
        return sides["/".join(record.photo.parts[-2:])]

    records = [replace(record, split=side(record)) for record in data.records]
    save_split(records, data.inputs, tmp_path / "old/models/m.cupdisc.split.csv")
    (tmp_path / "old").rename(tmp_path / "new")
    saved = tmp_path / "new/models/m.cupdisc.split.csv"
    again = cupdisc.read_datasets(saved, structures="a").records
    assert [(one.split, one.raters, one.adjudicator) for one in again] == [
        ("train", ["two/ann", "two/bo"], "two/chief"),
        ("val", ["one/ann"], ""),
        ("test", ["one/ann"], ""),
    ]
    write(saved, "My split\n" + saved.read_text("utf-8-sig").replace("outlines_from", "Outlines From"), "utf-16")
    assert [one.split for one in cupdisc.read_datasets(saved, structures="a").records] == ["train", "val", "test"]
    shutil.rmtree(tmp_path / "new/one")
    with pytest.raises(cupdisc.InputError, match="which is gone"):
        cupdisc.check(saved, structures="a")


def test_untouched_is_yes_or_no(tmp_path):
    mask(tmp_path / "m.png", LEFT)
    (error,) = cupdisc.check(manifest(tmp_path, "photo,mask,untouched\np.png,m.png,ja"), structures="a").findings.errors
    assert "row 2: untouched is 'ja'" in error
