"""How to train: the presets, and what a user may change."""

import math
from dataclasses import dataclass, field, replace
from typing import Any

from cupdisc.errors import InputError
from cupdisc.fusion import PLAIN_FUSIONS
from cupdisc.nn.architecture import Architecture

USUAL_STEPS = 1500
LEAST_USUAL_EPOCHS = 15


@dataclass(frozen=True)
class Settings:
    method: str = "self-calibrated"
    shape: Architecture = field(default_factory=Architecture)
    epochs: int | None = None  # With no `minutes` either: about USUAL_STEPS steps.
    minutes: float | None = None
    seed: int = 0
    batch: int = 8
    learning_rate: float = 1.5e-3
    anneal: bool = True  # Warm up, then fall to zero.
    weight_decay: float = 0.05
    freeze_stem: bool = True
    flips: tuple[bool, bool] = (True, True)  # Whether augmentation may mirror x, and y.
    ssim: bool = True
    label: str = "majority"  # The fusion behind the first recurrence's label, and behind one-label methods'.

    def steps(self, photos: int) -> int:
        per_epoch = math.ceil(photos / self.batch)
        return per_epoch * (self.epochs or max(LEAST_USUAL_EPOCHS, round(USUAL_STEPS / per_epoch)))


PRESETS = {
    "default": Settings(),
    "paper": Settings(
        shape=Architecture(
            encoder="resnet34.a1_in1k",
            size=256,
            widths=(512, 256, 128, 64, 32),
            guided_stages=4,
            separable=False,
            diverging_encoder="resnet34",
            diverging_widths=(512, 256, 128, 64, 32),
        ),
        epochs=80,
        batch=16,
        learning_rate=1e-4,
        anneal=False,
        weight_decay=0,
        freeze_stem=False,
    ),
}


def choose_settings(
    preset: str = "default",
    epochs: int | None = None,
    minutes: float | None = None,
    attention: bool = True,
    recurrences: int = Architecture.recurrences,
    **changes: Any,
) -> Settings:
    if preset not in PRESETS:
        raise InputError(f"There is no preset {preset!r}. Choose from: {', '.join(PRESETS)}.")
    if epochs is not None and minutes is not None:
        raise InputError("Give epochs or minutes, not both.")
    if any(count is not None and not 0 < count < math.inf for count in (epochs, minutes, recurrences)):
        raise InputError("Epochs, minutes and recurrences must be more than 0.")
    if changes.get("seed", 0) < 0:
        raise InputError("The seed must be 0 or more.")
    if changes.get("label", "majority") not in PLAIN_FUSIONS:
        raise InputError(f"There is no label {changes['label']!r}. Choose from: {', '.join(PLAIN_FUSIONS)}.")
    if epochs or minutes:
        changes |= {"epochs": epochs, "minutes": minutes}
    shape = replace(PRESETS[preset].shape, attention=attention, recurrences=recurrences)
    return replace(PRESETS[preset], shape=shape, **changes)
