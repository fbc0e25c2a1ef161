"""The encoder: a timm backbone, which can be blind to a camera's gain and white balance."""

import timm
import torch
from torch import Tensor, nn

BACKBONE_DEPTH = 5
QUICK_BFLOAT16 = torch.cpu._is_avx512_bf16_supported()


class _FullPrecisionConv(nn.Conv2d):
    def forward(self, features: Tensor) -> Tensor:
        with torch.autocast("cpu", enabled=False):
            return super().forward(features.float()).to(features.dtype)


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
    """Features at strides 2, 4, 8 and so on, `depth` of them. A depth of 6 starts with the picture itself."""

    def __init__(self, name: str, pretrained: bool, depth: int = 5, standardised: bool = True) -> None:
        super().__init__()
        self.standardised, self.with_picture = standardised, depth > BACKBONE_DEPTH
        levels = range(min(depth, BACKBONE_DEPTH))
        self.backbone = timm.create_model(name, pretrained=pretrained, features_only=True, out_indices=levels)
        self.channels: list[int] = [3] * self.with_picture + self.backbone.feature_info.channels()  # type: ignore[union-attr,operator]
        for layer in self._depthwise():
            if layer.stride != (1, 1):  # Their gradient takes ten times as long in bfloat16.
                layer.__class__ = _FullPrecisionConv

    def _depthwise(self) -> list[nn.Conv2d]:
        return [layer for layer in self.modules() if isinstance(layer, nn.Conv2d) and layer.groups > 1]

    def freeze_stem(self) -> None:
        """The stem's and the wide depthwise filters suit any photo, and learning them again costs a third of a step."""
        convolution, norm, *_ = self.backbone.children()
        for layer in (convolution, norm, *(layer for layer in self._depthwise() if layer.kernel_size > (3, 3))):
            layer.requires_grad_(False)

    def forward(self, pictures: Tensor) -> list[Tensor]:
        scaled = standardise(pictures) if self.standardised else (pictures - 128) / 64
        with torch.autocast("cpu", enabled=self.training and QUICK_BFLOAT16):
            levels = self.backbone(scaled)
        return [scaled] * self.with_picture + [level.float() for level in levels]
