"""Reading and writing the zip."""

import hashlib
import json
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, replace
from pathlib import Path

from cupdisc.errors import InputError
from cupdisc.files import replacing
from cupdisc.modelfile.card import FORMAT_VERSION, Card
from cupdisc.modelfile.migrations import digest, up_to_date

BUNDLED = Path(__file__).parents[1] / "data" / "bundled.cupdisc"
CARD = "card.json"
MAX_CARD_BYTES = 30_000_000
MAX_PART_BYTES = 400_000_000


def model_path(model: str | Path | None) -> Path:
    return BUNDLED if model is None or str(model) == "bundled" else Path(model)


def write_model(path: Path, card: Card, parts: Mapping[str, bytes]) -> Card:
    checksums = {name: hashlib.sha256(data).hexdigest() for name, data in parts.items()}
    card = replace(
        card,
        checksums=checksums,
        identity=digest([checksums, card.rater_noise, card.task, card.framing, card.error_scale]),
    )
    with replacing(path) as temporary, zipfile.ZipFile(temporary, "w") as archive:
        for name, data in {CARD: json.dumps(asdict(card)).encode(), **parts}.items():
            archive.writestr(zipfile.ZipInfo(name), data)  # Undated, so that a repeated run gives the same bytes.
    return card


def read_card(path: Path) -> Card:
    with _opened(path) as archive:
        fields = json.loads(_read(archive, CARD, MAX_CARD_BYTES))
        if fields["format_version"] > FORMAT_VERSION:
            raise InputError(f"{path}: is in a newer format than this cupdisc knows. Upgrade cupdisc.")
        return Card(**up_to_date(fields))


def read_part(path: Path, card: Card, name: str) -> bytes:
    with _opened(path) as archive:
        data = _read(archive, name, MAX_PART_BYTES)
        if hashlib.sha256(data).hexdigest() != card.checksums[name]:
            raise ValueError(f"{name} does not match its checksum")
        return data


def read_graphs(path: Path, card: Card) -> dict[str, bytes]:
    return {name: read_part(path, card, name) for name in card.checksums if name.endswith(".onnx")}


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
