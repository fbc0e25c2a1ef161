"""ONNX Runtime sessions that send nothing anywhere."""

import os
from typing import Any

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # Read once, when onnxruntime is imported.

import numpy as np
import onnxruntime

from cupdisc.geometry import Floats, Pixels

LOCAL_PROVIDERS = ("CUDAExecutionProvider", "CPUExecutionProvider")


class Graph:
    def __init__(self, data: bytes, threads: int) -> None:
        onnxruntime.disable_telemetry_events()  # In case another module imported it first.
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        options.log_severity_level = 3
        # Idle threads would otherwise spin on the cores that decoding needs.
        options.add_session_config_entry("session.force_spinning_stop", "1")
        providers = [name for name in LOCAL_PROVIDERS if name in onnxruntime.get_available_providers()]
        self._session = onnxruntime.InferenceSession(data, options, providers=providers)
        self._inputs = [node.name for node in self._session.get_inputs()]

    def __call__(self, picture: Pixels, **others: Any) -> list[Floats]:
        """The outputs for one (H, W, 3) picture, without their batch axis."""
        given = {"picture": picture.transpose(2, 0, 1), **others}
        inputs = {name: np.ascontiguousarray(given[name], np.float32)[None] for name in self._inputs}
        return [output[0] for output in self._session.run(None, inputs)]
