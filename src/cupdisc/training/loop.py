"""The one training loop, for the locator and for every method."""

import sys
import time
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import count
from typing import Any

import numpy as np
import torch
from accelerate import Accelerator
from accelerate.utils import broadcast, send_to_device
from numpy.random import Generator
from torch import Tensor, nn
from torch.utils.data import DataLoader, Dataset

from cupdisc.errors import InputError
from cupdisc.parallel import cores
from cupdisc.progress import progress_bar
from cupdisc.training.checkpoint import Checkpoint
from cupdisc.training.data.cache import Cache

WARM_UP = 0.05
VALIDATIONS = 8
MOST_WORKERS = 8
SECONDS_BETWEEN_CHECKPOINTS = 20


@dataclass(frozen=True)
class Stage:
    name: str
    network: nn.Module  # With a `loss(batch)`.
    batch: Callable[[Generator], Any]
    validate: Callable[[], dict[str, float]]
    learning_rate: float
    weight_decay: float
    anneal: bool
    steps: int
    deadline: float | None  # On `time.monotonic`. It takes the place of `steps`.


@dataclass(frozen=True)
class Session:
    """What the stages of one run share."""

    accelerator: Accelerator
    checkpoint: Checkpoint
    cache: Cache
    seed: int


@dataclass(frozen=True)
class _Steps(Dataset[tuple[int, Any]]):
    """A step's randomness depends on its number alone, so a resumed run repeats an unbroken one."""

    stage: Stage
    seeds: tuple[int, ...]

    def __getitem__(self, step: int) -> tuple[int, Any]:
        rng = np.random.default_rng([*self.seeds, zlib.crc32(self.stage.name.encode()), step])
        return int(rng.integers(2**62)), self.stage.batch(rng)


def loader_workers(device: torch.device) -> int:
    """A GPU would wait for one core, while on processors the step uses them all. Only a fork can share the cache."""
    return min(cores() - 1, MOST_WORKERS) if device.type != "cpu" and sys.platform == "linux" else 0


class _Loss(nn.Module):
    """Accelerate shares gradients between processes only through `forward`."""

    def __init__(self, network: Any) -> None:
        super().__init__()
        self.network = network

    def forward(self, batch: Any) -> Tensor:
        return self.network.loss(batch)


@contextmanager
def tuned_cpu() -> Iterator[None]:
    """Torch counts cores that a container may not grant, and denormal numbers make some processors crawl."""
    threads = torch.get_num_threads()
    torch.set_num_threads(min(threads, cores()))
    torch.set_flush_denormal(True)
    try:
        yield
    finally:
        torch.set_flush_denormal(False)
        torch.set_num_threads(threads)


def fit(stage: Stage, accelerator: Accelerator, checkpoint: Checkpoint, seed: int) -> None:
    position = checkpoint.position
    if stage.name in position.finished:
        return
    loss_of = accelerator.prepare(_Loss(stage.network))
    learned = [parameter for parameter in stage.network.parameters() if parameter.requires_grad]
    adam = torch.optim.AdamW(learned, betas=(0.9, 0.99), weight_decay=stage.weight_decay, fused=True)
    checkpoint.restore(adam)
    optimizer = accelerator.prepare(adam)
    saved = began = time.monotonic()
    resumed_at, losses, note = position.progress, [], ""
    steps = _Steps(stage, (seed, accelerator.process_index))
    workers = loader_workers(accelerator.device)
    loader = DataLoader(
        steps,
        batch_size=None,
        sampler=count(position.step),
        num_workers=workers,
        multiprocessing_context="fork" if workers else None,
    )
    batches = iter(loader)
    with progress_bar(f"Training the {stage.name}", 1, accelerator.is_main_process) as show:
        while position.progress < 1:
            step_seed, batch = next(batches)
            torch.manual_seed(step_seed)
            progress = _progress(stage, position.step + 1, began, resumed_at, accelerator)
            adam.param_groups[0]["lr"] = stage.learning_rate * (_annealing(progress) if stage.anneal else 1)
            loss = loss_of.train()(send_to_device(batch, accelerator.device))
            if not loss.isfinite():
                raise InputError(f"Training the {stage.name} diverged at step {position.step}. Try another --seed.")
            optimizer.zero_grad()
            accelerator.backward(loss)
            accelerator.clip_grad_norm_(learned, 1.0)
            optimizer.step()
            losses.append(loss.item())
            due = int(progress * VALIDATIONS) > int(position.progress * VALIDATIONS)
            position.step, position.progress = position.step + 1, progress
            if due:
                stage.network.eval()
                scores = stage.validate()
                note = ", ".join(f"{name.replace('_', ' ')} {score:.1f}" for name, score in scores.items())
                position.history.append({"step": position.step, f"{stage.name}_loss": float(np.mean(losses))} | scores)
                losses = []
            if accelerator.is_main_process and time.monotonic() > saved + SECONDS_BETWEEN_CHECKPOINTS:
                checkpoint.save(adam)
                saved = time.monotonic()
            show(progress, note)
    position.finished.append(stage.name)
    position.step, position.progress = 0, 0.0
    if accelerator.is_main_process:
        checkpoint.save(None)


def _progress(stage: Stage, step: int, began: float, resumed_at: float, accelerator: Accelerator) -> float:
    if stage.deadline is None:
        return min(step / stage.steps, 1)
    share = resumed_at + (1 - resumed_at) * (time.monotonic() - began) / max(stage.deadline - began, 1e-6)
    # Every process must stop at the same step.
    return min(float(broadcast(torch.tensor([share], device=accelerator.device))), 1)


def _annealing(progress: float) -> float:
    return 0.005 + min(progress / WARM_UP, (1 - progress) / (1 - WARM_UP))
