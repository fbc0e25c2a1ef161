"""Self-calibration (Wu and others, MICCAI 2022)."""

import torch
from torch import Tensor

from cupdisc.nn.blocks import enlarge
from cupdisc.nn.expertness import plausibility_loss
from cupdisc.nn.losses import mean_where, outline_loss, ssim_loss
from cupdisc.nn.recurrence import Evidence, First, Panel, Recurrent
from cupdisc.nn.self_fusion import vote
from cupdisc.training.data.batch import Batch
from cupdisc.training.methods.base import Method, Reading

SSIM_WEIGHT = 0.5
EVIDENCE_WEIGHT = 0.5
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
        network.steadiness.observe(batch.drawn, first.raters, batch.graded * batch.by_people[:, None, None], who)
        steadiness = network.steadiness_of(who)
        # Those who graded are a panel like any other, so gaps in the grading do not bias the consensus.
        loss = self._converging_loss(
            network.first_consensus(first, Panel(who, batch.graded)), batch.label, batch.graded
        )
        loss = loss + 2 * batch.rater_loss(first.raters, steadiness[..., 0, 0])
        if network.recurrences == 1:
            return loss
        with torch.no_grad():
            expected = first.raters.sigmoid()
            plausible = network.plausibility(batch.drawn, expected, expected, batch.graded[..., None, None]).sigmoid()
            expertness = steadiness * plausible.mean((3, 4), keepdim=True)
        panel = Panel(who, _some_of(batch.graded, all_share=0.7))
        label = vote(batch.drawn, expertness * panel.members[..., None, None])
        loss = loss + self._converging_loss(network.predicted_consensus(first, panel), label, panel.members)

        chosen = (batch.graded.amax(2).sum(1) * batch.by_people + 3 * torch.rand_like(who[:, 0, 0])).argsort(
            descending=True
        )[:SHOWN_PHOTOS]
        first = First(first.embedding.of(chosen), *(maps[chosen] for maps in first[1:]))
        panel = Panel(who[chosen], panel.members[chosen])
        return loss + EVIDENCE_WEIGHT * self._evidence_loss(
            first, panel, batch.of(chosen)._replace(label=label[chosen])
        )

    def _evidence_loss(self, first: First, panel: Panel, batch: Batch) -> Tensor:
        """Some raters are shown, a few of them spoilt, and the label is still that of the outlines as drawn."""
        shown = _some_of(batch.graded, all_share=0.1)
        slipped = shown * (torch.rand_like(shown) < SLIPPED_SHARE)
        knots = torch.randn(*first.common.shape[:2], 4, 4, device=shown.device) + torch.randn_like(
            first.common[..., :1, :1]
        )
        error = FIRST_ERROR * enlarge(knots, first.common.shape[-1])
        steps = self.recurrent.later(first, panel, Evidence(_slip(batch.drawn, slipped), shown), error)
        steadiness = self.recurrent.steadiness_of(panel.who)[..., 0, 0]
        losses = (
            self._converging_loss(step.consensus, batch.label, panel.members)
            + batch.rater_loss(step.raters, steadiness * (1 - shown))
            + 0.2 * mean_where(plausibility_loss(step.plausibility, 1 - slipped), steadiness * shown)
            for step in steps
        )
        return torch.stack(list(losses)).mean()

    def _converging_loss(self, logits: Tensor, label: Tensor, members: Tensor) -> Tensor:
        losses = outline_loss(logits, label)
        if self.settings.ssim:
            losses = losses + SSIM_WEIGHT * ssim_loss(logits.sigmoid(), label)
        return mean_where(losses, members.amax(1))

    def read(self, encoded: list[Tensor], panel: Tensor) -> Reading:
        network, asked = self.recurrent, Panel(self.everyone(panel), panel)
        first = network.first(network.converging.embed(encoded), asked.who)
        later = [network.predicted_consensus(first, asked)] * (network.recurrences - 1)
        return Reading(
            torch.stack([network.first_consensus(first, asked), *later], 1),
            first.raters[:, None],
            network.steadiness_of(asked.who).expand_as(first.raters),
            first.common,
        )

    def read_with(self, encoded: list[Tensor], panel: Panel, evidence: Evidence, offset: Tensor) -> Reading:
        network = self.recurrent
        first = network.first(network.converging.embed(encoded), panel.who)
        steps = network.later(first, panel, evidence, offset)
        return Reading(
            torch.stack([network.first_consensus(first, panel) + offset, *(step.consensus for step in steps)], 1),
            torch.stack([first.raters + offset[:, None], *(step.raters for step in steps)], 1),
            steps[-1].expertness,
            first.common,
        )


def _some_of(graded: Tensor, all_share: float) -> Tensor:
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
