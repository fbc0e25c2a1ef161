import pytest

from cupdisc.training.checkpoint import Position
from cupdisc.training.schedule import LOCATOR, SEGMENTER, Schedule


@pytest.mark.parametrize(("steps", "locating"), [(20, 20), (640, 500), (3000, 1000)])
def test_the_locator_gets_more_than_its_third_of_a_short_run(steps, locating):
    schedule = Schedule.of([LOCATOR, SEGMENTER], steps, None, Position(), ungraded=False)
    assert schedule.steps == {LOCATOR: locating, SEGMENTER: steps}
