"""A patch discriminator that tells graded photos' maps from those of another camera's unlabelled photos."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

ADVERSARIAL_WEIGHT = 0.01


class Adversary(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            nn.Conv2d(channels, 16, 4, 2, 1),
            nn.LeakyReLU(0.2),
            nn.Conv2d(16, 32, 4, 2, 1),
            nn.LeakyReLU(0.2),
            nn.Conv2d(32, 1, 3, 1, 1),
        )

    def forward(self, maps: Tensor, graded: int) -> Tensor:
        """Both players' losses, each reaching only its own weights. The first `graded` maps are of graded photos."""
        judged = self.layers(maps.detach())
        judging = F.softplus(-judged[:graded]).mean() + F.softplus(judged[graded:]).mean()
        frozen = {name: weights.detach() for name, weights in self.layers.named_parameters()}
        fooling = F.softplus(-torch.func.functional_call(self.layers, frozen, maps[graded:])).mean()
        return 0.1 * judging + ADVERSARIAL_WEIGHT * fooling
