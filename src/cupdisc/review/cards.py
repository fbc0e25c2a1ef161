"""What the person at a desk is shown of a photo, as plain data. A grader's holds no outline but their own."""

import base64
import math
from contextlib import suppress
from itertools import islice
from typing import Any

from cupdisc.datasets.grading import Grading
from cupdisc.errors import InputError
from cupdisc.files import as_text
from cupdisc.geometry import Crop, enclosing, median_square
from cupdisc.review.desk import Desk
from cupdisc.review.ledger import RESTORED, Decision
from cupdisc.review.outlines import Origin, digests, traced
from cupdisc.review.photos import ABOUT, Entry
from cupdisc.review.pictures import WHOLE_SIDE, Box, as_box
from cupdisc.review.raters import outlines_of
from cupdisc.review.rows import outdated

MOST_RELATED = 12
MOST_MEASURES = 7
FOCUS_WIDTHS = 2.0  # Of what is outlined.
LEAST_SIDE = 24  # Pixels.

type Card = dict[str, Any]
type Start = tuple[Grading | None, Origin]


def tile(desk: Desk, key: str) -> Card:
    """With a small picture, and only a sketch of each outline."""
    entry = desk.photos.entry(key)
    card = _facts(desk, entry)
    try:
        raters, (grading, origin) = _raters(desk, entry), _standing(desk, entry)
        picture, crop = desk.pictures.tile(entry, _square(desk, grading, raters))
    except InputError as error:
        return card | _unseen(entry, error)
    return (
        card
        | _outlines(desk, entry, (grading, origin), raters, sketch=True)
        | {
            "picture": f"data:image/jpeg;base64,{base64.b64encode(picture).decode()}",
            "box": as_box(crop),
        }
    )


def card(desk: Desk, key: str) -> Card:
    entry = desk.photos.entry(key)
    history = [told(desk, decision) for decision in reversed(desk.ledger.history(key, desk.track))]
    card = _facts(desk, entry) | {"history": history, "related": desk.photos.of_patient(entry)[:MOST_RELATED]}
    try:
        photo, raters, start = desk.pictures.photo(entry), _raters(desk, entry), _standing(desk, entry)
        if not start[0] and (drawn := {rater: grading for rater, grading in raters.items() if grading}):
            fused = desk.starts.fused(entry, photo, drawn)
            start = fused, Origin("fusion", digests(fused))
    except InputError as error:
        return card | _unseen(entry, error)
    return (
        card
        | _outlines(desk, entry, start, raters)
        | {
            "width": photo.width,
            "height": photo.height,
            "reduced": max(photo.width, photo.height) > WHOLE_SIDE,
            "focus": _focus(_square(desk, start[0] or _place(desk, entry), raters)),
        }
    )


def from_the_model(desk: Desk, key: str, at: tuple[float, float] | None) -> Card:
    entry = desk.photos.entry(key)
    grading = (not at and desk.photos.predicted(entry)) or desk.starts.by_model(desk.pictures.photo(entry), at)
    return {
        "outline": traced(grading, Origin("model", digests(grading))),
        "focus": _focus(_square(desk, grading, {})),
    }


def values_of(desk: Desk, grading: Grading | None) -> dict[str, float | None]:
    lacking = not grading or not grading.masks[: desk.task.required].any((1, 2)).all()
    values = {} if lacking or not grading else grading.quantities(desk.task)
    return {name: value if value == value else None for name, value in values.items()}


def told(desk: Desk, decision: Decision) -> Card:
    meant = desk.ledger.meant(decision)
    said = {"verdict": meant.verdict, "reason": meant.reason} if meant else {"verdict": "withdrawn", "reason": ""}
    if meant and decision.verdict == RESTORED:
        said = {"verdict": RESTORED, "reason": f"{meant.verdict} by {meant.rater}"}
    name = next((one.fact("name") for one in desk.ledger.history(decision.key, decision.track)), None)
    return said | {"id": decision.id, "key": decision.key, "name": name, "rater": decision.rater, "time": decision.time}


def _facts(desk: Desk, entry: Entry) -> Card:
    desk.ledger.refresh()
    history, decision = desk.ledger.history(entry.key, desk.track), desk.ledger.standing(entry.key, desk.track)
    changed = decision and outdated(decision, entry.stamp, entry.reading)
    row, names = entry.row if desk.mode == "review" else {}, desk.task.quantities
    others = (name for name in desk.measures if not name.startswith(names) and not name.endswith(("_x", "_y")))
    bounds = {name: (row.get(f"{name}_low"), row.get(f"{name}_high")) for name in names}
    return {name: getattr(entry.record, name) for name in ABOUT} | {
        "key": entry.key,
        "name": entry.name,
        "version": str(entry.stamp),
        "seen": desk.seen(entry),
        "after": history[-1].id if history else None,
        "decision": decision and told(desk, decision) | {"outdated": bool(changed)},
        "status": row.get("status"),
        "reason": row.get("reason") or changed or (decision and decision.reason),
        "values": {name: row.get(name) for name in names},
        "intervals": {name: pair for name, pair in bounds.items() if None not in pair},
        "model": desk.seen(entry).reading,
        "measures": dict(islice(((name, row[name]) for name in others if row.get(name) is not None), MOST_MEASURES)),
        "dispute": desk.disputes and desk.disputes.found.get(entry.key),
    }


def _unseen(entry: Entry, error: InputError) -> Card:
    why = as_text(str(error).removeprefix(f"{entry.record.photo}: "))
    return {"unseen": why[:1].upper() + why[1:], "outline": None, "raters": []}


def _raters(desk: Desk, entry: Entry) -> dict[str, Grading | None]:
    return outlines_of(entry, desk.gradings) if desk.mode == "adjudicate" else {}


def _standing(desk: Desk, entry: Entry) -> Start:
    """The outline that stands on the desk's track; or else the model's for a reviewer, and their own for a grader."""
    decision = desk.ledger.standing(entry.key, desk.track)
    if decision and (grading := desk.ledger.grading(decision.id)):
        return grading, Origin(decision.fact("started_from"), decision.fact("start"))
    if desk.mode == "review" and entry.reading["status"] != "refused":
        grading = desk.photos.predicted(entry) or desk.starts.as_read(entry)
        return grading, Origin("model", digests(grading)) if grading else Origin()
    if (
        desk.mode == "grade"
        and not decision
        and (own := f"{entry.record.dataset}/{desk.rater}") in entry.record.sources
    ):
        grading = outlines_of(entry, desk.gradings, only=desk.rater).get(desk.rater)
        start = digests(grading) if grading and own in entry.record.untouched else ""
        return grading, Origin(entry.record.started_from.get(own, desk.rater), start)
    return None, Origin()


def _outlines(desk: Desk, entry: Entry, start: Start, raters: dict[str, Grading | None], sketch: bool = False) -> Card:
    grading, origin = start
    others = [
        {"name": name, "outline": own and traced(own, Origin(name), sketch), "values": values_of(desk, own)}
        for name, own in raters.items()
    ]
    found: Card = {"outline": grading and traced(grading, origin, sketch), "raters": others}
    return found if desk.mode == "review" else found | {"values": values_of(desk, grading)}


def _place(desk: Desk, entry: Entry) -> Grading | None:
    """For a grader with nothing drawn yet, the model says only where to look."""
    if desk.mode == "grade" and desk.task.required:
        with suppress(InputError):
            return desk.photos.predicted(entry) or desk.starts.by_model(desk.pictures.photo(entry))
    return None


def _square(desk: Desk, grading: Grading | None, raters: dict[str, Grading | None]) -> Crop | None:
    """Where to look. What may be absent may have been missed anywhere, so then only a dispute has a place."""
    drawn = [one for one in (grading, *raters.values()) if one and not one.empty]
    if not (drawn and (desk.task.required or raters)):
        return None
    if desk.task.required:
        return median_square(one.square for one in drawn)
    rows, columns = enclosing(one.window for one in drawn)
    side = max(rows.stop - rows.start, columns.stop - columns.start, LEAST_SIDE)
    return Crop((columns.start + columns.stop) / 2, (rows.start + rows.stop) / 2, side)


def _focus(square: Crop | None) -> Box | None:
    """In coarse steps, so that the frame does not give the model's outline away."""
    if not square:
        return None
    crop = square.widened(FOCUS_WIDTHS)
    step = 2 ** round(math.log2(crop.side / 16))
    return as_box(Crop(*(step * round(value / step) for value in (crop.x, crop.y, crop.side))))
