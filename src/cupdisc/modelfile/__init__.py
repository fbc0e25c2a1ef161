"""The model file: one zip of a JSON card, ONNX graphs and safetensors weights. Opening one runs none of it."""

from cupdisc.modelfile.archive import BUNDLED, model_path, read_card, read_graphs, read_part, write_model
from cupdisc.modelfile.card import EVIDENCE, FIRST_PASS, LOCATOR, RECURRENCES, WEIGHTS, Card

__all__ = [
    *("BUNDLED", "EVIDENCE", "FIRST_PASS", "LOCATOR", "RECURRENCES", "WEIGHTS", "Card"),
    *("model_path", "read_card", "read_graphs", "read_part", "write_model"),
    "BUNDLED",
    "model_path",
    "read_card",
    "read_graphs",
    "read_part",
    "write_model",
    "Card",
    "EVIDENCE",
    "FIRST_PASS",
    "LOCATOR",
    "RECURRENCES",
    "WEIGHTS",
]
