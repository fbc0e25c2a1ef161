"""Knowing a photo again after it was copied, saved again or resized, without keeping anything that shows it.

A fingerprint is a hash of the file's bytes and 256 bits of its fine pattern. Each bit tells on which side of a fixed
random plane the pattern lies (Charikar's SimHash), so alike patterns share most bits. Model files store these: a
change to the recipe forgets every photo that they trained on.
"""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import cache, lru_cache
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from cupdisc.errors import InputError
from cupdisc.geometry import Floats
from cupdisc.images.depth import to_rgb
from cupdisc.images.photo import Photo
from cupdisc.images.raw import read_raw

SIDE = 64
BITS = 256
MOST_BITS_APART = 24  # Copies lie within about 20, and two photos of one eye from about 25.
BAND_DIGITS = 4  # Alike patterns nearly always agree in some whole band, so only those that do are compared.
FLAT = 0.045  # Grey levels. A picture that is mostly this flat, as a drawing is, looks too much like others.
NOISE = 1  # Grey levels. Fainter detail is mostly that of compression.


def fingerprint(path: Path) -> str:
    """A one-way name for a photo. A damaged or flat one is known by its bytes alone, and a blank or lost one is ""."""
    return _of_file(_fingerprint, path)


def _of_file(name: Callable[[Path, int, int], str], path: Path) -> str:
    try:
        facts = path.stat()
        return name(path, facts.st_size, facts.st_mtime_ns)
    except OSError:
        return ""


class Seen:
    """Fingerprints, of which `in` asks whether any is of the same photo. Those of bytes alone serve too."""

    def __init__(self, fingerprints: Iterable[str] = ()) -> None:
        self._sharing: dict[str, list[str]] = defaultdict(list)
        for known in fingerprints:
            self.add(known)

    def add(self, fingerprint: str) -> None:
        for key in _keys(fingerprint):
            self._sharing[key].append(fingerprint)

    def matches(self, fingerprint: str) -> set[str]:
        candidates = {known for key in _keys(fingerprint) for known in self._sharing.get(key, ())}
        return {known for known in candidates if _same_photo(known, fingerprint)}

    def __contains__(self, fingerprint: str) -> bool:
        return bool(self.matches(fingerprint))

    def has_photo(self, path: Path) -> bool:
        """The very same file is known without decoding it."""
        return _of_file(_digest, path) in self or fingerprint(path) in self


def _keys(fingerprint: str) -> list[str]:
    digest, _, bits = fingerprint.partition("-")
    bands = (f"{start}:{bits[start : start + BAND_DIGITS]}" for start in range(0, len(bits), BAND_DIGITS))
    return [digest, *bands] if digest else []


def _same_photo(one: str, other: str) -> bool:
    (digest, _, bits), (other_digest, _, other_bits) = one.partition("-"), other.partition("-")
    return digest == other_digest or (int(bits, 16) ^ int(other_bits, 16)).bit_count() <= MOST_BITS_APART


@lru_cache(maxsize=50_000)
def _digest(path: Path, *version: int) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:16]


@lru_cache(maxsize=50_000)
def _fingerprint(path: Path, *version: int) -> str:
    digest = _digest(path, *version)
    try:
        raw = read_raw(path, least_side=2 * SIDE)
        if raw.values.ndim == 2 and raw.values.min() == raw.values.max():  # Every scan may have such a slice.
            return ""
        pattern = _pattern(Photo(to_rgb(raw.values), raw.height, raw.width, raw.reduction))
    except InputError:
        return digest
    return digest if pattern is None else f"{digest}-{np.packbits(_planes() @ pattern.ravel() > 0).tobytes().hex()}"


def _pattern(photo: Photo) -> Floats | None:
    """Detail at even contrast, away from the edge of the lit field, which all eyes of one camera share."""
    grey = Image.fromarray(cv2.cvtColor(photo.pixels, cv2.COLOR_RGB2GRAY).astype(np.float32))
    whole = (0, 0, photo.width / photo.reduction, photo.height / photo.reduction)
    small = np.asarray(grey.resize((SIDE, SIDE), Image.Resampling.BILINEAR, whole))
    detail = _blurred(small, 1) - _blurred(small, 1.5)
    contrast = np.sqrt(_blurred(detail**2, 2.25) + NOISE**2)
    inside = _blurred((small > 0.1 * np.percentile(small, 90)).astype(np.float32), 2.25) ** 32
    textured = np.abs(detail[inside > 0.5]) > FLAT
    return detail / contrast * inside if textured.sum() > textured.size / 2 else None


def _blurred(picture: Floats, sigma: float) -> Floats:
    return cv2.GaussianBlur(picture, (0, 0), sigma)


@cache
def _planes() -> Floats:
    """From a hash, as NumPy's random numbers may change between its versions."""
    noise = np.frombuffer(hashlib.shake_128(b"cupdisc").digest(BITS * SIDE**2 // 8), np.uint8)
    return np.unpackbits(noise).reshape(BITS, -1).astype(np.float32) * 2 - 1
