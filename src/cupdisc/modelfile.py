"""The model file: one zip of a JSON card, ONNX graphs and safetensors weights. Opening one runs none of it."""

import hashlib
import json
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from cupdisc.errors import InputError
from cupdisc.files import replacing
from cupdisc.version import __version__

FORMAT_VERSION = 1
BUNDLED = Path(__file__).parent / "data" / "bundled.cupdisc"
CARD, WEIGHTS = "card.json", "weights.safetensors"
GRAPHS = LOCATOR, GLANCE, READING = "locator.onnx", "glance.onnx", "reading.onnx"
MAX_CARD_BYTES = 30_000_000
MAX_PART_BYTES = 400_000_000


@dataclass(frozen=True)
class Card:
    """All that is known of a model. People pass models on, so it holds no path and no patient's id."""

    method: str
    raters: list[str]  # As `dataset/rater`, in the order of the network's heads.
    default_panel: list[str]  # Names of raters or data sets.
    crop_size: int  # The segmenter sees this many pixels...
    crop_diameters: float  # ...across this many disc diameters.
    view_size: int  # The locator's picture.
    rater_noise: dict[str, float]  # By data set: the scale of a rater's ratio about its prediction, per unit of doubt.
    usual_look: list[float]  # The mean of the training photos' looks...
    look_whitening: list[list[float]]  # ...and the matrix that puts unfamiliar ones beyond a distance of 1.
    data: dict[str, dict[str, int]]  # By data set: photos and outlines trained and calibrated on.
    trained_on: list[str]  # Fingerprints, with those of the model that it started from.
    calibrated_on: list[str]
    settings: dict[str, Any]
    terms: str
    scores: dict[str, dict[str, float]] = field(default_factory=dict)  # By data set, on the calibration photos.
    history: list[dict[str, float]] = field(default_factory=list)  # Loss and validation Dice along the way.
    checksums: dict[str, str] = field(default_factory=dict)  # SHA-256 of each other part.
    made_by: str = f"cupdisc {__version__}"
    format_version: int = FORMAT_VERSION

    @property
    def identity(self) -> str:
        """Differs between any two models that could give different results."""
        return hashlib.sha256(json.dumps([self.checksums, self.rater_noise]).encode()).hexdigest()[:16]


def model_path(model: str | Path | None) -> Path:
    return BUNDLED if model is None or str(model) == "bundled" else Path(model)


def write_model(path: Path, card: Card, parts: Mapping[str, bytes]) -> Card:
    card = replace(card, checksums={name: hashlib.sha256(data).hexdigest() for name, data in parts.items()})
    with replacing(path) as temporary, zipfile.ZipFile(temporary, "w") as archive:
        for name, data in {CARD: json.dumps(asdict(card)).encode(), **parts}.items():
            archive.writestr(zipfile.ZipInfo(name), data)  # Undated, so that a repeated run gives the same bytes.
    return card


def read_card(path: Path) -> Card:
    with _opened(path) as archive:
        fields = json.loads(_read(archive, CARD, MAX_CARD_BYTES))
        if fields["format_version"] > FORMAT_VERSION:
            raise InputError(f"{path}: is in a newer format than this cupdisc knows. Upgrade cupdisc.")
        return Card(**fields)


def read_part(path: Path, card: Card, name: str) -> bytes:
    with _opened(path) as archive:
        data = _read(archive, name, MAX_PART_BYTES)
        if hashlib.sha256(data).hexdigest() != card.checksums[name]:
            raise ValueError(f"{name} does not match its checksum")
        return data


def _read(archive: zipfile.ZipFile, name: str, limit: int) -> bytes:
    if archive.getinfo(name).file_size > limit:
        raise ValueError(f"{name} is over the limit of {limit // 10**6} MB")
    with archive.open(name) as part:
        return part.read(limit)


@contextmanager
def _opened(path: Path) -> Iterator[zipfile.ZipFile]:
    try:
        with zipfile.ZipFile(path) as archive:
            yield archive
    except OSError as error:
        raise InputError(f"{path}: the model cannot be opened ({error.strerror}). Check the path.") from error
    except (zipfile.BadZipFile, zlib.error, EOFError, KeyError, TypeError, ValueError, RuntimeError) as error:
        raise InputError(f"{path}: is damaged, or not a cupdisc model ({error}). Copy or train it again.") from error
