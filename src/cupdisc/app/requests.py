"""What the page sends, as the review's own records. Anything malformed raises ValueError, KeyError or TypeError."""

from collections.abc import Mapping
from typing import Any

from cupdisc.review.desk import Proposal, Seen
from cupdisc.review.outlines import Origin, Outline, Ring
from cupdisc.review.pictures import Box
from cupdisc.review.queue import Filters

MOST_POINTS = 50_000
FARTHEST = 1e6  # Pixels. No photo is so large.


def number(value: Any) -> float:
    if not abs(float(value)) < FARTHEST:
        raise ValueError(value)
    return float(value)


def point(given: Any) -> tuple[float, float]:
    x, y = map(number, given)
    return x, y


def box(given: str) -> Box:
    x, y, width, height = map(number, given.split(","))
    return x, y, width, height


def filters(query: Mapping[str, Any]) -> Filters:
    words = {
        name: query[name] for name in ("show", "status", "reason_code", "find", "measure", "sort") if name in query
    }
    low, high = (float(query[name]) if query.get(name) else None for name in ("low", "high"))
    return Filters(**words, low=low, high=high, reverse="reverse" in query)


def outline(given: Mapping[str, Any]) -> Outline:
    if any(len(one["points"]) > MOST_POINTS for own in given["rings"] for one in own):
        raise ValueError(f"a ring has more than {MOST_POINTS} points")
    rings = [[Ring(list(map(point, one["points"])), bool(one["hole"])) for one in own] for own in given["rings"]]
    origin = Origin(str(given["origin"]["name"]), str(given["origin"]["digest"])) if given["origin"] else Origin()
    return Outline(rings, list(map(bool, given["graded"])), origin)


def proposal(given: Mapping[str, Any]) -> Proposal:
    seen = given.get("seen")
    return Proposal(
        str(given["key"]),
        given["verdict"],
        after=given.get("after") and int(given["after"]),
        seen=seen
        and Seen(seen["stamp"], {name: value and float(value) for name, value in dict(seen["reading"]).items()}),
        reason=str(given.get("reason", "")).encode(errors="replace").decode(),
        outline=given.get("outline") and outline(given["outline"]),
        restores=given.get("restores") and int(given["restores"]),
    )
