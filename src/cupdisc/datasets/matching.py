"""Finding the photo that a mask's, an export's or a table's name stands for."""

import filecmp
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path, PurePosixPath
from urllib.parse import unquote

from cupdisc.datasets.labelling import as_word
from cupdisc.datasets.records import Choices, Dataset, Findings, Source
from cupdisc.datasets.sources import LabelImage, MaskFiles
from cupdisc.errors import InputError
from cupdisc.files import absolute, as_spelt_on_disk, common_folder
from cupdisc.images.painted import MASK_SUFFIXES
from cupdisc.task import Task

MASK_WORDS = "mask|seg|segmentation|labels?|gt|pred|prediction|roiset"
EXTENSION = re.compile(f"(?<=.)({'|'.join(map(re.escape, (*MASK_SUFFIXES, '.json', '.zip', '.roi')))})$")
# These say what kind of file is in them, and not whose it is.
KIND_FOLDER = re.compile(r"(photo|image|img|mask|label|annotation|seg|segmentation|pred|prediction)s?(tr|ts)?|gt")
UPLOAD_FOLDER = re.compile(r"(^|.*/)upload/\d+/")  # Label Studio's own, as is the prefix, unless that is a date.
UPLOAD_PREFIX = re.compile(r"(?!(19|20)\d\d[01]\d[0-3]\d)[0-9a-f]{8}(-|__)(?P<name>.+)")
ROBOFLOW_NAME = re.compile(r"(?P<name>.+?)(_(jpe?g|png|bmp|tiff?|webp))?\.rf\.\w{16,}")
NNUNET_CHANNEL = "_0000"

type Folders = tuple[str, ...]
type Key = tuple[str, str]  # Who spells it so, or nobody in particular, and a file's name.


def _plain(name: str) -> str:
    return unicodedata.normalize("NFC", name).replace("\N{NO-BREAK SPACE}", " ").replace("\\", "/").lower()


def _parts(name: str) -> Folders:
    return tuple(part for part in _plain(name).split("/") if part not in ("", ".", ".."))


def stem_of(name: str) -> str:
    """In lower case. Only a known extension goes: the end of `p1.od` or of a DICOM UID is part of the name."""
    return EXTENSION.sub("", PurePosixPath(_plain(name)).name)


def any_of(words: Iterable[str]) -> str:
    """A pattern for any spelling of these `as_word`s."""
    return "|".join(r"[\s_-]+".join(map(re.escape, word.split("_"))) for word in sorted(words, key=len, reverse=True))


def untagged(stem: str, words: Iterable[str]) -> tuple[str, str] | None:
    """The photo's part of a name such as `a_mask`, and its last word, which may also be one of `words`."""
    tagged = re.fullmatch(f"(.+?)[ _.-]+({any_of(words)}|{MASK_WORDS})", stem)
    return tagged and (tagged[1], tagged[2])


def _series(folder: str) -> str:
    return re.sub(r"\d+", "0", folder)


def _hyphenated(stem: str) -> str:
    return re.sub(r"[\W_]+", "-", stem).strip("-")


def _keys_of_photo(file: str) -> set[Key]:
    stem = stem_of(file)
    uploaded = {re.sub(r"[^-\w.]", "", name.strip().replace(" ", "_")) for name in (file, stem)}
    return {
        ("", file),
        ("", stem),
        ("spaceless", stem.replace(" ", "_")),
        ("nnunet", stem.removesuffix(NNUNET_CHANNEL)),
        ("roboflow", _hyphenated(stem)),
        *(("upload", name) for name in uploaded),
    }


def _keys_of_name(file: str, words: Mapping[str, int]) -> Iterator[tuple[Key, int | None]]:
    """The likeliest first, each with the structure that the name adds."""
    stem = stem_of(file)
    yield ("", file), None
    tagged = untagged(stem, words)
    for name, word in [(stem, ""), *([tagged] if tagged else [])]:
        keys = [(speller, name) for speller in ("", "spaceless", "nnunet")]
        if upload := UPLOAD_PREFIX.fullmatch(name):
            keys += [("upload", upload["name"] + file[len(stem) :]), ("upload", upload["name"])]
        if roboflow := ROBOFLOW_NAME.fullmatch(name):
            keys.append(("roboflow", _hyphenated(roboflow["name"])))
        yield from ((key, words.get(as_word(word))) for key in keys)


class PhotoFinder:
    """A name fits a photo if one's path is the end of the other's. The photo's path starts at `root`."""

    def __init__(self, photos: Iterable[Path], task: Task, root: Path | None = None) -> None:
        self.photos, self.task, self._words = list(photos), task, task.labelling().words
        self._root = root or common_folder(str(photo.parent) for photo in self.photos)
        self._at: dict[tuple[Key, Folders], list[Path]] = defaultdict(list)  # By all its folders below the root.
        self._under: dict[tuple[Key, Folders], list[Path]] = defaultdict(list)  # By any number of its last folders.
        self._root_names = self._telling(_parts(self._root.as_posix()))[-1:]
        self._known, inner = dict.fromkeys(self.photos), set[str]()
        for photo in self._known:
            *above, file = _parts(photo.as_posix())
            own = _parts("/".join(photo.parent.parts[len(self._root.parts) :]))
            inner.update(self._telling(own))
            ends = {path[cut:] for path in (tuple(above), self._telling(tuple(above))) for cut in range(len(path) + 1)}
            for key in _keys_of_photo(file):
                for folders in {own, self._telling(own)}:
                    self._at[key, folders].append(photo)
                for folders in ends:
                    self._under[key, folders].append(photo)
        self._series = {_series(folder) for folder in (*inner, *self._telling(_parts(self._root.name)))}

    def __contains__(self, photo: Path) -> bool:
        return photo in self._known

    @classmethod
    def of(cls, dataset: Dataset) -> PhotoFinder:
        """The root is the folder that the photos were given in, or else the one that holds them and their manifest."""
        photos = [record.photo for record in dataset.records]
        shared = common_folder(str(photo.parent) for photo in photos)
        given = (absolute(path if path.is_dir() else path.parent) for path in dataset.inputs)
        roots = [common_folder([str(shared), str(folder)]) for folder in given]
        return cls(photos, dataset.task, max(roots, key=lambda root: len(root.parts), default=shared))

    def find(self, name: str) -> tuple[Path, int | None]:
        """The photo, and the structure that the name's last word adds to it, if any."""
        *folders, file = _parts(UPLOAD_FOLDER.sub("", _plain(name))) or ("",)
        namesake = None
        for key, structure in _keys_of_name(file, self._words):
            if not (namesakes := self._under.get((key, ()))):
                continue
            # An upload has lost its folders, so it may be any photo of that name.
            fitting = namesakes if key[0] == "upload" and not folders else self._fitting(key, tuple(folders))
            if len(fitting) > 1:
                raise InputError(
                    f"{name} could be {fitting[0]} or {fitting[1]}. Name its folder too, or rename the photos."
                )
            if fitting:
                return fitting[0], structure
            namesake = namesake or namesakes[0]
        if namesake:
            raise InputError(
                f"no photo is named like {name}: {namesake} is in another folder. If it is meant, make the two agree."
            )
        raise InputError(f"no photo is named like {name}. Put it among the photos, or rename it.")

    def structure_in(self, folders: Folders) -> int | None:
        """The structure that one of these folders is named after."""
        names = (as_word(unquote(folder)) for folder in folders)
        return next((self._words[name] for name in names if name in self._words), None)

    def _telling(self, folders: Folders) -> Folders:
        return tuple(name for name in folders if not KIND_FOLDER.fullmatch(name) and self.structure_in((name,)) is None)

    def _fitting(self, key: Key, folders: Folders) -> list[Path]:
        telling = self._telling(folders)
        for path in (folders, telling):
            if found := self._at.get((key, path)) or self._under.get((key, path)):
                return found
        for cut, old_root in enumerate(telling, 1):
            if found := self._at.get((key, telling[cut:])):
                return [] if self._is_elsewhere(old_root, found[0]) else found
        return []

    def _is_elsewhere(self, folder: str, photo: Path) -> bool:
        """Whether a name's extra folder is another patient's or site's, and not what the root was once called."""
        if folder in self._root_names:
            return False
        twin = as_spelt_on_disk(self._root.parent.joinpath(folder, *photo.parts[len(self._root.parts) :]))
        return _series(folder) in self._series or (twin.is_file() and not filecmp.cmp(twin, photo, shallow=False))


def masks_by_photo(
    files: Iterable[Path], folder: Path, finder: PhotoFinder, choices: Choices, findings: Findings
) -> dict[Path, Source]:
    """One rater's mask files: `x.png`, or for each structure `x_STRUCTURE.png` or `STRUCTURE/x.png`."""
    found: dict[Path, dict[int | None, Path]] = defaultdict(dict)
    disputed = set()
    for path in files:
        name = path.relative_to(folder).as_posix()
        try:
            photo, structure = finder.find(name)
        except InputError as error:
            findings.errors.append(f"{path}: {error}")
            continue
        structure = finder.structure_in(_parts(name)[:-1]) if structure is None else structure
        if (other := found[photo].setdefault(structure, path)) != path:
            findings.errors.append(
                f"{path} and {other}: are both masks of {photo.name}. Keep one, or give each rater's folder by itself."
            )
            disputed.add(photo)
    sources: dict[Path, Source] = {}
    structures = finder.task.structures
    for photo, masks in found.items():
        if photo in disputed:
            continue
        if masks.keys() == {None}:
            sources[photo] = LabelImage(masks[None])
        elif None not in masks and masks.keys() >= set(range(finder.task.required)):
            sources[photo] = MaskFiles(tuple(masks.get(index, choices.missing) for index in range(len(structures))))
        else:
            findings.errors.append(
                f"{' and '.join(map(str, masks.values()))}: give one label image, or a {' with its '.join(structures)}."
            )
    return sources
