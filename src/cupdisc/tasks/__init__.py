"""What is outlined, and all that is particular to it: the fundus, or any plain structures."""

import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from cupdisc.errors import InputError
from cupdisc.files import Paths
from cupdisc.modelfile import Card
from cupdisc.task import Task
from cupdisc.tasks.fundus.task import FUNDUS, FundusTask
from cupdisc.tasks.plain.task import PlainTask

__all__ = ["FUNDUS", "PlainTask", "task_for", "task_of", "task_stored"]

MOST_STRUCTURES = 255  # A label image's values.
TASKS: dict[str, type[Task]] = {kind.name: kind for kind in (FundusTask, PlainTask)}


def task_for(
    structures: str | Sequence[str] | None = None,
    nested: bool = False,
    window: str | Sequence[float] | None = None,
    datasets: Paths = (),
) -> Task:
    """The task that a user's options name, or else that cupdisc wrote the `datasets` for."""
    from cupdisc.datasets.reading import stored_tasks

    names = None if structures is None else _names(structures)
    stored = {task.structures: task for task in map(task_stored, stored_tasks(datasets))}
    if not names and len(stored) > 1:
        raise InputError(
            f"The data sets are of different structures: {'; '.join(map(', '.join, stored))}. Give one kind."
        )
    task = stored.get(names) if names else next(iter(stored.values()), FUNDUS)
    if task == FUNDUS and not names:
        if nested or window is not None:
            raise InputError("--nested and --window are for structures of your own. Name them with --structures.")
        return FUNDUS
    task = task if task and task != FUNDUS else PlainTask(names or ())
    return replace(task, nested=nested or task.nested, window=task.window if window is None else _range(window))


def _names(structures: str | Sequence[str]) -> tuple[str, ...]:
    from cupdisc.datasets.labelling import as_word

    names = tuple(name.strip() for name in (structures.split(",") if isinstance(structures, str) else structures))
    if not all(names) or not 0 < len(names) == len(set(map(as_word, names))) <= MOST_STRUCTURES:
        raise InputError(
            f"--structures is {structures!r}. Give 1 to {MOST_STRUCTURES} different names, such as liver,tumour."
        )
    return names


def _range(window: str | Sequence[float]) -> tuple[float, float]:
    with suppress(ValueError, TypeError):
        low, high = map(float, window.split(",") if isinstance(window, str) else window)
        if -math.inf < low < high < math.inf:
            return low, high
    raise InputError(f"--window is {window!r}. Give the values that are black and white, such as --window=-1000,400.")


def task_of(card: Card) -> Task:
    return task_stored(card.task)


def task_stored(stored: Mapping[str, Any]) -> Task:
    """From `Task.for_card`."""
    if stored["name"] not in TASKS:
        raise InputError(f"The model is for the task {stored['name']!r}, which this cupdisc lacks. Upgrade cupdisc.")
    window = stored["window"] and tuple(stored["window"])
    return TASKS[stored["name"]](tuple(stored["structures"]), stored["nested"], window)
