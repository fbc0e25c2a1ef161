"""The encoder: a timm backbone, which can be blind to a camera's gain and white balance."""

from itertools import pairwise

import timm
import torch
from huggingface_hub import constants as hub
from torch import Tensor, nn

QUICK_BFLOAT16 = torch.cpu._is_avx512_bf16_supported()

# Mirrors of the hub ask for timeouts of decades, which overflow when its client connects.
hub.HF_HUB_ETAG_TIMEOUT = min(hub.HF_HUB_ETAG_TIMEOUT, 24 * 3600)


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


class Detail(nn.Module):
    """Features at strides 2, 4 and 8, learned afresh: a backbone's early layers are too few for tiny structures.

    It is told each pixel's x, y and log distance from the middle, where people put what they want to be seen.
    """

    WIDTHS = (16, 32, 48)

    def __init__(self) -> None:
        super().__init__()
        self.levels = nn.ModuleList(
            nn.Sequential(*_normed(nn.Conv2d(inputs, outputs, 4, 2, 1)), *_normed(nn.Conv2d(outputs, outputs, 3, 1, 1)))
            for inputs, outputs in pairwise((6, *self.WIDTHS))
        )

    def forward(self, pictures: Tensor) -> list[Tensor]:
        line = torch.linspace(-1, 1, int(pictures.shape[-1]), device=pictures.device)
        y, x = torch.meshgrid(line, line, indexing="ij")
        places = torch.stack([x, y, (x * x + y * y + 2e-4).log() / 2 + 0.5]).expand_as(pictures)
        maps = torch.cat([pictures, places], 1).contiguous(memory_format=torch.channels_last)
        return [maps := level(maps) for level in self.levels]


def _normed(convolution: nn.Conv2d) -> list[nn.Module]:
    return [convolution, nn.BatchNorm2d(convolution.out_channels), nn.ReLU()]


class Encoder(nn.Module):
    """Features at strides 2, 4, 8 and so on, `depth` of them."""

    def __init__(
        self, name: str, pretrained: bool, depth: int = 5, standardised: bool = True, detail: bool = False
    ) -> None:
        super().__init__()
        self.standardised, self.detail = standardised, Detail() if detail else None
        self.backbone = timm.create_model(name, pretrained=pretrained, features_only=True, out_indices=range(depth))
        self.channels: list[int] = self.backbone.feature_info.channels()  # type: ignore[union-attr,operator]
        for level, width in enumerate(Detail.WIDTHS * detail):
            self.channels[level] += width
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
            for level, features in enumerate(self.detail(scaled) if self.detail else ()):
                levels[level] = torch.cat([levels[level], features], 1)
        return [level.float() for level in levels]
