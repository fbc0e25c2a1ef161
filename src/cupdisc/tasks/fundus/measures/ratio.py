"""The vertical cup-to-disc ratio, from masks and from logits."""

import numpy as np

from cupdisc.geometry import Floats, Mask, extent


def vcdr_of_masks(structures: Mask) -> float:
    """Rows spanned by the cup over rows spanned by the disc, for (2, H, W) masks."""
    disc, cup = (
        int(rows[-1] - rows[0] + 1) if len(rows) else 0 for rows in (np.flatnonzero(mask.any(1)) for mask in structures)
    )
    return cup / disc if disc else float("nan")


def vcdr_of_logits(logits: Floats) -> Floats:
    """The same between pixels, for (..., 2, h, w) logits. Zero where there is no disc."""
    top, bottom = extent(logits)
    heights = bottom - top
    return np.minimum(heights[..., 1] / np.maximum(heights[..., 0], 1e-9), 1)
