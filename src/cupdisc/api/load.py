"""`cupdisc.load`."""

from collections.abc import Sequence
from pathlib import Path

from cupdisc import modelfile
from cupdisc.inference.model import Model
from cupdisc.panels import as_names
from cupdisc.parallel import cores
from cupdisc.tasks import task_of


def load(path: str | Path | None = None, panel: str | Sequence[str] | None = None, threads: int | None = None) -> Model:
    """Open a model file, or the bundled model.

    `panel` names the raters or data sets whose reading is wanted. `threads` is all cores unless given.
    """
    path = modelfile.model_path(path)
    card = modelfile.read_card(path)
    return Model(task_of(card), card, modelfile.read_graphs(path, card), as_names(panel), threads or cores())
