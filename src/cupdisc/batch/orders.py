"""What passes between a run and its workers."""

from typing import Any, TypedDict

EXPORTS = ("masks", "raters", "probabilities", "overlays", "contours")
MAY_MEND = frozenset({"unreachable", "crashed", "timed_out"})  # Reason codes that a second run tries again.


class Options(TypedDict):
    model: str
    model_identity: str
    panel: list[str]
    exports: list[str]
    root: str  # The folder that `masks/` mirrors.
    out: str


class Order(TypedDict):
    path: str
    name: str  # Under the root.
    eye: str
    mm_per_pixel: float | None
    draw: bool  # For the report, whatever its quality...
    draw_below: float  # ...or if it is for review with a quality below this.


class Outcome(TypedDict):
    row: dict[str, Any]
    files: dict[str, int]  # Sizes, by name under `out`.
    view: dict[str, Any] | None


def failure(code: str, reason: str) -> Outcome:
    row = {"status": "refused", "reason": reason[:1].upper() + reason[1:], "reason_code": code}
    return {"row": row, "files": {}, "view": None}
