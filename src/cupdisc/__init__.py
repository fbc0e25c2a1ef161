"""Optic disc and cup outlines and measures from fundus photos. Research software, not a medical device."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from cupdisc.errors import InputError
from cupdisc.version import __version__

if TYPE_CHECKING:
    from cupdisc.api.compare import compare
    from cupdisc.api.datasets import check, convert, from_arrays, read_datasets, synthesise
    from cupdisc.api.evaluate import evaluate
    from cupdisc.api.fusions import fuse, fusion_named
    from cupdisc.api.info import info
    from cupdisc.api.load import load
    from cupdisc.api.measure import measure_masks
    from cupdisc.api.predict import demo, draw_report, predict
    from cupdisc.api.raters import compare_raters
    from cupdisc.api.train import train
    from cupdisc.datasets.synthetic import SyntheticRater
    from cupdisc.inference.model import Model
    from cupdisc.inference.result import Result, table

# Imported on first use, so that `cupdisc --help` and each worker load only what they need.
_HOMES = {
    "api.compare": ["compare"],
    "api.datasets": ["check", "convert", "from_arrays", "read_datasets", "synthesise"],
    "api.evaluate": ["evaluate"],
    "api.fusions": ["fuse", "fusion_named"],
    "api.info": ["info"],
    "api.load": ["load"],
    "api.measure": ["measure_masks"],
    "api.predict": ["demo", "draw_report", "predict"],
    "api.raters": ["compare_raters"],
    "api.train": ["train"],
    "datasets.synthetic": ["SyntheticRater"],
    "inference.model": ["Model"],
    "inference.result": ["Result", "table"],
}
__all__ = ["InputError", "__version__", *(name for names in _HOMES.values() for name in names)]


def __getattr__(name: str) -> Any:
    for module, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"cupdisc.{module}"), name)
    raise AttributeError(f"module 'cupdisc' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
