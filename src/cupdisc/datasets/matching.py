"""Finding the photo that a mask's or an export's name stands for."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path, PurePosixPath

from cupdisc.datasets.records import Choices, Findings, Source
from cupdisc.datasets.sources import LabelImage, MaskPair
from cupdisc.errors import InputError

UPLOAD_PREFIX = re.compile(r"^[0-9a-f]{8}-")  # Label Studio's.
TAG = re.compile(r"(.+?)[ _.-]+(mask|seg|segmentation|labels?|gt|roiset|disc|disk|cup)")
STRUCTURE_WORDS = {"disc": "disc", "disk": "disc", "cup": "cup"}


def _parts(name: str) -> tuple[str, ...]:
    return PurePosixPath(unicodedata.normalize("NFC", name).replace("\\", "/").lower()).parts


def _stem(name: str) -> str:
    return PurePosixPath(name.removesuffix(".gz")).stem


class PhotoFinder:
    def __init__(self, photos: Iterable[Path]) -> None:
        self.photos = list(photos)
        self._named: dict[str, list[Path]] = defaultdict(list)
        for photo in self.photos:
            name = _parts(photo.name)[0]
            for key in {name, _stem(name), _stem(name).replace(" ", "_")}:
                self._named[key].append(photo)

    def find(self, name: str) -> tuple[Path, str]:
        """The photo, and the structure that the name's last word adds to it, if any."""
        *folders, file = _parts(name) or ("",)
        tagged = TAG.fullmatch(_stem(file))
        tries = [
            (file, ""),
            (_stem(file), ""),
            (UPLOAD_PREFIX.sub("", file), ""),
            (_stem(UPLOAD_PREFIX.sub("", file)), ""),
        ]
        for key, word in [*tries, *([tagged.groups()] if tagged else [])]:
            if candidates := self._named.get(key):
                return _closest(candidates, folders, name), STRUCTURE_WORDS.get(word, "")
        raise InputError(f"no photo is named like {name}. Put it among the photos, or rename it.")


def _closest(candidates: list[Path], folders: list[str], name: str) -> Path:
    """Photos of one name are told apart by the folders that they share with it."""
    ours = [folder for folder in folders if folder not in STRUCTURE_WORDS][::-1]

    def shared(photo: Path) -> int:
        pairs = zip(_parts(photo.parent.as_posix())[::-1], ours, strict=False)
        return next((depth for depth, (a, b) in enumerate(pairs) if a != b), len(ours))

    best = sorted(candidates, key=shared, reverse=True)
    if len(best) > 1 and shared(best[0]) == shared(best[1]):
        raise InputError(f"{name} could be {best[0]} or {best[1]}. Give the photos different names.")
    return best[0]


def masks_by_photo(
    files: Iterable[Path], folder: Path, finder: PhotoFinder, choices: Choices, findings: Findings
) -> dict[Path, Source]:
    """One rater's mask files: `x.png`, or `x_disc.png` with `x_cup.png`, or `disc/x.png` with `cup/x.png`."""
    found: dict[Path, dict[str, Path]] = defaultdict(dict)
    for path in files:
        name = path.relative_to(folder).as_posix()
        try:
            photo, structure = finder.find(name)
        except InputError as error:
            findings.errors.append(f"{path}: {error}")
            continue
        structure = structure or next(
            (STRUCTURE_WORDS[part] for part in _parts(name)[:-1] if part in STRUCTURE_WORDS), ""
        )
        if (other := found[photo].setdefault(structure, path)) != path:
            findings.errors.append(f"{path} and {other}: are both masks of {photo.name}. Keep one.")
    sources: dict[Path, Source] = {}
    for photo, masks in found.items():
        if masks.keys() == {""}:
            sources[photo] = LabelImage(masks[""])
        elif "disc" in masks and "" not in masks:
            sources[photo] = MaskPair(masks["disc"], masks.get("cup"), choices.missing_cup)
        else:
            findings.errors.append(
                f"{' and '.join(map(str, masks.values()))}: give one label image, or a disc with its cup."
            )
    return sources
