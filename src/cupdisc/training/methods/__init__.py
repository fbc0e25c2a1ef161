"""Ways to learn from several raters, a file each, behind `Method`. docs/methods.md describes them."""

import importlib
import sys
from pathlib import Path

from cupdisc.errors import InputError
from cupdisc.training.data.batch import Batch
from cupdisc.training.methods.aggnet import AggNet
from cupdisc.training.methods.agnet import AGNet
from cupdisc.training.methods.base import Method, OneOutput, Reading
from cupdisc.training.methods.beal import BEAL
from cupdisc.training.methods.cl import CrowdLayer
from cupdisc.training.methods.cm import ConfusionMatrices
from cupdisc.training.methods.mrnet import MRNet
from cupdisc.training.methods.posal import POSAL
from cupdisc.training.methods.self_calibrated import SelfCalibrated
from cupdisc.training.methods.uecnn import UECNN
from cupdisc.training.methods.vote import Vote
from cupdisc.training.methods.wdnet import WDNet

__all__ = ["METHODS", "Batch", "Method", "OneOutput", "Reading", "method_named"]

METHODS: dict[str, type[Method]] = {
    "self-calibrated": SelfCalibrated,
    "vote": Vote,
    "agnet": AGNet,
    "posal": POSAL,
    "beal": BEAL,
    "wdnet": WDNet,
    "uecnn": UECNN,
    "mrnet": MRNet,
    "cl": CrowdLayer,
    "cm": ConfusionMatrices,
    "aggnet": AggNet,
}


def method_named(name: str) -> type[Method]:
    """One of ours, or `module:Class`. Only a name that the user types is imported, never one from a model's card."""
    if name in METHODS:
        return METHODS[name]
    module, _, attribute = name.partition(":")
    if not (module and attribute):
        raise InputError(f"There is no method {name!r}. Choose from: {', '.join(METHODS)}; or give module:Class.")
    if str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))
    try:
        method = getattr(importlib.import_module(module), attribute)
    except (ImportError, AttributeError) as error:
        raise InputError(f"{name}: {error}. Put {module}.py in the working folder, or install it.") from error
    if not (isinstance(method, type) and issubclass(method, Method)):
        raise InputError(f"{name}: is not a method. Derive it from cupdisc.training.methods.Method.")
    return method
