"""The models, and other tools' masks, that are set against raters."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from cupdisc.api.load import load
from cupdisc.errors import InputError
from cupdisc.files import Paths, absolute, as_paths
from cupdisc.inference.model import Model
from cupdisc.modelfile import model_path, read_card
from cupdisc.panels import EVERYONE, named
from cupdisc.progress import log
from cupdisc.task import Task
from cupdisc.tasks import task_for
from cupdisc.wording import series


class Contender(NamedTuple):
    name: str
    path: Path
    model: Model | None  # None for a folder of masks.


def contenders(models: Paths | None, predictions: Paths | None, panel: Sequence[str]) -> list[Contender]:
    """The bundled model, unless others are given. Each model gives the part of the `panel` that it knows."""
    files, folders = [model_path(path) for path in as_paths(models or ())], as_paths(predictions or ())
    files = files or ([] if folders else [model_path(None)])
    known = [[name for name in panel if name == EVERYONE or named(name, read_card(file).raters)] for file in files]
    strangers = [name for name in panel if not any(name in own for own in known)]  # Loading says what is wrong.
    loaded = [load(file, [*own, *strangers], threads=1) for file, own in zip(files, known, strict=True)]
    paths = [*files, *folders]
    return list(map(Contender, _names(paths), paths, [*loaded, *[None] * len(folders)], strict=True))


def _names(paths: Sequence[Path]) -> list[str]:
    """The shortest ends that tell them apart."""
    whole = [absolute(path).parts for path in paths]
    if len(set(whole)) < len(whole):
        raise InputError(
            f"{max(paths, key=lambda path: whole.count(absolute(path).parts))}: is given twice. Give it once."
        )
    ends = (
        next(
            own[-length:]
            for length in range(1, len(own) + 1)
            if sum(one[-length:] == own[-length:] for one in whole) == 1
        )
        for own in whole
    )
    names = ["/".join(end) for end in ends]
    short = [name.removesuffix(".cupdisc") for name in names]
    return short if len(set(short)) == len(short) else names


def task_of_models(
    models: Mapping[Path, Model],
    structures: str | Sequence[str] | None,
    nested: bool,
    window: str | Sequence[float] | None,
    datasets: Paths,
) -> Task:
    """The first model's; or, without any, the one that the options name."""
    if not models:
        return task_for(structures, nested, window, datasets)
    task = next(iter(models.values())).task
    asked = task_for(structures or task.structures, nested, window)
    for path, model in models.items():
        if model.structures != asked.structures:
            raise InputError(
                f"{path}: outlines {series(model.structures)}, not {series(asked.structures)}. "
                "Give a --model that was trained on these structures, in this order."
            )
    if asked.nested > task.nested or asked.window not in (None, task.window):
        log.warning("A model keeps the nesting and window that it was trained with, so those options change nothing.")
    return task
