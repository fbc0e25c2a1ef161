"""A row for each patient and visit.

An eye's value is the mean over its `ok` photos or, if it has none, over its `review` ones. Refused photos never count.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from statistics import fmean
from typing import Any

EYES = {"right": "right", "left": "left", "": "unknown_eye"}
MEASURES = ("vcdr", "hcdr", "acdr", "rim_narrowest")
PARTICIPANT_COLUMNS = [
    *("patient", "visit", "status"),
    *(f"{measure}_{side}" for measure in MEASURES for side in ("right", "left", "difference", "unknown_eye")),
    *("photos_used", "photos_left_out"),
]


def participants(rows: Iterable[Mapping[str, Any]]) -> Iterator[dict[str, Any]]:
    visits = defaultdict(list)
    for row in rows:
        if row.get("patient"):
            kept = {key: row.get(key) for key in ("patient", "visit", "photo", "status", "eye", *MEASURES)}
            visits[row["patient"].casefold(), row["visit"].casefold()].append(kept)
    for photos in visits.values():
        yield {"patient": photos[0]["patient"], "visit": photos[0]["visit"]} | _summary(photos)


def _summary(photos: list[dict[str, Any]]) -> dict[str, Any]:
    summary: dict[str, Any] = {}
    used = []
    for eye, side in EYES.items():
        ok, review = ([p for p in photos if p["eye"] == eye and p["status"] == status] for status in ("ok", "review"))
        if best := ok or review:
            used += best
            summary |= {f"{measure}_{side}": fmean(photo[measure] for photo in best) for measure in MEASURES}
    if "vcdr_right" in summary and "vcdr_left" in summary:
        summary |= {f"{name}_difference": summary[f"{name}_right"] - summary[f"{name}_left"] for name in MEASURES}
    statuses = {photo["status"] for photo in used}
    return summary | {
        "status": "review" if "review" in statuses else "ok" if statuses else "refused",
        "photos_used": " | ".join(photo["photo"] for photo in used),
        "photos_left_out": " | ".join(photo["photo"] for photo in photos if photo not in used),
    }
