"""With a stand-in for ONNX Runtime's sessions, so that they need no GPU."""

import logging
from unittest.mock import Mock

import pytest

from cupdisc.batch.processes import gpu_for
from cupdisc.inference import runtime
from cupdisc.inference.runtime import CUDA, PROCESSOR


@pytest.mark.parametrize(
    ("visible", "expected"), [(None, [None, "-1", "-1"]), ("2,5", ["2", "5", "-1"]), ("", ["", "-1", "-1"])]
)
def test_each_gpu_serves_one_worker(monkeypatch, visible, expected):
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    if visible is not None:
        monkeypatch.setenv("CUDA_VISIBLE_DEVICES", visible)
    assert [gpu_for(number).get("CUDA_VISIBLE_DEVICES") for number in range(3)] == expected


@pytest.mark.parametrize(
    ("visible", "offered", "started", "asked", "said"),
    [
        ("0", CUDA, CUDA, True, "Using the GPU."),
        ("0", CUDA, PROCESSOR, True, "the GPU could not be started"),
        ("0", PROCESSOR, PROCESSOR, False, "onnxruntime hides onnxruntime-gpu"),
        ("-1", CUDA, PROCESSOR, False, None),
    ],
)
def test_a_gpu_is_never_given_up_in_silence(monkeypatch, tmp_path, caplog, visible, offered, started, asked, said):
    (tmp_path / "onnxruntime_gpu-1.20.dist-info").mkdir()
    stand_in = Mock(__file__=tmp_path / "onnxruntime/__init__.py", get_available_providers=lambda: [offered])
    session = stand_in.InferenceSession.return_value = Mock(get_inputs=list, get_outputs=list)
    session.get_providers.return_value = [started]
    monkeypatch.setattr(runtime, "onnxruntime", stand_in), monkeypatch.setenv("CUDA_VISIBLE_DEVICES", visible)
    monkeypatch.setattr(runtime, "_logged", set())
    runtime._load_cuda.cache_clear()
    with caplog.at_level(logging.INFO, "cupdisc"):
        runtime.Graph(b"", 1), runtime.Graph(b"", 1)
    assert (CUDA in str(stand_in.InferenceSession.call_args.kwargs["providers"])) == asked
    assert [said in message for message in caplog.messages] == [True] * bool(said)
    assert session.disable_fallback.called
    assert stand_in.preload_dlls.call_count == asked
