"""The diagnosis-first fusion."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from cupdisc.datasets.cases import Case
from cupdisc.datasets.checks import survey
from cupdisc.datasets.records import Findings, Record
from cupdisc.errors import InputError
from cupdisc.fusion import Drawings, Fused
from cupdisc.geometry import Crop, Floats, bounding_square
from cupdisc.nn.self_fusion import vote

SIDE = 48  # The classifier's picture.
WEIGHT_GRID = 6  # Weights vary smoothly, so that they cannot paint a pattern that only the classifier sees.
CLASSIFIER_STEPS, WEIGHT_STEPS = 250, 25
VERDICTS = dict.fromkeys(("glaucoma", "suspect", "g", "1", "yes", "true", "positive"), 1.0) | dict.fromkeys(
    ("normal", "healthy", "control", "non-glaucoma", "no glaucoma", "n", "0", "no", "false", "negative"), 0.0
)


def _weighted_vote(drawings: Drawings, weights: Floats) -> Fused:
    """With (M, S, H, W) weights. Its view of a rater is their mean share of the vote inside the outlines."""
    weights = weights * drawings.graded[..., None, None]
    labels = vote(*(torch.tensor(array[None], dtype=torch.float32) for array in (drawings.masks, weights)))[0].numpy()
    views = []
    for structure, graders in enumerate(drawings.graded.T):
        inside = weights[graders, structure][:, drawings.masks.any((0, 1))]
        views.append({"weight": (inside / inside.sum(0)).sum(1) / max(inside.shape[1], 1)})
    return Fused.of(drawings, list(labels), views)


def _disc(drawings: Drawings) -> Crop:
    return bounding_square(np.logical_or.reduce(drawings.structure(0)))


def _shrunk(drawings: Drawings) -> tuple[Crop, Tensor, Tensor]:
    """The classifier's crop, its (3, n, n) picture and its (M, S, n, n) outlines."""
    if drawings.picture is None:
        raise ValueError("diag looks at the photo: give Drawings its picture.")
    crop = _disc(drawings).widened(1.3)
    picture = torch.from_numpy(crop.cut(drawings.picture, SIDE)).permute(2, 0, 1).float()
    masks = np.array([[crop.cut(mask.astype(np.float32), SIDE) for mask in outlines] for outlines in drawings.masks])
    return crop, (picture - picture.mean((1, 2), keepdim=True)) / 255, torch.from_numpy(masks)


def _mixed(masks: Tensor, graded: Tensor, log_weights: Tensor) -> Tensor:
    return (masks * log_weights.masked_fill(~graded[..., None, None], -30).softmax(0)).sum(0)


class DiagnosisFirst:
    """Wu and others, 2022: weights under which a frozen glaucoma classifier best predicts the eye's diagnosis."""

    def __init__(self, records: Sequence[Record]) -> None:
        diagnosed = [record for record in records if record.diagnosis and record.split != "test"]
        if unknown := {record.diagnosis for record in diagnosed if record.diagnosis.lower() not in VERDICTS}:
            raise InputError(f"diag does not know the diagnosis {min(unknown)!r}. Write glaucoma or normal.")
        if len({VERDICTS[record.diagnosis.lower()] for record in diagnosed}) < 2:
            raise InputError(
                "diag learns from a diagnosis column with both glaucoma and normal eyes, and this data set has none."
            )
        pictures, labels, verdicts = map(torch.stack, zip(*survey(diagnosed, Findings(), self._example), strict=True))
        torch.manual_seed(0)
        self.classifier = nn.Sequential(
            *(layer for widths in ((5, 12), (12, 24), (24, 24)) for layer in (nn.Conv2d(*widths, 3, 2, 1), nn.GELU())),
            *(nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(24, 1)),
        )
        optimizer = torch.optim.AdamW(self.classifier.parameters(), 5e-3)
        for _ in range(CLASSIFIER_STEPS):
            chosen = torch.multinomial((verdicts - verdicts.mean()).abs(), 16, True)  # Both diagnoses equally often.
            optimizer.zero_grad()
            self._loss(pictures[chosen], labels[chosen], verdicts[chosen]).backward()
            optimizer.step()
        self.classifier.requires_grad_(False)

    @staticmethod
    def _example(case: Case) -> tuple[Tensor, Tensor, Tensor]:
        drawings = case.drawings(case.surroundings, with_picture=True)
        _, picture, masks = _shrunk(drawings)
        label = _mixed(masks, torch.tensor(drawings.graded), torch.zeros_like(masks))
        return picture, label, torch.tensor(VERDICTS[drawings.diagnosis.lower()])

    def _loss(self, pictures: Tensor, labels: Tensor, verdicts: Tensor) -> Tensor:
        logits = 8 * self.classifier(torch.cat([pictures, 2 * labels - 1], 1))[:, 0]
        return F.binary_cross_entropy_with_logits(logits, verdicts)

    def __call__(self, drawings: Drawings) -> Fused:
        """An eye without a diagnosis keeps equal weights."""
        crop, picture, masks = _shrunk(drawings)
        coarse = torch.zeros(*masks.shape[:2], WEIGHT_GRID, WEIGHT_GRID, requires_grad=True)
        optimizer, verdict = torch.optim.Adam([coarse], 0.06), VERDICTS.get(drawings.diagnosis.lower())
        for _ in range(0 if verdict is None else WEIGHT_STEPS):
            label = _mixed(masks, torch.tensor(drawings.graded), F.interpolate(coarse, (SIDE, SIDE), mode="bilinear"))
            optimizer.zero_grad()
            self._loss(picture[None], label[None], torch.tensor([verdict])).backward()
            optimizer.step()
        height, width = drawings.masks.shape[2:]
        return _weighted_vote(
            drawings, np.exp(crop.paste(coarse.detach().numpy(), (slice(0, height), slice(0, width))))
        )
