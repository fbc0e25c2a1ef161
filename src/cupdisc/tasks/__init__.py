"""What is outlined, and all that is particular to it: the fundus, or any plain structures."""

from collections.abc import Mapping
from typing import Any

from cupdisc.errors import InputError
from cupdisc.modelfile import Card
from cupdisc.task import Task
from cupdisc.tasks.fundus.task import FUNDUS, FundusTask
from cupdisc.tasks.plain.task import PlainTask

__all__ = ["FUNDUS", "PlainTask", "task_of", "task_stored"]

TASKS: dict[str, type[Task]] = {kind.name: kind for kind in (FundusTask, PlainTask)}


def task_of(card: Card) -> Task:
    return task_stored(card.task)


def task_stored(stored: Mapping[str, Any]) -> Task:
    """From `Task.for_card`."""
    if stored["name"] not in TASKS:
        raise InputError(f"The model is for the task {stored['name']!r}, which this cupdisc lacks. Upgrade cupdisc.")
    window = stored["window"] and tuple(stored["window"])
    return TASKS[stored["name"]](tuple(stored["structures"]), stored["nested"], window)
