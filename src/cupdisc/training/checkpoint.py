"""A training run's state on disk, so that it can carry on after a kill. There is no pickle in it."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path

import safetensors.torch
import torch
from torch import Tensor, nn

from cupdisc.errors import InputError
from cupdisc.files import replacing


@dataclass
class Position:
    """How far a run has come."""

    finished: list[str] = field(default_factory=list)  # Stages.
    step: int = 0  # Within the stage under way.
    progress: float = 0.0  # The same as a share.
    history: list[dict[str, float]] = field(default_factory=list)


class Checkpoint:
    """`run` identifies the data and settings, and `length` how long they were to be trained for."""

    def __init__(self, path: Path, networks: nn.Module, run: str, length: str) -> None:
        self.path, self.networks, self.identity = path, networks, {"run": run, "length": length}
        self.position = Position()
        self._moments: dict[str, Tensor] = {}

    def save(self, optimizer: torch.optim.Optimizer | None) -> None:
        tensors = {f"weights/{name}": tensor for name, tensor in self.networks.state_dict().items()}
        for index, moments in (optimizer.state_dict()["state"] if optimizer else {}).items():
            tensors |= {f"{index}/{name}": tensor for name, tensor in moments.items()}
        metadata = self.identity | {"position": json.dumps(asdict(self.position))}
        with replacing(self.path) as temporary:
            temporary.write_bytes(safetensors.torch.save({k: v.contiguous() for k, v in tensors.items()}, metadata))

    def load(self, any_length: bool) -> None:
        start_again = "Delete it to start again, or choose another --out."
        try:
            with safetensors.safe_open(self.path, "pt") as file:
                metadata, names = file.metadata(), file.keys()
                tensors = {name: file.get_tensor(name).clone() for name in names}
        except safetensors.SafetensorError as error:
            raise InputError(f"{self.path}: is damaged ({error}). {start_again}") from error
        if metadata["run"] != self.identity["run"]:
            raise InputError(f"{self.path}: belongs to a run with other data or settings. {start_again}")
        if metadata["length"] != self.identity["length"] and not any_length:
            raise InputError(
                f"{self.path}: belongs to a run of another length. Add --resume to carry on. {start_again}"
            )
        self.networks.load_state_dict({name: tensors.pop(f"weights/{name}") for name in self.networks.state_dict()})
        self.position, self._moments = Position(**json.loads(metadata["position"])), tensors

    def restore(self, optimizer: torch.optim.Optimizer) -> None:
        """Give the stage that was cut short its optimizer's memory back."""
        parameters = optimizer.param_groups[0]["params"]
        for key, stored in self._moments.items():
            index, name = key.split("/")
            parameter = parameters[int(index)]
            # Fused Adam walks memory directly, so a moment must be laid out as its parameter is.
            moment = stored.to(parameter.device) if name == "step" else torch.empty_like(parameter).copy_(stored)
            optimizer.state[parameter][name] = moment
        self._moments = {}
