"""The networks of a model: made, and exported."""

import logging
from collections.abc import Sequence

import safetensors.torch
import timm
import torch
from torch import Tensor, nn

from cupdisc import modelfile
from cupdisc.errors import InputError
from cupdisc.nn.encoder import Encoder
from cupdisc.nn.recurrence import Evidence, Panel
from cupdisc.task import Task
from cupdisc.training.data.crops import Crops
from cupdisc.training.export import split, traced
from cupdisc.training.methods import Method, method_named
from cupdisc.training.settings import Settings

FIRST_OUTPUTS = ("glance", "summary")
READING_OUTPUTS = ("consensus", "raters", "weights")
INFORMED_OUTPUTS = tuple(f"informed_{name}" for name in READING_OUTPUTS)


def appearance_of(encoded: list[Tensor]) -> Tensor:
    """(B, C): the mean of the features at stride 8, which tell of texture more than of anatomy."""
    return encoded[2].mean((2, 3))


class Exported(nn.Module):
    """All that prediction runs, as one graph, to be cut into a model file's parts."""

    def __init__(self, method: Method) -> None:
        super().__init__()
        self.method = method

    def forward(self, picture: Tensor, panel: Tensor, *evidence: Tensor) -> tuple[Tensor, ...]:
        encoded, structures = self.method.encoder(picture), self.method.structures
        *reading, first = self.method.read(encoded, panel[..., None].expand(-1, -1, structures))
        outputs = first, appearance_of(encoded), *reading
        if not evidence:
            return outputs
        who, members, drawn, shown, offset = evidence
        asked = Panel(who, members[..., None].expand(-1, -1, structures))
        return *outputs, *self.method.read_with(encoded, asked, Evidence(drawn, shown), offset)[:3]


class Networks(nn.Module):
    def __init__(self, task: Task, settings: Settings, raters: Sequence[str], imagenet: bool) -> None:
        super().__init__()
        self.task, self.settings, self.raters = task, settings, list(raters)
        shape, recipe = settings.shape, task.recipe()
        self.crops = Crops(recipe, shape, self.raters, settings.flips)
        logging.getLogger(timm.__name__).setLevel(logging.ERROR)  # It warns that we leave out its classifier.
        try:
            self.locating = recipe.locating(imagenet)
            encoder = Encoder(shape.encoder, imagenet, standardised=shape.standardise, detail=shape.detail)
        except OSError as error:
            raise InputError(
                f"The ImageNet weights could not be fetched from huggingface.co ({error}). "
                "Connect once, or leave out --init imagenet."
            ) from error
        self.locator = self.locating and self.locating.network
        self.method = method_named(settings.method)(settings, encoder, len(raters), len(task.structures))
        if settings.freeze_stem:
            encoder.freeze_stem()
        for layer in self.method.modules():
            if isinstance(layer, nn.Conv2d):
                layer.to(memory_format=torch.channels_last)
            elif isinstance(layer, nn.BatchNorm2d):
                layer.momentum = 0.02  # Batches are small, so their statistics are noisy.

    def graphs(self, with_evidence: bool = True) -> dict[str, bytes]:
        device = next(self.method.parameters()).device
        self.cpu().eval()
        shape, raters, structures = self.settings.shape, len(self.raters), self.method.structures
        inputs = {"picture": torch.zeros(1, 3, shape.size, shape.size), "panel": torch.ones(1, raters)}
        outputs = {modelfile.FIRST_PASS: FIRST_OUTPUTS, modelfile.RECURRENCES: READING_OUTPUTS}
        by_rater: dict[str, Tensor] = {}
        if with_evidence and self.method.takes_evidence:
            maps, count = (structures, shape.grid, shape.grid), raters + 2  # Unlike any fixed size, for the tracer.
            by_rater = {"who": torch.ones(1, count, raters) / raters, "members": torch.ones(1, count)}
            by_rater |= {"drawn": torch.zeros(1, count, *maps), "shown": torch.ones(1, count, structures)}
            inputs |= by_rater | {"offset": torch.zeros(1, *maps)}
            outputs[modelfile.EVIDENCE] = INFORMED_OUTPUTS
        names = [name for part in outputs.values() for name in part]
        whole = traced(Exported(self.method).eval(), inputs, names, {name: {1: "raters"} for name in by_rater})
        graphs = {
            name: part.SerializeToString() for name, part in zip(outputs, split(whole, *outputs.values()), strict=True)
        }
        graphs |= {modelfile.LOCATOR: self.locating.as_onnx()} if self.locating else {}
        self.to(device)
        return graphs

    def weights(self) -> bytes:
        """Half precision is plenty for weights that only ever start another training run."""
        state = self.state_dict().items()
        return safetensors.torch.save(
            {name: (one.half() if one.ndim == 4 else one).contiguous() for name, one in state}
        )
