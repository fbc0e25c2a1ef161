"""Starting from another model's weights."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import safetensors.torch
import torch
from torch import Tensor

from cupdisc import modelfile
from cupdisc.errors import InputError
from cupdisc.nn.architecture import Architecture
from cupdisc.progress import log
from cupdisc.task import Task
from cupdisc.training.networks import Networks

ENCODER, LOCATOR = "method.encoder.backbone.", "locator."


def same_task(card: modelfile.Card, task: Task) -> bool:
    return (card.task["name"], tuple(card.task["structures"])) == (task.name, task.structures)


def shape_of(card: modelfile.Card, asked: Architecture) -> Architecture:
    """The card says how to build its network, whatever the presets have become. Only the switches are ours."""
    stored: dict[str, Any] = {
        name: tuple(value) if isinstance(value, list) else value for name, value in card.settings["shape"].items()
    }
    return replace(Architecture(**stored), attention=asked.attention, recurrences=asked.recurrences)


def start_from(networks: Networks, path: Path, card: modelfile.Card) -> None:
    """A rater whom the model does not know starts as the mean of its raters."""
    stored, state = _stored(path, card), networks.state_dict()
    ours = [name for name in state if not name.startswith(LOCATOR)]
    # Another method, or other structures, share only the encoder with ours.
    alike = card.method == networks.settings.method and same_task(card, networks.task)
    taken = {
        name: _for_raters(stored[name], card.raters, networks.raters) if name.endswith("per_rater") else stored[name]
        for name in ours
        if name in stored and (alike or name.startswith(ENCODER))
    }
    taken = {name: weights for name, weights in taken.items() if weights.shape == state[name].shape}
    if lost := [name for name in ours if name.startswith(ENCODER) and name not in taken]:
        raise InputError(f"{path}: lacks weights of the encoder, such as {lost[0]}. Give another --init.")
    if fresh := dict.fromkeys(".".join(name.split(".")[1:4]) for name in ours if name not in taken):
        log.warning("%s has no weights for these layers, which start afresh: %s.", path.name, ", ".join(fresh))
    networks.load_state_dict(state | taken)
    take_locator(networks, path)


def take_locator(networks: Networks, path: Path) -> None:
    if networks.locating:
        stored = _stored(path, modelfile.read_card(path)).items()
        try:
            networks.locating.start_from(
                {name.removeprefix(LOCATOR): one for name, one in stored if name.startswith(LOCATOR)}
            )
        except (KeyError, RuntimeError) as error:
            raise InputError(f"{path}: lacks weights of the locator. Give another --init.") from error


def _stored(path: Path, card: modelfile.Card) -> dict[str, Tensor]:
    return safetensors.torch.load(modelfile.read_part(path, card, modelfile.WEIGHTS))


def _for_raters(weights: Tensor, theirs: list[str], ours: list[str]) -> Tensor:
    known = dict(zip(theirs, weights.float(), strict=True))
    return torch.stack([known.get(rater, weights.float().mean(0)) for rater in ours])
