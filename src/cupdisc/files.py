"""Writing results without losing any."""

import json
import os
import re
import stat
import sys
import unicodedata
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache, lru_cache
from itertools import takewhile
from pathlib import Path, PurePosixPath, PureWindowsPath

from cupdisc.errors import InputError

JOURNAL = "journal.sqlite"
LOG_SUFFIXES = (".log", ".out", ".err", "log.txt")  # A shell may have put these there for this very command.
MAX_UNPACKED_BYTES = 300_000_000
LITTER = {"thumbs.db", "desktop.ini", "__macosx", "@eadir", "$recycle.bin", "system volume information"}
OUTPUT_MARK = "# Written by cupdisc. Results may show patients' eyes: keep them out of git.\n*\n"

type Paths = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]


def as_paths(paths: Paths) -> list[Path]:
    return [Path(paths)] if isinstance(paths, str | os.PathLike) else [Path(path) for path in paths]


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a temporary name that becomes `path` only when the block ends well."""
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f"{path.stem}.{os.getpid()}.partial{path.suffix}")
    try:
        yield temporary
    except BaseException:
        temporary.unlink(missing_ok=True)
        raise
    try:
        temporary.replace(path)
    except PermissionError as error:
        raise InputError(
            f"{path}: cannot be replaced; is it open in another program? Close it, then rename {temporary.name} to it."
        ) from error


def write_text(path: Path, text: str) -> None:
    with replacing(path) as temporary:
        temporary.write_text(text, encoding="utf-8", errors="replace")


def write_json(path: Path, value: object) -> None:
    write_text(path, json.dumps(value, indent=2) + "\n")


def is_output_folder(folder: Path) -> bool:
    """By its mark or, as copying often leaves hidden files behind, by a run's journal."""
    mark = folder / ".gitignore"
    marked = mark.is_file() and mark.read_text(encoding="utf-8", errors="replace").startswith(OUTPUT_MARK)
    return marked or _is_journal(folder / JOURNAL)


def _is_journal(path: Path) -> bool:
    return path.is_file() and any((path.parent / name).exists() for name in ("measurements.csv", "run.json"))


def absolute(path: Path) -> Path:
    """Links are not followed, so that names stay those that the user sees."""
    return Path(os.path.normpath(path.absolute()))


def relocated(path: str | Path, then: str | Path, now: str | Path) -> Path:
    """Where `path` is if it has moved together with a folder that was at `then`, perhaps on another system."""
    system = PurePosixPath if str(then).startswith("/") else PureWindowsPath
    old, folder = system(path).parts, system(then).parts
    shared = len(list(takewhile(lambda pair: pair[0] == pair[1], zip(old, folder, strict=False))))
    return absolute(Path(now, *[".."] * (len(folder) - shared), *old[shared:])) if shared else Path(path)


def checksum(content: bytes, before: Sequence[int] = (0, 0)) -> list[int]:
    """A size and a CRC: enough to tell that a file has changed. It carries on from that of what came `before`."""
    return [before[0] + len(content), zlib.crc32(content, before[1])]


def as_text(name: str) -> str:
    """A file's name as people read it, even where the locale cannot decode it."""
    return name if name.isascii() else name.encode("utf-8", "surrogateescape").decode("utf-8", "replace")


def common_folder(folders: Iterable[str]) -> Path:
    levels = zip(*(Path(folder).parts for folder in set(folders)), strict=False)
    return Path(*(names[0] for names in takewhile(lambda names: len(set(names)) == 1, levels)))


def name_under(root: Path, path: str | Path) -> str:
    """A relative name that mirrors the folders below `root`. Where paths share no root, drives become folders."""
    parts = Path(path).parts[len(root.parts) :]
    return "/".join(parts if root.parts else [as_folder_name(parts[0].strip(":\\")), *parts[1:]])


def as_folder_name(text: str) -> str:
    """Any text as one name that no system reads as a path. Different texts stay different."""
    return re.sub(r'[%/\\:*?"<>|\x00-\x1f]|^[. ]|[. ]$', lambda match: f"%{ord(match[0]):02X}", text) or "%"


def as_spelt_on_disk(path: Path) -> Path:
    """A path typed on Windows or macOS may differ from the file's in letter case, or in how accents are composed."""
    if sys.getfilesystemencoding() == "ascii":  # Such a locale cannot encode accents, which disks hold as UTF-8.
        path = Path(os.fsdecode(str(path).encode("utf-8", "surrogateescape")))
    if path.parent == path or os.path.lexists(path):
        return path
    parent = as_spelt_on_disk(path.parent)
    alike = _listing(parent, parent.stat().st_mtime_ns).get(folded(path.name), []) if parent.is_dir() else []
    return parent / alike[0] if len(alike) == 1 else path


@lru_cache(maxsize=64)
def _listing(folder: Path, version: int) -> dict[str, list[str]]:
    names = defaultdict(list)
    for child in folder.iterdir():
        names[folded(child.name)].append(child.name)
    return names


def folded(name: str) -> str:
    """As Windows and macOS compare names."""
    return unicodedata.normalize("NFC", as_text(name)).casefold()


def open_archive(path: Path, limit: int = MAX_UNPACKED_BYTES) -> zipfile.ZipFile:
    """A zip that is safe to unpack in memory."""
    try:
        archive = zipfile.ZipFile(path)
    except zipfile.BadZipFile as error:
        raise InputError(f"{path}: is damaged, or not of the kind that its name says. Export it again.") from error
    if sum(member.file_size for member in archive.infolist()) > limit:
        archive.close()
        raise InputError(
            f"{path}: unpacks to more than the limit of {limit // 10**6} MB. Export it in parts, without photos."
        )
    return archive


def visible_files(folder: Path) -> Iterator[Path]:
    """Every file below `folder` in order, without systems' litter or our own results."""
    seen = set()
    for parent, folders, names in os.walk(folder, onerror=_unlistable, followlinks=True):
        here = Path(parent)
        if here.resolve() in seen or (here != folder and is_output_folder(here)):
            folders.clear()
            continue
        seen.add(here.resolve())
        folders[:] = sorted(filter(_visible, folders))
        yield from (here / name for name in sorted(filter(_visible, names)))


def _visible(name: str) -> bool:
    return not name.startswith((".", "~$")) and name.lower() not in LITTER


def _unlistable(error: OSError) -> None:
    raise InputError(f"{error.filename}: cannot be listed ({error.strerror}). Check its permissions and its drive.")


def claim_folder(folder: Path, overwrite: bool = False, inputs: Iterable[str | Path] = ()) -> None:
    """Make `folder` ours to write in. It must be new or empty, or hold results that may be overwritten.

    It may hold none of the `inputs`, which are all that the command reads.
    """
    if folder.is_file():
        raise InputError(f"{folder}: is a file. Give --out a folder.")
    if inside := folder.exists() and next(_inside(folder, inputs), None):
        raise InputError(f"{folder}: holds the input {inside}, which could be overwritten. Choose another --out.")
    names = [child.name for child in folder.iterdir()] if folder.exists() else []
    occupied = any(_visible(name) and not name.endswith(LOG_SUFFIXES) for name in names)
    if not is_output_folder(folder) and (occupied or ".gitignore" in names):
        raise InputError(f"{folder}: holds other files, which could be lost. Give --out a new or empty folder.")
    if occupied and not overwrite:
        raise InputError(f"{folder}: already holds results. Choose another --out, or add --overwrite.")
    if ".gitignore" not in names:
        write_text(folder / ".gitignore", OUTPUT_MARK)


def _inside(folder: Path, paths: Iterable[str | Path]) -> Iterator[str | Path]:
    """Those that are in `folder`, by any link or spelling. Each file and each parent is looked up once."""
    ours, real = folder.stat(), os.path.realpath(folder)

    @cache
    def within(place: str) -> bool:
        parent, name = os.path.split(place)
        if name == "..":
            return within(os.path.realpath(place))
        with suppress(OSError):
            facts = os.lstat(place)
            if place == real or (facts.st_ino and os.path.samestat(facts, ours)):  # Some drives number no files.
                return True
            if stat.S_ISLNK(facts.st_mode) and (target := os.path.realpath(place)) != place and within(target):
                return True
        return parent != place and within(parent)

    here = str(Path.cwd())
    return (path for path in paths if within(os.path.join(here, path)))  # noqa: PTH118 (it is run for every input)
