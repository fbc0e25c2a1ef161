"""A row for each patient and visit.

An eye's value is the mean over its `ok` photos or, if it has none, over its `review` ones. No other photo counts.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any

from cupdisc.batch.tabulation import Row, Table
from cupdisc.people import loosely

EYES = {"right": "right", "left": "left", "": "unknown_eye"}
RATIOS = ("vcdr", "hcdr", "acdr", "rim_narrowest")
SECTORS = ("rim_inferior", "rim_superior", "rim_nasal", "rim_temporal")
SIZES = tuple(
    size for unit in ("mm", "df", "px") for size in (f"disc_height_{unit}", f"disc_area_{unit}2", f"rim_area_{unit}2")
)
MEASURES = (*RATIOS, *SECTORS, *SIZES)
COLUMNS = [
    *("patient", "visit", "status"),
    *(f"{measure}_{side}" for measure in MEASURES for side in ("right", "left", "difference", "unknown_eye")),
    *("photos_used", "photos_left_out"),
]


@dataclass(frozen=True)
class Visit:
    """One patient's photos of one visit."""

    patient: str
    name: str
    photos: list[Row]

    def used(self, eye: str) -> list[Row]:
        ok, review = (
            [photo for photo in self.photos if (photo["eye"] or "") == eye and photo["status"] == status]
            for status in ("ok", "review")
        )
        return ok or review


def visits_of(rows: Iterable[Row], own_columns: Sequence[str] = ()) -> list[Visit]:
    visits: dict[tuple[str, str], Visit] = {}
    for row in rows:
        if patient := row.get("patient"):
            name = row.get("visit") or ""
            kept = {key: row.get(key) for key in ("photo", "status", "eye", *MEASURES, *own_columns)}
            visits.setdefault((patient, loosely(name)), Visit(patient, name, [])).photos.append(kept)
    return list(visits.values())


def values_of(photos: Iterable[Row], measure: str) -> list[float]:
    return [photo[measure] for photo in photos if photo[measure] not in (None, "")]


def mean_of(photos: Iterable[Row], measure: str) -> float | None:
    return fmean(values) if (values := values_of(photos, measure)) else None


def status_of(used: Sequence[Row]) -> str:
    return "refused" if not used else "review" if any(photo["status"] == "review" for photo in used) else "ok"


def participants(visits: Sequence[Visit], own_columns: Sequence[str] = ()) -> Table:
    own = _own_sources(visits, own_columns)
    rows = (
        {name: _given(visit, column, eye) for name, (column, eye) in own.items()} | _summary(visit) for visit in visits
    )
    return [*COLUMNS, *own], rows


def _summary(visit: Visit) -> dict[str, Any]:
    by_side = {side: visit.used(eye) for eye, side in EYES.items()}
    means = {f"{measure}_{side}": mean_of(photos, measure) for measure in MEASURES for side, photos in by_side.items()}
    for measure in MEASURES:
        right, left = means[f"{measure}_right"], means[f"{measure}_left"]
        means[f"{measure}_difference"] = None if right is None or left is None else right - left
    used = [photo for photos in by_side.values() for photo in photos]
    counted = set(map(id, used))
    return means | {
        "patient": visit.patient,
        "visit": visit.name,
        "status": status_of(used),
        "photos_used": " | ".join(photo["photo"] for photo in used),
        "photos_left_out": " | ".join(photo["photo"] for photo in visit.photos if id(photo) not in counted),
    }


def _own_sources(visits: Sequence[Visit], own_columns: Sequence[str]) -> dict[str, tuple[str, str | None]]:
    """By heading: the user's column, and the eye. One that differs between a visit's eyes is also given for each."""
    sources: dict[str, tuple[str, str | None]] = {}
    for column in own_columns:
        sided = any(_given(visit, column, "right") != _given(visit, column, "left") for visit in visits if _both(visit))
        for eye in (None, "right", "left") if sided else (None,):
            name = f"{column}_{eye}" if eye else column
            while name in COLUMNS or name in sources:
                name = f"given_{name}"
            sources[name] = column, eye
    return sources


def _both(visit: Visit) -> bool:
    return {"right", "left"} <= {photo["eye"] for photo in visit.photos}


def _given(visit: Visit, column: str, eye: str | None) -> str:
    """What the user wrote for these photos: each different value once."""
    cells = (photo[column] for photo in visit.photos if eye in (None, photo["eye"]) and photo["status"] != "excluded")
    return " | ".join(dict.fromkeys(filter(None, cells)))
