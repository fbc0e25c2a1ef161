"""Discs far from their own size at other visits, or from their fellow's: one is misread, or is someone else's."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from cupdisc.batch.tabulation import Row
from cupdisc.people import loosely

CODE = "odd_disc_size"
BETWEEN_CAMERAS = ("disc_height_mm", "disc_height_df")  # Discs are compared in the first that both have.
WITHIN_A_VISIT = (*BETWEEN_CAMERAS, "disc_height_px")
KEPT = ("id", "visit", "decision", *WITHIN_A_VISIT)
MOST_RATIO_TO_ITSELF, MOST_RATIO_TO_FELLOW = 1.25, 1.35
FAR_FROM_ITSELF = "The disc's size is far from this eye's in its other photos. Check the outline, and whose eye it is."
FAR_FROM_FELLOW = "The disc's size is far from the other eye's. Check both outlines, and whose eyes they are."


def odd_discs(rows: Iterable[Row]) -> dict[int, str]:
    """The reason, by `id`. Only `ok` photos are compared, so that a doubtful one casts no doubt on others."""
    eyes: dict[tuple[str, str], list[Row]] = defaultdict(list)
    for row in rows:
        if row["status"] == "ok" and row.get("patient") and row.get("eye"):
            eyes[row["patient"], row["eye"]].append({key: row.get(key) for key in KEPT})
    odd: dict[int, str] = {}
    visits: dict[tuple[str, str], dict[str, list[Row]]] = defaultdict(lambda: {"right": [], "left": []})
    for (patient, eye), photos in eyes.items():
        odd |= dict.fromkeys(_far(photos, photos, BETWEEN_CAMERAS, MOST_RATIO_TO_ITSELF), FAR_FROM_ITSELF)
        for photo in photos:
            if photo["id"] not in odd:
                visits[patient, loosely(photo["visit"] or "")][eye].append(photo)
    for right, left in map(dict.values, visits.values()):
        for photos, fellows in ((right, left), (left, right)):
            odd |= dict.fromkeys(_far(photos, fellows, WITHIN_A_VISIT, MOST_RATIO_TO_FELLOW), FAR_FROM_FELLOW)
    return odd


def _far(photos: Sequence[Row], peers: Sequence[Row], units: Sequence[str], ratio: float) -> Iterator[int]:
    """The photos whose disc is far from most of the others' among `peers`, but for those that a person has passed."""
    sizes = {unit: sorted(peer[unit] for peer in peers if peer[unit]) for unit in units}
    itself = photos is peers
    for photo in photos:
        if unit := next((unit for unit in units if photo[unit] and len(sizes[unit]) > itself), None):
            near = bisect_right(sizes[unit], photo[unit] * ratio) - bisect_left(sizes[unit], photo[unit] / ratio)
            if near - itself < (len(sizes[unit]) - itself) / 2 and not photo["decision"]:
                yield photo["id"]
