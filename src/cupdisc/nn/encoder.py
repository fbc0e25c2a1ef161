"""The encoder: a timm backbone that is blind to a camera's gain and white balance."""

import timm
from torch import Tensor, nn


def standardise(pictures: Tensor) -> Tensor:
    """Give each channel of (B, 3, H, W) pictures in 0..255 zero mean and unit spread over the middle."""
    margin = pictures.shape[-1] // 8
    middle = pictures[..., margin:-margin:2, margin:-margin:2]
    mean = middle.mean((2, 3), keepdim=True)
    spread = (
        (middle - mean).square().mean((2, 3), keepdim=True) + 4
    ).sqrt()  # The floor keeps noise from being blown up.
    return (pictures - mean) / spread


class Encoder(nn.Module):
    """Features at strides 2, 4, 8 and so on, `depth` of them."""

    def __init__(self, name: str, pretrained: bool, depth: int = 5) -> None:
        super().__init__()
        self.backbone = timm.create_model(name, pretrained=pretrained, features_only=True, out_indices=range(depth))
        self.channels: list[int] = self.backbone.feature_info.channels()  # type: ignore[union-attr,operator]

    def freeze_stem(self) -> None:
        """The stem's edge filters suit any photo, and learning them again costs a sixth of each step."""
        convolution, norm, *_ = self.backbone.children()
        convolution.requires_grad_(False)
        norm.requires_grad_(False)

    def forward(self, pictures: Tensor) -> list[Tensor]:
        return self.backbone(standardise(pictures))
