"""Networks as ONNX graphs."""

import tempfile
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path

import onnx
import torch
from torch import Tensor, nn

from cupdisc.inference.runtime import simplify

OPSET = 18  # Older CUDA providers run later versions of Resize on the processor.


def traced(
    network: nn.Module,
    inputs: Mapping[str, Tensor],
    outputs: Sequence[str],
    dynamic: Mapping[str, Mapping[int, str]] | None = None,
) -> onnx.ModelProto:
    with tempfile.TemporaryDirectory() as folder:
        raw, simple = Path(folder, "raw.onnx"), Path(folder, "simple.onnx")
        # Tracing takes a second where torch.export takes twenty, and writes no source paths into the graph.
        with warnings.catch_warnings(action="ignore"), torch.no_grad():
            torch.onnx.export(
                network,
                tuple(inputs.values()),
                raw,
                input_names=list(inputs),
                output_names=outputs,
                dynamic_axes=dynamic,
                opset_version=OPSET,
                dynamo=False,
            )
        simplify(raw, simple)
        model = onnx.load(simple)
    # ONNX Runtime names every operator set that it knows, and an older one would refuse those that it does not.
    used = {node.domain for node in model.graph.node}
    for unused in [opset for opset in model.opset_import if opset.domain not in used]:
        model.opset_import.remove(unused)
    return model


def split(model: onnx.ModelProto, early: Sequence[str], *later: Sequence[str]) -> list[onnx.ModelProto]:
    """The part of a graph that makes its `early` outputs, and for each of `later`, a part that carries on from that."""
    model = onnx.shape_inference.infer_shapes(model)
    first = _needed(model.graph.node, early)
    made = {name for node in first for name in node.output}
    rest = [node for node in model.graph.node if made.isdisjoint(node.output)]
    others = [_needed(rest, outputs) for outputs in later]
    passed_on = made & {name for nodes in others for node in nodes for name in node.input}
    parts = zip([first, *others], [passed_on.union(early), *map(set, later)], strict=True)
    return [_part(model, nodes, outputs) for nodes, outputs in parts]


def _needed(nodes: Sequence[onnx.NodeProto], outputs: Sequence[str]) -> list[onnx.NodeProto]:
    names, needed = set(outputs), []
    for node in reversed(nodes):
        if not names.isdisjoint(node.output):
            needed.append(node)
            names.update(node.input)
    return needed[::-1]


def _part(model: onnx.ModelProto, nodes: Sequence[onnx.NodeProto], outputs: set[str]) -> onnx.ModelProto:
    """Unlike onnx's own extractor, this keeps an output that was folded into a constant."""
    whole = model.graph
    types = {value.name: value for value in (*whole.input, *whole.value_info, *whole.output)}
    wanted = outputs.union(*(node.input for node in nodes)).difference([""], *(node.output for node in nodes))
    constants = [tensor for tensor in whole.initializer if tensor.name in wanted]
    inputs = wanted - {tensor.name for tensor in constants}
    given, made = ([types[name] for name in sorted(names)] for names in (inputs, outputs))
    graph = onnx.helper.make_graph(nodes, whole.name, given, made, constants)
    return onnx.helper.make_model(graph, opset_imports=model.opset_import, ir_version=model.ir_version)
