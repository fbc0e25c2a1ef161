"""A graded photo as the plain data that a page draws."""

from collections.abc import Mapping
from typing import Any

from cupdisc.datasets.cases import Case
from cupdisc.geometry import Floats
from cupdisc.images.overlay import PICTURE_SIZE, data_uri, paths
from cupdisc.panels import own_name


def case_view(case: Case, caption: str, ours: Mapping[str, Floats] | None = None) -> dict[str, Any]:
    crop = case.square.widened(1.6)
    raters = {
        own_name(rater): paths(grading.contours, crop) | {"vcdr": grading.vcdr}
        for rater, grading in case.gradings.items()
    }
    view = {
        "photo": case.record.photo.name,
        "caption": caption,
        "picture": data_uri(case.photo.cut(crop, PICTURE_SIZE)),
    }
    return view | {"raters": raters} | ({"consensus": paths(ours, crop)} if ours else {})
