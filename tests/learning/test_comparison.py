from dataclasses import replace

import pytest

import cupdisc
from cupdisc.comparison import runs
from cupdisc.comparison.plan import Plan
from cupdisc.comparison.scores import score_runs
from cupdisc.comparison.tables import tables
from cupdisc.datasets.records import Findings
from cupdisc.fusion import majority
from cupdisc.modelfile import BUNDLED

SPLITS = ["train"] * 5 + ["val"] * 3 + ["test"] * 2


@pytest.fixture
def plan(few_eyes):
    data = cupdisc.read_datasets(few_eyes)
    records = [replace(record, split=split) for record, split in zip(data.records, SPLITS, strict=True)]
    return Plan(replace(data, records=records), "test", 1, "default", [], [], BUNDLED)


@pytest.mark.parametrize(
    ("split", "given", "places"), [("test", False, range(5, 8)), ("val", False, range(5)), ("test", True, range(8))]
)
def test_only_methods_that_adapt_get_unlabelled_photos_and_never_scored_ones(
    plan, few_eyes, tmp_path, monkeypatch, split, given, places
):
    jobs = []
    monkeypatch.setattr(runs.job, "train", jobs.append)
    plan = replace(plan, split=split, adapt_to=[few_eyes.parent / "photos"] * given)
    runs.train_runs(plan, cupdisc.load, tmp_path, ["vote", "posal", "beal"], [0])
    expected = [plan.dataset.records[place].photo for place in places]
    assert [[photo.path for photo in job.ungraded.photos] for job in jobs] == [[], expected, expected]
    assert {job.locator_from for job in jobs} == {BUNDLED}


def test_one_folder_never_mixes_careful_and_careless_runs(plan, tmp_path):
    plan.agree(tmp_path)
    (tmp_path / "models/vote").mkdir(parents=True), (tmp_path / "models/vote/0.cupdisc").touch()
    plan.agree(tmp_path)
    with pytest.raises(cupdisc.InputError, match="other careless raters"):
        replace(plan, careless=["strict"]).agree(tmp_path)


def test_table_1_gains_from_the_outlines_that_are_shown(plan, model):
    run, records = runs.Run(runs.OURS, 0, BUNDLED), [one for one in plan.dataset.records if len(one.raters) == 3][:2]
    first = tables(score_runs({run: model}, {"majority": majority}, records, Findings()), [run], ["majority"])[0]
    cups = {row[0]: float(row[-2].split(" / ")[1]) for row in first.rows}
    assert cups["majority, 2 shown"] > cups["majority"]
    assert cups["all but 1, 1 shown"] != cups["all but 1, none shown"]
