"""Pseudo-labels: what the network says of a photo, kept only where several views and their mirror images agree."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from cupdisc.geometry import Crop, Pixels
from cupdisc.tasks.fundus.locator.examples import CLOSE_UP, Example
from cupdisc.tasks.fundus.locator.network import LocatorNetwork, Outputs
from cupdisc.tasks.fundus.locator.views import Framing

WHOLE = (Framing(), Framing(mirrored=True), Framing(side=1.1, turn=0.15), Framing(side=1.1, turn=-0.15, mirrored=True))
CLOSE_DIAMETERS = 3.5
SURE_LOGIT = 2
HARD = 2  # The weight of a photo whose disc was not plain to the network, or whose fovea a person marked.


def as_pictures(pictures: Sequence[Pixels]) -> Tensor:
    return torch.from_numpy(np.stack(pictures)).permute(0, 3, 1, 2).float()


class Opinions:
    """What the network says of some views of a field, carried back to the field."""

    @torch.no_grad()
    def __init__(self, network: LocatorNetwork, field: Pixels, framings: Sequence[Framing]) -> None:
        pictures = as_pictures([framing.cut(field) for framing in framings]).to(network.lessons.device)
        said = Outputs(*(output.cpu() for output in network(pictures)))
        self.chances, self.fovea_chances = said.chance.numpy(), said.fovea_chance.numpy()
        self.centres, self.foveas = (
            np.array(
                [framing.to_field(complex(x, y)) for framing, (x, y) in zip(framings, places.tolist(), strict=True)]
            )
            for places in (said.square[:, :2], said.fovea)
        )
        self.sides = said.square[:, 2].numpy() * [framing.side for framing in framings]
        self.left_eye = said.traits[:, 0].numpy() * [(-1) ** framing.mirrored for framing in framings]

    @property
    def disc(self) -> Crop:
        centre = self.centres.mean()
        return Crop(float(centre.real), float(centre.imag), float(self.sides.mean()))

    def miss(self, disc: Crop) -> float:
        """The worst view's, in place or size, as a share of the diameter."""
        shifts = np.abs(self.centres - complex(disc.x, disc.y))
        return float(max(shifts.max(), np.abs(self.sides - disc.side).max()) / disc.side)


def pseudo_labelled(example: Example, network: LocatorNetwork) -> Example:
    """The example with what it lacks filled in, where the network is sure. What is known of it is never changed."""
    field = example.field()
    whole = Opinions(network, field, WHOLE)
    disc = example.disc or _agreed_disc(network, field, whole)
    if disc is None:
        return example
    miss = whole.miss(disc)
    example = replace(example, disc=disc, weight=HARD if miss > 0.15 or whole.chances.min() < 0.85 else 1)
    if example.fovea is not None:  # The disc is on the nose's side of it.
        eye = example.eye or ("left" if example.fovea.real > disc.x else "right")
        return replace(example, eye=eye, weight=HARD)
    if miss > 0.5:
        return example
    if not example.eye and abs(np.sign(whole.left_eye).mean()) == 1 and abs(whole.left_eye.mean()) > SURE_LOGIT:
        example = replace(example, eye="left" if whole.left_eye[0] > 0 else "right")
    fovea = complex(whole.foveas.mean())
    agreed = whole.fovea_chances.mean() > 0.6 and np.abs(whole.foveas - fovea).max() < disc.side / 4
    temporal = example.eye == ("left" if fovea.real > disc.x else "right")
    return replace(example, fovea=fovea) if agreed and temporal and disc.side < CLOSE_UP else example


def _agreed_disc(network: LocatorNetwork, field: Pixels, whole: Opinions) -> Crop | None:
    """Views from afar must point at one place, and closer ones, which judge the size better, must bear them out."""
    afar = whole.disc
    if whole.miss(afar) > 0.35 or whole.chances.mean() < 0.3:
        return None
    closer = Framing(complex(afar.x, afar.y), min(CLOSE_DIAMETERS * afar.side, 1))
    close = Opinions(network, field, (closer, replace(closer, mirrored=True)))
    if close.miss(afar) > 0.35 or whole.chances.mean() + close.chances.mean() < 1.2:
        return None
    return Crop((afar.x + close.disc.x) / 2, (afar.y + close.disc.y) / 2, (afar.side + 2 * close.disc.side) / 3)
