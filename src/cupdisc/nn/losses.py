"""Losses on (..., h, w) maps. Each gives one value a map, so that the caller can leave out what was not graded."""

import torch
from torch import Tensor
from torch.nn import functional as F

SSIM_WINDOW = 7


def cross_entropy(logits: Tensor, labels: Tensor) -> Tensor:
    return F.binary_cross_entropy_with_logits(logits, labels, reduction="none").mean((-2, -1))


def ssim_loss(a: Tensor, b: Tensor) -> Tensor:
    """1 - SSIM of probabilities, in a square window."""
    cells = torch.arange(a.shape[-1], device=a.device)
    offsets = cells - cells[: 1 - SSIM_WINDOW, None]
    window = ((offsets >= 0) & (offsets < SSIM_WINDOW)).to(a.dtype) / SSIM_WINDOW
    mean_a, mean_b, squares, product = window @ torch.stack([a, b, a * a + b * b, a * b]) @ window.T
    cross, power = mean_a * mean_b, mean_a**2 + mean_b**2
    brightness = (2 * cross + 0.01**2) / (power + 0.01**2)
    structure = (2 * (product - cross) + 0.03**2) / (squares - power + 0.03**2)
    return 1 - (brightness * structure).mean((-2, -1))


def dice_loss(a: Tensor, b: Tensor) -> Tensor:
    """Zero when soft maps are equal. It gives small structures the weight that cross-entropy denies them."""
    return (a - b).square().sum((-2, -1)) / ((a * a + b * b).sum((-2, -1)) + 1)


def outline_loss(logits: Tensor, labels: Tensor) -> Tensor:
    """The loss that every method starts from."""
    return cross_entropy(logits, labels) + dice_loss(logits.sigmoid(), labels)


def energy_loss(logits: Tensor, labels: Tensor, weights: Tensor) -> Tensor:
    """The generalised energy distance, less a constant, between two (B, K, S, h, w) sets with (B, K, S) `weights`.

    It is least when predicted raters differ among themselves as much as real ones do.
    """
    soft = logits.sigmoid()
    ours, theirs = (maps.flatten(3).transpose(1, 2) for maps in ((logits > 0) + soft - soft.detach(), labels > 0.5))
    shares = (weights / weights.sum(1, keepdim=True).clamp_min(1e-6)).transpose(1, 2)

    def apart(others: Tensor) -> Tensor:
        both = ours @ others.mT
        either = ours.sum(3)[..., None] + others.sum(3)[..., None, :] - both
        return shares[..., None] * (either - both) / (either + 1) * shares[..., None, :]

    among_ours = apart(ours) * (1 - torch.eye(ours.shape[2], device=ours.device))
    return mean_where((2 * apart(theirs.float()) - among_ours).sum((2, 3)), weights.amax(1))


def mean_where(losses: Tensor, counts: Tensor) -> Tensor:
    return (losses * counts).sum() / counts.sum().clamp_min(1e-6)
