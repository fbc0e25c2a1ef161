"""Drawing a photo that a run has measured, for its report."""

from collections.abc import Callable
from contextlib import suppress
from math import isclose
from pathlib import Path
from typing import Any, cast

from cupdisc import modelfile
from cupdisc.batch.journal import Journal, Record
from cupdisc.batch.orders import Options, Order, Work
from cupdisc.batch.plan import holds_the_photo
from cupdisc.batch.stored import stored_mask
from cupdisc.datasets.grading import Grading
from cupdisc.errors import InputError
from cupdisc.files import absolute, as_text, relocated
from cupdisc.parallel import cores
from cupdisc.task import Task

type ViewOfMask = Callable[[Task, Grading, Path], dict[str, Any]]


def draw(work: Work, view_of_mask: ViewOfMask, journal: Journal, task: Task, photo: Path) -> None:
    """Add the view of a photo, named as the table shows it, by its path, or by the end of its path."""
    record = _named(journal, photo)
    if record.row["status"] == "refused":
        raise InputError(f"{photo}: was refused, so there is nothing to draw. {record.row['reason']}")
    places = (journal.locate(record.path), Path(record.path), photo)
    path = next((path for path in places if holds_the_photo(path, record)), None)
    if path is None:
        raise InputError(f"{places[0]}: has gone or changed since the run. Run `cupdisc predict` again first.")
    view = _by_the_model(work, journal, task, record, path)
    view = view or view_of_mask(task, _mask(journal.folder, task, record, path), path)
    with journal:
        journal.set_view(record, view | {"asked": True})


def _named(journal: Journal, photo: Path) -> Record:
    text, whole, then = photo.as_posix(), absolute(photo), journal.options["out"]
    names = {id: (name, path) for id, path, name, place in journal.index() if place is not None}
    found = (
        journal.ids(photo=as_text(text))
        or [id for id, (name, _) in names.items() if name == text]
        or [
            id
            for id, (_, path) in names.items()
            if path.endswith(photo.name) and whole in (Path(path), relocated(path, then, journal.folder))
        ]
        or [id for id, (name, _) in names.items() if name.endswith(f"/{text}")]
    )
    record = journal.record(found[0]) if len(found) == 1 else None
    if not (record and record.reading):
        raise InputError(f"{photo}: names {len(found)} photos of this run. Give it as it stands in measurements.csv.")
    return record


def _by_the_model(work: Work, journal: Journal, task: Task, record: Record, path: Path) -> dict[str, Any] | None:
    """With each rater and the doubt. None unless the run's own model is at hand, and reads the photo as it did."""
    order = Order(path=str(path), name=record.name, eye="", mm_per_pixel=None, draw=True, draw_below=0)
    for model in (journal.locate(journal.options["model"]), modelfile.model_path(None)):
        with suppress(InputError, OSError):
            (outcome,) = work(cast(Options, journal.options | {"model": str(model), "exports": []}), [order], cores())
            if outcome["view"] and all(
                isclose(outcome["row"][name], record.row[name], rel_tol=0.001, abs_tol=0.001)
                for name in task.quantities
            ):
                return outcome["view"]
    return None


def _mask(out: Path, task: Task, record: Record, path: Path) -> Grading:
    mask = stored_mask(out, record, task)
    if mask is None:
        raise InputError(f"{path}: the run has no mask of it, and the run's model is gone. Put the model back.")
    return mask
