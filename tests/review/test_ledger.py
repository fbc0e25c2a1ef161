import sqlite3
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from plain_helpers import FRAME, NOTHING

from cupdisc.datasets.grading import Grading
from cupdisc.errors import InputError
from cupdisc.review import LEDGER
from cupdisc.review.ledger import RESTORED, REVIEW, Decision, Ledger, Proposed
from cupdisc.review.queue import Filters, chosen, worst_first


def add(ledger, rater, verdict, after=None, mode="review", key="1", **fields):
    return ledger.add([Proposed(Decision(key, mode, rater, verdict, **fields), after)])


def test_a_decision_and_its_outline_are_there_for_the_next_process(tmp_path):
    grading = Grading.of_masks(np.array([FRAME, NOTHING]), [True, False])
    (saved,), _ = Ledger(tmp_path).add([Proposed(Decision("1", "review", "ann", "corrected"), None, grading)])
    again = Ledger(tmp_path)
    assert again.standing("1", REVIEW) == saved and saved.time.endswith("+00:00")
    assert again.grading(saved.id).digest == grading.digest


def test_nobody_replaces_a_decision_that_they_have_not_seen(tmp_path):
    ann, bo = Ledger(tmp_path), Ledger(tmp_path)
    (first,), _ = add(ann, "ann", "accepted")
    assert add(bo, "bo", "excluded") == ([], [first])
    (second,), _ = add(bo, "bo", "excluded", after=first.id)
    assert add(ann, "ann", RESTORED, after=first.id) == ([], [second])
    assert ann.history("1", REVIEW) == [first, second]


def test_of_many_at_once_exactly_one_is_saved(tmp_path):
    with ThreadPoolExecutor(6) as pool:
        saved = pool.map(lambda rater: add(Ledger(tmp_path), rater, "accepted")[0], "abcdef")
    assert sorted(map(len, saved)) == [0, 0, 0, 0, 0, 1]


def test_graders_do_not_replace_each_other(tmp_path):
    ledger = Ledger(tmp_path)
    assert add(ledger, "ann", "graded", mode="grade")[0] and add(ledger, "bo", "graded", mode="grade")[0]
    assert ledger.standing("1", ("grade", "ann")).rater == "ann"


def test_undo_adds_to_the_history_and_gives_a_decision_back_to_its_maker(tmp_path):
    ledger = Ledger(tmp_path)
    add(ledger, "ann", "accepted"), add(ledger, "bo", "excluded", 1), add(ledger, "bo", RESTORED, 2, restores=1)
    assert ledger.standing("1", REVIEW).rater == "ann"
    add(ledger, "bo", RESTORED, 3)
    assert ledger.standing("1", REVIEW) is None and len(ledger.history("1", REVIEW)) == 4
    with pytest.raises(InputError, match="not in this photo's history"):
        add(ledger, "bo", RESTORED, key="2", restores=1)


def test_a_newer_or_damaged_file_is_refused(tmp_path):
    sqlite3.connect(tmp_path / LEDGER).execute("PRAGMA user_version=99").connection.close()
    with pytest.raises(InputError, match="newer cupdisc"):
        Ledger(tmp_path)
    (tmp_path / LEDGER).write_bytes(b"not a database, but long enough to be read as one" * 9)
    with pytest.raises(InputError, match=LEDGER):
        Ledger(tmp_path)


COLUMNS = {
    "photo": ["x/120.jpg", "b.jpg", "C.jpg", "d.jpg"],
    "patient": ["3", "120", "012", None],
    "status": ["ok", "review", "ok", "refused"],
    "reason_code": ["", "blurred", "", "no_disc"],
    "quality": [0.6, 0.9, 0.5, None],
    "vcdr": [0.7, 0.3, 0.5, None],
}


@pytest.mark.parametrize(
    ("filters", "expected"),
    [
        (Filters(), "dbca"),
        (Filters(show="undecided"), "dba"),
        (Filters(status="ok", reverse=True), "ac"),
        (Filters(reason_code="blurred"), "b"),
        (Filters(find="12"), "c"),
        (Filters(find="c.J"), "c"),
        (Filters(measure="vcdr", low=0.5), "ca"),
        (Filters(measure="vcdr", low=0, high=0.3), "b"),
        (Filters(sort="vcdr", reverse=True), "acbd"),
    ],
)
def test_the_queue_is_worst_first_and_filtered(filters, expected):
    def column(name):
        return dict(zip("abcd", COLUMNS[name], strict=True))

    assert "".join(chosen(worst_first(list("abcd"), column), column, {"c"}, filters)) == expected
