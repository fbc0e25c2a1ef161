"""The models of a comparison. Each is a file, so a stopped comparison carries on from those that exist."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any

from cupdisc.comparison.plan import Plan
from cupdisc.files import as_folder_name
from cupdisc.inference.model import Load
from cupdisc.modelfile import read_card
from cupdisc.progress import log
from cupdisc.training import job
from cupdisc.training.methods import METHODS, method_named
from cupdisc.training.recipe import Ungraded
from cupdisc.training.settings import choose_settings

OURS = "self-calibrated"
ABLATIONS: dict[str, dict[str, Any]] = {
    "no-ssim": {"ssim": False},
    "no-attention": {"attention": False},
    "neither": {"ssim": False, "attention": False},
}
EVERYTHING = (*METHODS, *ABLATIONS)


@dataclass(frozen=True)
class Run:
    name: str  # A method, or an ablation of ours.
    seed: int
    path: Path


def checked(names: Sequence[str]) -> Sequence[str]:
    for name in set(names) - ABLATIONS.keys():
        method_named(name)
    return names


def train_runs(plan: Plan, load: Load, out: Path, names: Sequence[str], seeds: Sequence[int]) -> None:
    for seed, name in product(seeds, names):
        path = out / "models" / as_folder_name(name) / f"{seed}.cupdisc"
        if path.exists():
            continue
        log.info("Training %s with seed %d.", name, seed)
        settings = choose_settings(plan.preset, plan.epochs, seed=seed, **ABLATIONS.get(name, {"method": name}))
        # Any other method would label these photos itself, and so train for longer than the rest.
        ungraded = plan.unlabelled if method_named(settings.method).adapts else Ungraded()
        # One locator serves all, so that only the methods differ.
        locator = plan.locator or next((run.path for run in finished_runs(out)), None)
        data = plan.dataset
        job.train(job.Job(data, path, settings, load, ungraded=ungraded, locator_from=locator, reserve=False))


def finished_runs(out: Path) -> list[Run]:
    runs = []
    for path in sorted(path for path in (out / "models").glob("*/*.cupdisc") if path.stem.isdigit()):
        name = path.parent.name if path.parent.name in ABLATIONS else read_card(path).method
        runs.append(Run(name, int(path.stem), path))
    return sorted(runs, key=lambda run: (*EVERYTHING, run.name).index(run.name))
