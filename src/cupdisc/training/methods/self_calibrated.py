"""Self-calibration (Wu and others, MICCAI 2022)."""

import torch
from torch import Tensor

from cupdisc.nn.blocks import enlarge
from cupdisc.nn.expertness import plausibility_loss
from cupdisc.nn.losses import cross_entropy, energy_loss, mean_where, outline_loss, ssim_loss
from cupdisc.nn.presence import is_drawn
from cupdisc.nn.recurrence import Evidence, First, Outlines, Panel, Recurrent
from cupdisc.nn.self_fusion import vote
from cupdisc.training.data.batch import Batch
from cupdisc.training.methods.base import Method, Reading

SSIM_WEIGHT = 0.5
EVIDENCE_WEIGHT = 0.5
PLAUSIBILITY_WEIGHT = 0.2
PRESENCE_WEIGHT = 0.6
ENERGY_WEIGHT = 2.0
EMPTY_WEIGHT = 0.03  # Of an empty outline on the shape, where presence is judged apart.
SHOWN_PHOTOS = 3  # Of each batch.
SLIPPED_SHARE = 0.15
FIRST_ERROR = 1.2  # In logits. The network knows its training photos too well to learn from its real errors alone.


class SelfCalibrated(Method):
    def build(self) -> None:
        self.recurrent = Recurrent(self.settings.shape, self.encoder.channels, self.raters, self.structures)

    @property
    def takes_evidence(self) -> bool:
        return self.recurrent.recurrences > 1

    def loss(self, batch: Batch) -> Tensor:
        network, (who, batch) = self.recurrent, batch.packed()
        first = network.first(network.converging.embed(self.encoder(batch.pictures)), who)
        network.steadiness.observe(batch.drawn, first.raters.shapes, batch.graded * batch.by_people[:, None, None], who)
        steadiness = network.steadiness_of(who)
        # Those who graded are a panel like any other, so gaps in the grading do not bias the consensus.
        graders = Panel(who, batch.graded)
        loss = self._converging_loss(network.first_consensus(first, graders), batch.label, graders)
        loss = loss + 2 * self._diverging_loss(first.raters, batch, steadiness[..., 0, 0])
        if network.judges_presence:
            drew = batch.graded * steadiness[..., 0, 0] * is_drawn(batch.drawn)[..., 0, 0]
            loss = loss + ENERGY_WEIGHT * energy_loss(first.raters.shapes, batch.drawn, drew)
        if network.recurrences == 1:
            return loss
        with torch.no_grad():
            expected, others = (
                first.raters.shapes.sigmoid(),
                batch.graded[..., None, None] * network.has_shape(batch.drawn),
            )
            plausible = network.plausibility(batch.drawn, expected, expected, others).sigmoid()
            expertness = steadiness * plausible.mean((3, 4), keepdim=True)
        panel = Panel(who, _some_of(batch.graded, all_share=0.7 + batch.adjudicated[:, None, None]))
        label = vote(batch.drawn, expertness * panel.members[..., None, None])  # The self-fusion label.
        label = label.lerp(batch.label, batch.adjudicated[:, None, None, None])
        loss = loss + self._converging_loss(network.predicted_consensus(first, panel), label, panel)

        most_graded = batch.graded.amax(2).sum(1) * batch.by_people + 3 * torch.rand_like(batch.by_people)
        chosen = most_graded.argsort(descending=True)[:SHOWN_PHOTOS]
        panel, batch = Panel(who[chosen], panel.members[chosen]), batch._replace(label=label).of(chosen)
        return loss + EVIDENCE_WEIGHT * self._evidence_loss(first.of(chosen), panel, batch)

    def _evidence_loss(self, first: First, panel: Panel, batch: Batch) -> Tensor:
        """Some raters are shown, a few of them spoilt, and the label is still that of the outlines as drawn."""
        shown = _some_of(batch.graded, all_share=0.1)
        slipped = shown * is_drawn(batch.drawn)[..., 0, 0] * (torch.rand_like(shown) < SLIPPED_SHARE)
        knots = torch.randn(*first.common.shape[:2], 4, 4).add(torch.randn(*first.common.shape[:2], 1, 1))
        error = FIRST_ERROR * enlarge(knots.to(shown.device), first.common.shape[-1])
        steps = self.recurrent.later(first, panel, Evidence(_slip(batch.drawn, slipped), shown), error)
        steadiness = self.recurrent.steadiness_of(panel.who)[..., 0, 0]
        losses = (
            self._converging_loss(step.consensus, batch.label, panel)
            + self._diverging_loss(step.raters, batch, steadiness * (1 - shown))
            + PLAUSIBILITY_WEIGHT * mean_where(plausibility_loss(step.plausibility, 1 - slipped), steadiness * shown)
            for step in steps
        )
        return torch.stack(list(losses)).mean()

    def _converging_loss(self, consensus: Outlines, label: Tensor, panel: Panel) -> Tensor:
        losses = outline_loss(consensus.shapes, label)
        if self.settings.ssim:
            losses = losses + SSIM_WEIGHT * ssim_loss(consensus.shapes.sigmoid(), label)
        return mean_where(losses, panel.members.amax(1) * self._shape_weights(label))

    def _diverging_loss(self, raters: Outlines, batch: Batch, weights: Tensor) -> Tensor:
        loss = batch.rater_loss(raters.shapes, weights * self._shape_weights(batch.drawn))
        presence = cross_entropy(raters.presence, self.recurrent.has_shape(batch.drawn))
        return loss + PRESENCE_WEIGHT * mean_where(presence, weights * batch.graded)

    def _shape_weights(self, outlines: Tensor) -> Tensor:
        return self.recurrent.has_shape(outlines)[..., 0, 0].clamp_min(EMPTY_WEIGHT)

    def read(self, encoded: list[Tensor], panel: Tensor) -> Reading:
        network, asked = self.recurrent, Panel(self.everyone(panel), panel)
        first = network.first(network.converging.embed(encoded), asked.who)
        later = [network.predicted_consensus(first, asked).logits] * (network.recurrences - 1)
        return Reading(
            torch.stack([network.first_consensus(first, asked).logits, *later], 1),
            network.as_drawn(first.raters)[:, None],
            network.steadiness_of(asked.who).expand_as(first.raters.shapes),
            first.common,
        )

    def read_with(self, encoded: list[Tensor], panel: Panel, evidence: Evidence, offset: Tensor) -> Reading:
        network = self.recurrent
        first = network.first(network.converging.embed(encoded), panel.who)
        steps = network.later(first, panel, evidence, offset)
        consensus = [network.first_consensus(first, panel).logits + offset, *(step.consensus.logits for step in steps)]
        raters = [network.as_drawn(first.raters) + offset[:, None], *(network.as_drawn(step.raters) for step in steps)]
        return Reading(torch.stack(consensus, 1), torch.stack(raters, 1), steps[-1].expertness, first.common)


def _some_of(graded: Tensor, all_share: Tensor | float) -> Tensor:
    """For each photo, all who graded or at least one of them; few are likelier than many."""
    graders = graded.amax(2, keepdim=True)
    chance = torch.rand_like(graders[:, :1]) ** 2 + (torch.rand_like(graders[:, :1]) < all_share)
    lots = torch.rand_like(graders) + 2 * (1 - graders)
    return graded * (lots <= chance.maximum(lots.amin(1, keepdim=True)))


def _slip(drawn: Tensor, slipped: Tensor) -> Tensor:
    """Move some outlines by a quarter of their own diameter or more."""
    drawn = drawn.clone()
    for index in map(tuple, slipped.nonzero().tolist()):
        length, angle = (torch.rand(2) * torch.tensor([0.5, 2 * torch.pi])).unbind()
        cells = (0.25 + length) * 2 * (drawn[index].sum().cpu() / torch.pi).sqrt() + 0.5
        drawn[index] = drawn[index].roll([round(float(cells * part)) for part in (angle.cos(), angle.sin())], (0, 1))
    return drawn
