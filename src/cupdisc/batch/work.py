"""One photo, from its file to its row and its masks. Orders and outcomes are plain JSON, so that they can travel."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

from cupdisc.batch.exports import EXPORTERS, write
from cupdisc.batch.orders import MAY_MEND, Options, Order, Outcome, Stamp, failure, of_row
from cupdisc.errors import InputError, NotInstalledError, UnreachableError
from cupdisc.files import checksum
from cupdisc.images.dicom import eye_in_header
from cupdisc.images.storage import read_bytes
from cupdisc.inference.model import Load, Model
from cupdisc.inference.result import Result
from cupdisc.parallel import Staged, in_step

type ViewOf = Callable[[Result, Path], dict[str, Any]]

CODES: dict[type, str] = {UnreachableError: "unreachable", NotInstalledError: "not_installed"}


@lru_cache(maxsize=1)
def model_for(load: Load, path: str, identity: str, panel: tuple[str, ...], threads: int) -> Model:
    model = load(path, panel, threads)
    if model.card.identity != identity:
        raise InputError(f"{path}: is no longer the model that this run began with. Put that one back.")
    return model


def work(
    load: Load,
    view_of: ViewOf,
    options: Options,
    orders: Sequence[Order],
    stamps: Sequence[Stamp],
    threads: int = 1,
) -> list[Outcome]:
    """Raises only for trouble that would hit every photo, such as a full disk."""
    model = model_for(load, options["model"], options["model_identity"], tuple(options["panel"]), threads)
    return in_step([_stages(model, view_of, options, *job) for job in zip(orders, stamps, strict=True)])


def _stages(model: Model, view_of: ViewOf, options: Options, order: Order, stamp: Stamp) -> Staged[Outcome]:
    path, tabulation = Path(order["path"]), model.task.tabulation()
    try:
        result = yield from model.stages(path, order["eye"], order["mm_per_pixel"])
    except InputError as error:
        outcome = failure(CODES.get(type(error), "unreadable"), str(error).removeprefix(f"{path}: "))
    else:
        yield
        outcome = of_row(result.row())
        if result.measurements:
            outcome["basis"] = tabulation.basis(result)
            for export in options["exports"]:
                for file in EXPORTERS[export](result, path):
                    write(Path(options["out"]), order["name"], file, outcome)
            if order["draw"] or (result.status == "review" and (result.quality or 0) < order["draw_below"]):
                outcome["view"] = view_of(result, path)
    row = outcome["row"]
    if row["status"] == "refused":
        row["eye"] = order["eye"] or eye_in_header(path)
    if "eye" not in tabulation.columns:
        del row["eye"]  # A user's column of that name is then their own.
    if row["reason_code"] not in MAY_MEND:
        outcome["stamp"] = stamp
    return outcome


def stamp_of(order: Order) -> Stamp:
    """Taken before the work, so that a photo that changes while it is read is done again."""
    path = Path(order["path"])
    with suppress(InputError, OSError):  # Reading the photo will say why.
        time = path.stat().st_mtime_ns
        return [*checksum(read_bytes(path)), time]
    return None
