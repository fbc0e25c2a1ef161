"""What passes between a run and its workers."""

from collections.abc import Callable
from typing import Any, TypedDict

from cupdisc.files import as_text

EXPORTS = ("masks", "raters", "probabilities", "overlays", "contours")
BY_STRUCTURE = "_by_structure"  # Ends the folder of an export that has a file for each structure.
MAY_MEND = frozenset({"unreachable", "not_installed", "crashed", "timed_out"})  # Codes that a second run tries again.

# A photo's file: its folder under the run's, the suffix after the photo's name, its size and CRC.
type Written = list[Any]
type Stamp = list[int] | None  # A photo's size, CRC and time. None if it is to be tried again.


class Options(TypedDict):
    model: str
    model_identity: str
    model_facts: dict[str, Any]  # What `methods` says of it, which must outlast the file.
    versions: list[str]  # Of cupdisc, that have worked on the run.
    task: dict[str, Any]
    panel: list[str]
    exports: list[str]
    root: str  # The folder that `masks/` mirrors.
    out: str
    own_columns: list[str]  # The user's, which the tables carry.


class Order(TypedDict):
    path: str
    name: str  # Under the root.
    eye: str
    mm_per_pixel: float | None
    draw: bool  # For the report, whatever its quality...
    draw_below: float  # ...or if it is for review with a quality below this.


class Outcome(TypedDict):
    row: dict[str, Any]
    stamp: Stamp
    basis: dict[str, Any] | None  # What restates the row for another eye or scale.
    files: list[Written]
    kept: list[str]  # Files that were not replaced, as they hold a person's edits.
    view: dict[str, Any] | None


type Work = Callable[[Options, list[Order], int], list[Outcome]]  # On so many threads.


def failure(code: str, reason: str) -> Outcome:
    return of_row({"status": "refused", "reason": as_text(reason[:1].upper() + reason[1:]), "reason_code": code})


def of_row(row: dict[str, Any]) -> Outcome:
    return {"row": row, "stamp": None, "basis": None, "files": [], "kept": [], "view": None}
