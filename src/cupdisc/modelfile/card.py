"""All that is known of a model."""

from dataclasses import dataclass, field
from typing import Any

from cupdisc.version import __version__

FORMAT_VERSION = 2
WEIGHTS = "weights.safetensors"
LOCATOR = "locator.onnx"  # Only where the task needs one.
FIRST_PASS, RECURRENCES = "glance.onnx", "reading.onnx"
EVIDENCE = "evidence.onnx"  # Only where the method takes real outlines.


@dataclass(frozen=True)
class Card:
    """People pass models on, so it holds no path and no patient's id."""

    task: dict[str, Any]
    method: str
    raters: list[str]  # As `dataset/rater`, in the order of the network's heads.
    default_panel: list[str]  # Names of raters or data sets.
    framing: dict[str, float]  # The task's own settings.
    # By data set, for each quantity: the scale of a rater's value about its prediction, per unit of uncertainty.
    rater_noise: dict[str, list[float]]
    usual_appearance: list[float]  # The mean of the training pictures' appearance...
    whitening: list[list[float]]  # ...and the matrix that puts unfamiliar ones beyond a distance of 1.
    data: dict[str, dict[str, int]]  # By data set: photos and outlines trained and calibrated on.
    trained_on: list[str]  # Fingerprints, with those of the model that it started from.
    calibrated_on: list[str]
    settings: dict[str, Any]  # Its `shape` says how to build the network.
    terms: str
    error_scale: float = 1.0  # Real errors over those that the task would expect, on the validation photos.
    scores: dict[str, dict[str, float]] = field(default_factory=dict)  # By data set, on the validation photos.
    history: list[dict[str, float]] = field(default_factory=list)  # Loss and Dice along the way.
    checksums: dict[str, str] = field(default_factory=dict)  # SHA-256 of each other part.
    identity: str = ""  # Differs between any two models that could give different results.
    made_by: str = f"cupdisc {__version__}"
    format_version: int = FORMAT_VERSION
