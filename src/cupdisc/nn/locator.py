"""The locator: where the one object in a picture is and how large, or that there is none."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from cupdisc.nn.blocks import conv3
from cupdisc.nn.encoder import Encoder

ENCODER = "mobilenetv4_conv_small.e2400_r224_in1k"
USUAL_LOG_SIDE = -1.5


class Locator(nn.Module):
    """Each cell at stride 16 guesses the square, and bids to hold its centre against a bid of 0 for "nothing here".

    Squares are (x, y, side) as shares of the picture's side.
    """

    def __init__(self, pretrained: bool) -> None:
        super().__init__()
        self.encoder = Encoder(ENCODER, pretrained, depth=4)
        self.head = nn.Sequential(
            conv3(self.encoder.channels[-1], 64, separable=True),
            nn.BatchNorm2d(64),
            nn.ReLU(),
            nn.Conv2d(64, 4, 3, 1, 1),
        )

    def _cells(self, pictures: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """(B, cells + 1) log chances, (cells, 2) cell centres and (B, cells, 3) guesses with the side as its log."""
        maps = self.head(self.encoder(pictures)[-1])
        across = maps.shape[-1]
        line = (torch.arange(across, device=maps.device) + 0.5) / across
        centres = torch.stack([line.repeat(across), line[:, None].repeat(1, across).flatten()], 1)
        cells = maps.flatten(2).transpose(1, 2)
        guesses = torch.cat([centres + cells[..., 1:3] / across, USUAL_LOG_SIDE + cells[..., 3:] / 2], 2)
        return F.pad(2 * cells[..., 0] - 4, (0, 1)).log_softmax(1), centres, guesses

    def forward(self, pictures: Tensor) -> tuple[Tensor, Tensor]:
        """The (B,) chance that there is an object, and its (B, 3) square."""
        log_chances, _, guesses = self._cells(pictures)
        bids = log_chances[:, :-1]
        best = guesses.gather(1, bids.argmax(1)[:, None, None].expand(-1, 1, 3))
        # Only cells that point at the winner's object are averaged, never a second candidate's.
        agree = (guesses - best)[..., :2].abs().amax(2) < best[..., 2].exp() / 2
        mean = (bids.masked_fill(~agree, -1e4).softmax(1)[..., None] * guesses).sum(1)
        return 1 - log_chances[:, -1].exp(), torch.cat([mean[:, :2], mean[:, 2:].exp()], 1)

    def loss(self, batch: tuple[Tensor, Tensor, Tensor]) -> Tensor:
        pictures, squares, present = batch
        log_chances, centres, guesses = self._cells(pictures)
        centre, side = squares[:, None, :2], squares[:, 2:]
        spread = (side / 8).clamp_min(0.5 / len(centres) ** 0.5)
        near = (-(centres - centre).square().sum(2) / (2 * spread**2)).softmax(1) * present[:, None]
        bidding = -(torch.cat([near, 1 - present[:, None]], 1) * log_chances).sum(1)
        miss = (guesses[..., :2] - centre).abs().sum(2) / side + (guesses[..., 2] - side.log()).abs()
        return (bidding + 3 * (near * miss).sum(1)).mean()
