"""The models of a comparison. Each is a file, so a stopped comparison carries on from those that exist."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cupdisc.datasets.records import Dataset
from cupdisc.errors import InputError
from cupdisc.files import as_folder_name, write_json
from cupdisc.images.fingerprint import fingerprint
from cupdisc.inference.model import Load
from cupdisc.modelfile import read_card
from cupdisc.progress import log
from cupdisc.task import Task
from cupdisc.training import job
from cupdisc.training.methods import METHODS, method_named
from cupdisc.training.settings import choose_settings

OURS = "self-calibrated"
ABLATIONS: dict[str, dict[str, Any]] = {
    "no-ssim": {"ssim": False},
    "no-attention": {"attention": False},
    "neither": {"ssim": False, "attention": False},
}
EVERYTHING = (*METHODS, *ABLATIONS)
PLAN = "comparison.json"


@dataclass(frozen=True)
class Run:
    name: str  # A method, or an ablation of ours.
    seed: int
    path: Path


def agree_plan(out: Path, dataset: Dataset, shared: dict[str, Any]) -> None:
    """Runs in one folder must share their data and length, or their rows could not be compared."""
    used = [record for record in dataset.records if record.split != "test" and record.photo.is_file()]
    data = sorted((fingerprint(record.photo), record.split, sorted(record.sources)) for record in used)
    plan = shared | {"data": hashlib.sha256(repr(data).encode()).hexdigest()}
    if (out / PLAN).exists() and json.loads((out / PLAN).read_bytes()) != plan:
        raise InputError(f"{out}: holds a comparison with other data, epochs or preset. Choose another --out.")
    write_json(out / PLAN, plan)


def train_runs(
    task: Task,
    load: Load,
    out: Path,
    dataset: Dataset,
    names: Sequence[str],
    seeds: Sequence[int],
    shared: dict[str, Any],
) -> None:
    for name in set(names) - ABLATIONS.keys():
        method_named(name)
    for seed in seeds:
        for name in names:
            path = out / "models" / as_folder_name(name) / f"{seed}.cupdisc"
            if not path.exists():
                log.info("Training %s with seed %d.", name, seed)
                changes = ABLATIONS.get(name, {"method": name})
                # One locator serves all, so that only the methods differ.
                first = min((out / "models").glob("*/*.cupdisc"), key=lambda model: model.stat().st_mtime, default=None)
                job.train(
                    job.Job(
                        task,
                        dataset,
                        path,
                        choose_settings(seed=seed, **shared, **changes),
                        load,
                        locator_from=first,
                        reserve=False,
                    )
                )


def finished_runs(out: Path) -> list[Run]:
    runs = []
    for path in sorted(path for path in (out / "models").glob("*/*.cupdisc") if path.stem.isdigit()):
        name = path.parent.name if path.parent.name in ABLATIONS else read_card(path).method
        runs.append(Run(name, int(path.stem), path))
    return sorted(runs, key=lambda run: (*EVERYTHING, run.name).index(run.name))
