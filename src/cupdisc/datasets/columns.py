"""Which of a manifest's columns hold whose outlines, and of which structure."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence

from cupdisc.datasets.labelling import as_word
from cupdisc.datasets.matching import any_of
from cupdisc.errors import InputError
from cupdisc.images.painted import MASK_SUFFIXES
from cupdisc.people import id_named
from cupdisc.tables import Row
from cupdisc.tables.headings import NOT_A_WORD, SPELLINGS, columns_named
from cupdisc.task import Task

ABOUT_THE_GRADING = ("adjudicator", "started_from", "untouched")
ABSENT = ("none", "absent", "empty")
LABELS = -1  # In place of a structure's index: a label image of them all.

type Columns = dict[int, str]  # By the structure's index, or LABELS.


def column_for(structure: str) -> str:
    """The structure's own name, unless that means something else in a manifest."""
    taken = columns_named([structure])[0] in {*SPELLINGS, *ABOUT_THE_GRADING}
    return f"mask_{structure}" if taken else structure


def outline_columns(rows: Sequence[Row], task: Task) -> dict[str | None, Columns]:
    """By rater, in a table with columns for each. A table with a row for each has the one key None."""
    headings, words = rows[0].headings, task.labelling().words
    of_masks = {column for row in rows for column, cell in row.cells.items() if cell.lower().endswith(MASK_SUFFIXES)}
    columns = {LABELS: "mask"} if "mask" in headings else {}
    for form in ("mask_{}", "{}_mask", "{}", "{}_path", "{}_file"):
        spelt = {form.format(word): index for word, index in words.items()}
        spelt = {_letters(spelling): index for spelling, index in spelt.items()} | spelt
        for column, heading in headings.items():
            index = spelt.get(as_word(heading), spelt.get(_letters(heading)))
            free = column in of_masks or column_for(column) == column
            if index is not None and free and column not in ("photo", "rater", *columns.values()):
                columns.setdefault(index, column)
    if LABELS in columns or (columns and columns.keys() >= set(range(task.required))):
        unused = [headings[column] for column in headings if column in of_masks - {"photo", *columns.values()}]
        if LABELS not in columns and unused and len(columns) < len(task.structures):
            lacking = ", ".join(name for index, name in enumerate(task.structures) if index not in columns)
            raise InputError(f"{rows[0].table}: has no column for {lacking}. If it is {unused[0]}, name it so.")
        return {None: columns}
    raters: dict[str | None, Columns] = defaultdict(dict)
    for column, heading in headings.items():
        structure, rest = _without(words, heading)
        never_drawn = structure and any(row[column].lower() in ABSENT for row in rows)
        if (column in of_masks or never_drawn) and column != "photo":
            raters[id_named(_without(["mask"], rest)[1])][words.get(structure, LABELS)] = column
    if not raters or "rater" in headings:
        raise InputError(
            f"{rows[0].table}: found no masks. Give the columns photo, rater and mask, or a column of masks for each "
            f"rater. {task.labelling().advice}"
        )
    return raters


def _letters(heading: str) -> str:
    return NOT_A_WORD.sub("", as_word(heading))


def _without(words: Iterable[str], heading: str) -> tuple[str, str]:
    """Which of the words starts or ends a heading, perhaps beside `mask`, and what is left of it."""
    word, gap = f"(?P<word>{any_of(words)})", "[ _.-]+"
    for form in (f"(mask{gap})?{word}{gap}(?P<rest>.+)", f"(?P<rest>.+?){gap}{word}({gap}mask)?"):
        if found := re.fullmatch(form, heading, re.IGNORECASE):
            return as_word(found["word"]), found["rest"]
    return "", heading
