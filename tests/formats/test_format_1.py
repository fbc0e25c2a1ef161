import shutil
from pathlib import Path

import pytest

import cupdisc


@pytest.fixture
def study(tmp_path):
    return shutil.copytree(Path(__file__).parent / "1", tmp_path / "study")


def test_a_model_reads_as_it_did_on_its_release(study):
    result = cupdisc.load(study / "model.cupdisc", panel="generous").predict(study / "photos/a/1.jpg")
    assert result.measurements.vcdr == pytest.approx(0.4552, abs=0.003)
    assert {rater: outline.vcdr for rater, outline in result.raters.items()} == pytest.approx(
        {"exact": 0.3709, "generous": 0.4590, "strict": 0.2872}, abs=0.003
    )
    assert "synthetic eyes" in cupdisc.info(study / "model.cupdisc")


def test_a_run_gives_its_totals(study):
    assert "<b>3</b>ok" in cupdisc.draw_report(study / "run", share=True).read_text("utf-8")
