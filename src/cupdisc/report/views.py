"""A result as the plain data that a page draws."""

from typing import Any

import cv2

from cupdisc.geometry import Floats, Pixels, contour
from cupdisc.images.overlay import PICTURE_SIZE, data_uri, paths
from cupdisc.images.photo import PhotoLike
from cupdisc.inference.outline import Outline
from cupdisc.inference.result import Result

DOUBT_LOGIT = 2.2  # The band of doubt runs from a chance of 0.1 to 0.9.


def view_of(result: Result, photo: PhotoLike | None = None) -> dict[str, Any]:
    consensus, look = result.consensus, result.segmentation
    assert look and result.measurements
    crop = look.crop

    def drawn(outline: Outline) -> dict[str, Any]:
        return paths(outline.contours, crop) | {"vcdr": outline.vcdr}

    bands = [
        "".join(
            paths(
                {side: contour(logits + shift, crop) for side, shift in (("out", DOUBT_LOGIT), ("in", -DOUBT_LOGIT))},
                crop,
            ).values()
        )
        for logits in consensus.logits
    ]
    say = look.weights[:, 1] / look.weights[:, 1].mean(0)  # On the cup; 1 is an equal share.
    return result.row() | {
        "picture": data_uri(result.close_up(photo, PICTURE_SIZE)),
        "consensus": drawn(consensus),
        "doubt": "".join(bands),
        "raters": {name: drawn(outline) for name, outline in result.raters.items()},
        "recurrences": [drawn(outline) for outline in result.recurrences],
        "expertness": {name: data_uri(_heat(share), "png") for name, share in zip(result.raters, say, strict=True)},
        "rim_profile": [round(rim, 3) for rim in result.measurements.rim_profile],
    }


def _heat(share: Floats) -> Pixels:
    return cv2.applyColorMap(cv2.convertScaleAbs(share[::2, ::2], alpha=128), cv2.COLORMAP_CIVIDIS)[..., ::-1]
