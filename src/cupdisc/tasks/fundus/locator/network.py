"""The locator's network. Places and sizes are shares of the view's side."""

from collections.abc import Mapping
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from cupdisc.nn.blocks import conv3
from cupdisc.nn.encoder import QUICK_BFLOAT16, Encoder
from cupdisc.tasks.fundus.locator.sighting import TRAITS
from cupdisc.tasks.fundus.locator.views import VIEW_SIZE, Targets
from cupdisc.training.export import traced

ENCODER = "mobilenetv4_conv_small.e2400_r224_in1k"
CONTEXT_BLOCKS = 3
USUAL_LOG_SIDE = -1.5
FOVEA_SIZE = 0.12  # About that of a disc on a whole photo. Misses are measured in it.
NEVER = -1e4  # A logit.
LEAST_LESSONS = 1000  # The labelled views that a head must have learned from before it may answer.


class Outputs(NamedTuple):
    chance: Tensor  # (B,): that the best candidate is a disc.
    square: Tensor  # (B, 3): its x, y and side.
    rival_chance: Tensor  # The same for the best candidate elsewhere.
    rival_square: Tensor
    fovea_chance: Tensor  # (B,): that the fovea is within half a disc of `fovea`. 0 from an untrained head.
    fovea: Tensor  # (B, 2).
    traits: Tensor  # (B, TRAITS) logits. 0 from an untrained head.


class Heatmap(NamedTuple):
    """Each cell bids to hold a landmark, against a bid of 0 for "none here", and guesses where exactly it is."""

    bids: Tensor  # (B, cells) logits.
    centres: Tensor  # (cells, 2).
    places: Tensor  # (B, cells, 2).

    @classmethod
    def of(cls, maps: Tensor) -> Heatmap:
        across = int(maps.shape[-1])
        line = (torch.arange(across, device=maps.device) + 0.5) / across
        centres = torch.stack([line.repeat(across), line[:, None].repeat(1, across).flatten()], 1)
        cells = maps.flatten(2).transpose(1, 2)
        return cls(2 * cells[..., 0] - 4, centres, centres + cells[..., 1:3] / across)

    def without(self, cells: Tensor) -> Heatmap:
        return self._replace(bids=self.bids.masked_fill(cells, NEVER))

    def best(self, values: Tensor) -> Tensor:
        """(B, 1, n): the winning cell's (B, cells, n) `values`."""
        return values.gather(1, self.bids.argmax(1)[:, None, None].expand(-1, 1, values.shape[2]))

    def from_best(self) -> Tensor:
        """(B, cells): how far each cell's guess is from the winner's."""
        return (self.places - self.best(self.places)).abs().amax(2)

    def mean(self, values: Tensor) -> Tensor:
        return (self.bids.softmax(1)[..., None] * values).sum(1)

    def loss(self, place: Tensor, present: Tensor, size: Tensor, miss: Tensor | float = 0) -> Tensor:
        """(B,): for a landmark of (B, 1) `size`, given what else each cell's guess misses by."""
        spread = (size / 8).clamp_min(0.5 / len(self.centres) ** 0.5)
        near = (-(self.centres - place[:, None]).square().sum(2) / (2 * spread**2)).softmax(1) * present[:, None]
        bidding = -(torch.cat([near, 1 - present[:, None]], 1) * F.pad(self.bids, (0, 1)).log_softmax(1)).sum(1)
        return bidding + 3 * (near * ((self.places - place[:, None]).abs().sum(2) / size + miss)).sum(1)


class LocatorNetwork(nn.Module):
    """A heatmap of the disc at stride 16, one of the fovea at stride 8, and the traits of the picture as a whole."""

    lessons: Tensor  # How many labelled views each trait, and lastly the fovea, has learned from.

    def __init__(self, pretrained: bool) -> None:
        super().__init__()
        self.encoder = Encoder(ENCODER, pretrained, depth=4)
        self.encoder.freeze_stem()
        stages: nn.Sequential = self.encoder.backbone.blocks  # type: ignore[assignment]
        self.context = stages[3][:CONTEXT_BLOCKS]  # type: ignore[index]
        del stages[3:]
        fine, coarse, whole = *self.encoder.channels[-2:], 128
        self.from_context = nn.Conv2d(whole, coarse, 1, bias=False)
        nn.init.zeros_(self.from_context.weight)  # So that weights from before it existed find the same discs.
        self.head = nn.Sequential(*_hidden(coarse, 64), nn.Conv2d(64, 4, 3, 1, 1))
        self.to_fovea = nn.Conv2d(coarse, fine, 1)
        self.fovea_head = nn.Sequential(*_hidden(fine, 32), nn.Conv2d(32, 3, 3, 1, 1))
        self.trait_head = nn.Sequential(nn.Linear(coarse + whole, 96), nn.ReLU(), nn.Linear(96, len(TRAITS)))
        self.register_buffer("lessons", torch.zeros(len(TRAITS) + 1))
        self.disc_only = False  # While tuning: whether all that the side and the fovea rest on is left as it is.

        for layer in self.modules():
            if isinstance(layer, nn.Conv2d):
                layer.to(memory_format=torch.channels_last)
            elif isinstance(layer, nn.BatchNorm2d):
                layer.momentum = 0.02  # Batches are small, so their statistics are noisy.

    def start_from(self, stored: Mapping[str, Tensor]) -> None:
        """Take a locator's weights. Format 1 has only the disc's head, so the others stay untrained."""
        if "lessons" not in stored:
            renamed = {name.replace("encoder.backbone.blocks.3.", "context."): stored[name] for name in stored}
            new = ("from_context.", "to_fovea.", "fovea_head.", "trait_head.", "lessons")
            stored = {name: own if name.startswith(new) else renamed[name] for name, own in self.state_dict().items()}
        self.load_state_dict(stored)

    @property
    def trained(self) -> Tensor:
        """In the order of `lessons`."""
        return self.lessons >= LEAST_LESSONS

    def train(self, mode: bool = True) -> LocatorNetwork:
        super().train(mode and not self.disc_only)
        self.head.train(mode)
        return self

    def _heads(self, pictures: Tensor) -> tuple[Heatmap, Tensor, Heatmap, Tensor]:
        """The disc's heatmap and each cell's (B, cells, 1) log side, the fovea's heatmap, and the traits' logits."""
        *_, fine, coarse = self.encoder(pictures)
        with torch.autocast("cpu", enabled=self.training and QUICK_BFLOAT16):
            whole = self.context(coarse).float()
        coarse = coarse + F.interpolate(self.from_context(whole), scale_factor=2.0)
        foveas = self.fovea_head(fine + F.interpolate(self.to_fovea(coarse), scale_factor=2.0))
        maps = self.head(coarse.detach() if self.disc_only else coarse)
        discs = Heatmap.of(maps)
        at_disc = discs._replace(bids=discs.bids.detach()).mean(coarse.flatten(2).transpose(1, 2))
        traits = self.trait_head(torch.cat([at_disc, whole.mean((2, 3))], 1))
        return discs, USUAL_LOG_SIDE + maps[:, 3].flatten(1)[..., None] / 2, Heatmap.of(foveas), traits

    def forward(self, pictures: Tensor) -> Outputs:
        discs, log_sides, foveas, traits = self._heads(pictures)
        chance, square, taken = _candidate(discs, log_sides)
        rival_chance, rival_square, _ = _candidate(discs.without(taken), log_sides)
        astray = foveas.from_best() > square[:, 2:] / 2
        fovea_chance = F.pad(foveas.bids, (0, 1)).softmax(1)[:, :-1].masked_fill(astray, 0).sum(1)
        fovea, trained = foveas.without(astray).mean(foveas.places), self.trained.float()
        return Outputs(
            chance, square, rival_chance, rival_square, fovea_chance * trained[-1], fovea, traits * trained[:-1]
        )

    def loss(self, batch: tuple[Tensor, Targets[Tensor]]) -> Tensor:
        pictures, wanted = batch
        discs, log_sides, foveas, traits = self._heads(pictures)
        loss = _disc_loss(discs, log_sides[..., 0], wanted)
        if not self.disc_only:
            labels = torch.cat([wanted.traits, wanted.fovea_present[:, None]], 1)
            known, labels = labels.isfinite(), labels.nan_to_num()
            of_traits = F.binary_cross_entropy_with_logits(traits, labels[:, :-1], reduction="none")
            of_fovea = foveas.loss(wanted.fovea, labels[:, -1], torch.full_like(labels[:, -1:], FOVEA_SIZE))
            loss = loss + (known * torch.cat([of_traits, of_fovea[:, None] / 2], 1)).sum(1)
            self.lessons += torch.cat([known[:, :-1], labels[:, -1:]], 1).sum(0)
        return loss.mean()

    def as_onnx(self) -> bytes:
        picture = torch.zeros(1, 3, VIEW_SIZE, VIEW_SIZE)
        return traced(self.cpu().eval(), {"picture": picture}, Outputs._fields).SerializeToString()


def _hidden(inputs: int, outputs: int) -> list[nn.Module]:
    return [conv3(inputs, outputs, separable=True), nn.BatchNorm2d(outputs), nn.ReLU()]


def _candidate(discs: Heatmap, log_sides: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """The winner's chance and square, and the cells that point at it or just beside it."""
    away = discs.from_best() / discs.best(log_sides)[..., 0].exp()
    agreeing = discs.without(away >= 0.5)
    square = torch.cat([agreeing.mean(discs.places), agreeing.mean(log_sides).exp()], 1)
    return agreeing.bids.logsumexp(1).sigmoid(), square, away < 1


def _disc_loss(discs: Heatmap, log_sides: Tensor, wanted: Targets[Tensor]) -> Tensor:
    """Each disc must outbid all but the other disc, and "none here" must outbid all that is left."""
    places, sides = wanted.squares[..., :2], wanted.squares[..., 2:]
    reach = (0.75 * sides).clamp_min(2 / len(discs.centres) ** 0.5)
    beside = ((discs.centres - places[:, :, None]).norm(dim=3) < reach) & (wanted.present[..., None] > 0)
    loss = F.softplus(discs.without(beside.any(1)).bids.logsumexp(1))
    for own, other in ((0, 1), (1, 0)):
        rivalled, present = discs.without(beside[:, other] & ~beside[:, own]), wanted.present[:, own]
        miss = (log_sides - sides[:, own].log()).abs()
        loss = loss + present * rivalled.loss(places[:, own], present, sides[:, own], miss)
    return loss
