"""ONNX Runtime sessions that send nothing anywhere."""

import logging
import os
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # Read once, when onnxruntime is imported.

import numpy as np
import onnxruntime

from cupdisc.geometry import Floats, Pixels
from cupdisc.modelfile import FIRST_PASS, RECURRENCES
from cupdisc.parallel import GPUS, NO_GPU
from cupdisc.progress import log

CUDA, PROCESSOR = "CUDAExecutionProvider", "CPUExecutionProvider"
FULL_PRECISION = {"use_tf32": 0}  # So that a photo reads the same on a GPU and on the processor.
GPU_FAILED = (
    "Warning: the GPU could not be started, so the processor is used. "
    "Check that the driver, CUDA and cuDNN are those that this onnxruntime-gpu needs."
)
GPU_HIDDEN = (
    "Warning: onnxruntime hides onnxruntime-gpu, so the processor is used. "
    "Uninstall both, then install onnxruntime-gpu alone."
)
_logged: set[str] = set()


class Graph:
    def __init__(self, data: bytes, threads: int) -> None:
        if on_gpu := _gpu_is_offered():
            _load_cuda()
        providers = [(CUDA, FULL_PRECISION), PROCESSOR] if on_gpu else [PROCESSOR]
        self._session = onnxruntime.InferenceSession(data, _options(threads), providers=providers)
        self._session.disable_fallback()  # A GPU that fails later would otherwise be dropped in silence.
        if on_gpu:
            started = CUDA in self._session.get_providers()
            _log_once(*((logging.INFO, "Using the GPU.") if started else (logging.WARNING, GPU_FAILED)))
        self._inputs = {node.name: node.shape for node in self._session.get_inputs()}
        self._outputs = [node.name for node in self._session.get_outputs()]

    def __call__(self, given: Mapping[str, Floats]) -> dict[str, Floats]:
        """The outputs by name, from the inputs that it needs. Each keeps its batch axis."""
        outputs = self._session.run(self._outputs, {name: given[name] for name in self._inputs})
        return dict(zip(self._outputs, outputs, strict=True))

    def with_ones(self, given: Mapping[str, Floats]) -> dict[str, Floats]:
        """The same, with ones for any input that is not `given`."""
        return self(
            {name: given[name] if name in given else np.ones(shape, np.float32) for name, shape in self._inputs.items()}
        )


class Graphs(Mapping[str, Graph]):
    """A model's graphs by name. Those that every picture needs start at once, on a thread; others when needed."""

    def __init__(self, parts: Mapping[str, bytes], threads: int) -> None:
        self._parts, self._started = parts, cache(lambda name: Graph(parts[name], threads))
        pool = ThreadPoolExecutor(1)
        self._starting = {name: pool.submit(self._started, name) for name in (FIRST_PASS, RECURRENCES) if name in parts}
        pool.shutdown(wait=False)

    def __getitem__(self, name: str) -> Graph:
        return self._starting[name].result() if name in self._starting else self._started(name)

    def __iter__(self) -> Iterator[str]:
        return iter(self._parts)

    def __len__(self) -> int:
        return len(self._parts)


def as_batch(picture: Pixels) -> Floats:
    """An (H, W, 3) picture as (1, 3, H, W)."""
    return np.ascontiguousarray(picture.transpose(2, 0, 1)[None], np.float32)


def simplify(source: Path, target: Path) -> None:
    """Fold a graph's constants once, rather than at every start. The basic level suits any processor."""
    options = _options(threads=1)
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
    options.optimized_model_filepath = str(target)
    onnxruntime.InferenceSession(source, options, providers=[PROCESSOR])


def _gpu_is_offered() -> bool:
    if os.environ.get(GPUS) in ("", NO_GPU):
        return False
    offered = CUDA in onnxruntime.get_available_providers()
    if not offered and _has_gpu_package(Path(onnxruntime.__file__).parents[1]):
        _log_once(logging.WARNING, GPU_HIDDEN)
    return offered


@cache
def _load_cuda() -> None:
    """CUDA and cuDNN that came from pip are not on the system's path."""
    onnxruntime.preload_dlls()


@cache
def _has_gpu_package(packages: Path) -> bool:
    return any(name.startswith("onnxruntime_gpu-") for name in os.listdir(packages))  # noqa: PTH208 (it is quicker)


def _log_once(level: int, message: str) -> None:
    if message not in _logged:
        _logged.add(message)
        log.log(level, message)


def _options(threads: int) -> onnxruntime.SessionOptions:
    onnxruntime.disable_telemetry_events()  # In case another module imported it first.
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 3
    # Idle threads would otherwise spin on the cores that decoding needs.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    return options
