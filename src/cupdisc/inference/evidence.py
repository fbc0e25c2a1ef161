"""Real outlines as evidence: the consensus in the light of what some raters did draw."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from cupdisc import modelfile
from cupdisc.datasets.grading import Grading
from cupdisc.errors import InputError
from cupdisc.geometry import Floats, sigmoid
from cupdisc.inference.segmenter import Passes, Segmentation, Segmenter
from cupdisc.panels import named

EDGE_SOFTNESS = 0.3  # In cells. A soft edge places an outline between the grid's cells.


class Informed(NamedTuple):
    segmentation: Segmentation
    expertness: dict[str, Floats]  # (S, h, w) from 0 to 1, by the names under which the outlines were given.


def with_evidence(
    segmenter: Segmenter,
    passes: Passes,
    plain: Segmentation,
    drawn: Mapping[str, Grading],
    raters: Sequence[str],
    panel: Floats,
) -> Informed:
    """`plain` is the segmentation without it. A stranger joins the `panel` as its average rater."""
    known, side = len(raters), plain.consensus.shape[-1]
    slots = _slots(list(drawn), raters)
    strangers = max(known - 1, *slots) + 1 - known
    who = np.concatenate([np.eye(known), np.tile(panel / panel.sum(), (strangers, 1))], dtype=np.float32)
    members = np.concatenate([panel, np.ones(strangers, np.float32)])
    outlines = np.zeros((len(who), *plain.consensus.shape[1:]), np.float32)
    shown = np.zeros(outlines.shape[:2], np.float32)
    for slot, grading in zip(slots, drawn.values(), strict=True):
        outlines[slot], shown[slot] = (
            sigmoid(grading.distances(plain.crop, side) * side / EDGE_SOFTNESS),
            grading.graded,
        )

    if graph := segmenter.graphs.get(modelfile.EVIDENCE):
        given = {"who": who, "members": members, "drawn": outlines, "shown": shown, "offset": passes.offset}
        found = graph(passes.main.state | {name: value[None] for name, value in given.items()})
        consensus, predicted, expertness = (found[f"informed_{name}"][0] for name in ("consensus", "raters", "weights"))
    else:
        consensus, expertness = _weighted_vote(plain, who, members, outlines, shown)
        predicted = plain.raters
    consensus = np.where(shown[..., None, None].any(0), consensus, plain.consensus)  # Where nobody graded a structure.
    segmentation = segmenter.tidied(passes, consensus, predicted[:, :known], plain.weights)
    return Informed(segmentation, dict(zip(drawn, expertness[slots], strict=True)))


def _slots(names: Sequence[str], raters: Sequence[str]) -> list[int]:
    """Where each name stands among the model's `raters`, with strangers after them."""
    slots: list[int] = []
    for name in names:
        found = named(name, raters)
        slot = raters.index(found[0]) if found else max(len(raters) - 1, *slots, 0) + 1
        if len(found) > 1 or slot in slots:
            raise InputError(f"{name!r} does not name one rater of its own. Choose from: {', '.join(raters)}.")
        slots.append(slot)
    return slots


def _weighted_vote(
    plain: Segmentation, who: Floats, members: Floats, outlines: Floats, shown: Floats
) -> tuple[Floats, Floats]:
    """For a network that takes no evidence: its own weights, on the real outlines and on its guesses at the rest."""
    weights = np.tensordot(who, plain.weights / plain.weights.max(0), 1)
    chances = np.where(shown[..., None, None], outlines, sigmoid(np.tensordot(who, plain.raters[-1], 1)))
    share = np.average(chances, 0, weights * members[:, None, None, None]).clip(1e-4, 1 - 1e-4)
    return np.concatenate([plain.consensus[:-1], np.log(share / (1 - share))[None]]), weights
