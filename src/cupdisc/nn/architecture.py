"""The sizes of a network. One architecture serves every preset."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Architecture:
    encoder: str = "mobilenetv4_conv_small.e2400_r224_in1k"  # A timm name.
    size: int = 160  # The input's side; a multiple of 32.
    widths: tuple[int, ...] = (96, 64, 32, 16)  # ConM's channels at strides 32, 16, 8 and so on.
    guided_stages: int = 1  # How many of ConM's last stages have attention before them.
    attention: bool = True  # Or else plain concatenation.
    separable: bool = True
    diverging_encoder: str | None = None  # A timm name, or None for three plain convolutions.
    diverging_widths: tuple[int, ...] = (32, 24, 16)  # DivM's channels, coarsest first.
    recurrences: int = 4
    presence: bool = False  # Whether a structure's being there at all is judged apart from its shape.
    detail: bool = False  # Whether the encoder has a branch of its own for structures of a few pixels.
    standardise: bool = True  # Each picture by itself, where only a camera's gain differs; not where values have units.

    @property
    def grid(self) -> int:
        """The output's side."""
        return self.size // 32 * 2 ** (len(self.widths) - 1)
