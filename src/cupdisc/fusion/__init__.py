"""Merging raters' outlines, as plain functions on arrays: each takes `Drawings` and gives `Fused`."""

from collections.abc import Callable

from cupdisc.fusion.drawings import Drawings, Fused
from cupdisc.fusion.lfc import lfc
from cupdisc.fusion.majority import majority
from cupdisc.fusion.staple import staple

type Fusion = Callable[[Drawings], Fused]
PLAIN_FUSIONS: dict[str, Fusion] = {"majority": majority, "staple": staple, "lfc": lfc}


def needs_picture(fusion: Fusion) -> bool:
    return fusion not in (majority, staple)


__all__ = ["PLAIN_FUSIONS", "Drawings", "Fused", "Fusion", "lfc", "majority", "needs_picture", "staple"]
