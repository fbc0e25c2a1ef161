"""Networks as ONNX graphs."""

import tempfile
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path

import onnx
import torch
from torch import Tensor, nn

from cupdisc.inference.runtime import simplify


def traced(network: nn.Module, inputs: Mapping[str, Tensor], outputs: Sequence[str]) -> onnx.ModelProto:
    with tempfile.TemporaryDirectory() as folder:
        raw, simple = Path(folder, "raw.onnx"), Path(folder, "simple.onnx")
        # Tracing takes a second where torch.export takes twenty, and writes no source paths into the graph.
        with warnings.catch_warnings(action="ignore"), torch.no_grad():
            torch.onnx.export(
                network, tuple(inputs.values()), raw, input_names=list(inputs), output_names=outputs, dynamo=False
            )
        simplify(raw, simple)
        model = onnx.load(simple)
    # ONNX Runtime names every operator set that it knows, and an older one would refuse those that it does not.
    used = {node.domain for node in model.graph.node}
    for unused in [opset for opset in model.opset_import if opset.domain not in used]:
        model.opset_import.remove(unused)
    return model


def halves(model: onnx.ModelProto, early: Sequence[str]) -> tuple[onnx.ModelProto, onnx.ModelProto]:
    """The part of a graph that makes its `early` outputs, and the rest, which carries on from that part's outputs."""
    model, needed = onnx.shape_inference.infer_shapes(model), set(early)
    first: list[onnx.NodeProto] = []
    second: list[onnx.NodeProto] = []
    for node in reversed(model.graph.node):
        if needed.isdisjoint(node.output):
            second.insert(0, node)
        else:
            first.insert(0, node)
            needed.update(node.input)
    passed_on = {name for node in first for name in node.output} & {name for node in second for name in node.input}
    late = {value.name for value in model.graph.output} - {*early}
    return _part(model, first, passed_on | {*early}), _part(model, second, late)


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
