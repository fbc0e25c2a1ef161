"""The two networks of a model: made, started from another model, and exported."""

import logging
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

import safetensors.torch
import timm
import torch
from torch import Tensor, nn

from cupdisc import modelfile
from cupdisc.errors import InputError
from cupdisc.geometry import STRUCTURES
from cupdisc.nn.encoder import Encoder
from cupdisc.nn.locator import Locator
from cupdisc.training.export import halves, traced
from cupdisc.training.methods import Method, Reading, method_named
from cupdisc.training.settings import Settings
from cupdisc.training.views import VIEW_SIZE


def look_of(encoded: list[Tensor]) -> Tensor:
    """(B, C): the mean of the features at stride 8, which tell of texture more than of anatomy."""
    return encoded[2].mean((2, 3))


class Segmenter(nn.Module):
    """The graph that prediction runs: a method's reading, and a summary of how the picture looks."""

    def __init__(self, method: Method) -> None:
        super().__init__()
        self.method = method

    def forward(self, picture: Tensor, panel: Tensor) -> tuple[Tensor, ...]:
        encoded = self.method.encoder(picture)
        reading = self.method.read(encoded, panel[..., None].expand(-1, -1, self.method.structures))
        return *reading, look_of(encoded)


class Networks(nn.Module):
    def __init__(self, settings: Settings, raters: Sequence[str], imagenet: bool) -> None:
        super().__init__()
        self.settings, self.raters = settings, list(raters)
        logging.getLogger(timm.__name__).setLevel(logging.ERROR)  # It warns that we leave out its classifier.
        try:
            self.locator, encoder = Locator(imagenet), Encoder(settings.shape.encoder, imagenet)
        except OSError as error:
            raise InputError(
                f"The ImageNet weights could not be fetched from huggingface.co ({error}). "
                "Connect once, or leave out --init imagenet."
            ) from error
        self.method = method_named(settings.method)(settings, encoder, len(raters), len(STRUCTURES))
        self.locator.encoder.freeze_stem()
        if settings.freeze_stem:
            encoder.freeze_stem()
        for layer in self.modules():
            if isinstance(layer, nn.Conv2d):
                layer.to(memory_format=torch.channels_last)
            elif isinstance(layer, nn.BatchNorm2d):
                layer.momentum = 0.02  # Batches are small, so their statistics are noisy.

    def start_from(self, path: Path, card: modelfile.Card) -> None:
        """Take another model's weights. A rater whom it does not know starts as the mean of its raters."""
        theirs, ours = card.settings["shape"], asdict(self.settings.shape)
        if any(list(theirs[key]) != list(ours[key]) for key in ("encoder", "widths", "diverging_widths")):
            raise InputError(f"{path}: was trained with another preset. Use that preset, or --init imagenet.")
        stored = safetensors.torch.load(modelfile.read_part(path, card, modelfile.WEIGHTS))
        state = self.state_dict()
        # Another method shares only the encoder and the locator with ours.
        shared = ("method.", "locator.") if card.method == self.settings.method else ("method.encoder.", "locator.")
        for name in (name for name in state if name in stored and name.startswith(shared)):
            weights = stored[name].to(state[name].dtype)
            if name.endswith("per_rater"):
                known = dict(zip(card.raters, weights, strict=True))
                weights = torch.stack([known.get(rater, weights.mean(0)) for rater in self.raters])
            state[name] = weights
        self.load_state_dict(state)

    def take_locator(self, path: Path) -> None:
        stored = safetensors.torch.load(modelfile.read_part(path, modelfile.read_card(path), modelfile.WEIGHTS))
        self.locator.load_state_dict({name: stored[f"locator.{name}"] for name in self.locator.state_dict()})

    def export(self) -> dict[str, bytes]:
        """The parts of a model file."""
        self.cpu().eval()
        size = self.settings.shape.size
        crop = {"picture": torch.zeros(1, 3, size, size), "panel": torch.ones(1, len(self.raters))}
        # Half precision is plenty for weights that only ever start another training run.
        weights = {name: _storable(tensor) for name, tensor in self.state_dict().items()}
        locator = traced(self.locator, {"picture": torch.zeros(1, 3, VIEW_SIZE, VIEW_SIZE)}, ["chance", "square"])
        segmenter = traced(Segmenter(self.method).eval(), crop, [*Reading._fields, "summary"])
        glance, reading = halves(segmenter, ["glance", "summary"])
        return {
            modelfile.LOCATOR: locator.SerializeToString(),
            modelfile.GLANCE: glance.SerializeToString(),
            modelfile.READING: reading.SerializeToString(),
            modelfile.WEIGHTS: safetensors.torch.save(weights),
        }


def _storable(tensor: Tensor) -> Tensor:
    return (tensor.half() if tensor.ndim == 4 else tensor).contiguous()
