"""Writing results without losing any."""

import json
import os
import re
import unicodedata
import zipfile
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from itertools import takewhile
from pathlib import Path

from cupdisc.errors import InputError

LOG_SUFFIXES = (".log", ".out", ".err", "log.txt")  # A shell may have put these there for this very command.
MAX_UNPACKED_BYTES = 300_000_000
LITTER = {"thumbs.db", "desktop.ini", "__macosx", "@eadir", "$recycle.bin", "system volume information"}
OUTPUT_MARK = "# Written by cupdisc. Results may show patients' eyes: keep them out of git.\n*\n"

Paths = str | Path | Iterable[str | Path]


def as_paths(paths: Paths) -> list[Path]:
    return [Path(paths)] if isinstance(paths, str | Path) else [Path(path) for path in paths]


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
    mark = folder / ".gitignore"
    return mark.is_file() and mark.read_text(encoding="utf-8", errors="replace") == OUTPUT_MARK


def absolute(path: Path) -> Path:
    """Links are not followed, so that names stay those that the user sees."""
    return Path(os.path.normpath(path.absolute()))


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
    if path.parent == path or os.path.lexists(path):
        return path
    parent = as_spelt_on_disk(path.parent)
    alike = _listing(parent, parent.stat().st_mtime_ns).get(_folded(path.name), []) if parent.is_dir() else []
    return parent / alike[0] if len(alike) == 1 else path


@lru_cache(maxsize=64)
def _listing(folder: Path, version: int) -> dict[str, list[str]]:
    names = defaultdict(list)
    for child in folder.iterdir():
        names[_folded(child.name)].append(child.name)
    return names


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()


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


def claim_folder(folder: Path, overwrite: bool = False, inputs: Iterable[Path] = ()) -> None:
    """Make `folder` ours to write in. It must be new or empty, or hold results that may be overwritten."""
    if folder.is_file():
        raise InputError(f"{folder}: is a file. Give --out a folder.")
    if inside := [path for path in inputs if path.resolve().is_relative_to(folder.resolve())]:
        raise InputError(f"{folder}: holds the input {inside[0]}, which could be overwritten. Choose another --out.")
    names = [child.name for child in folder.iterdir()] if folder.exists() else []
    occupied = any(_visible(name) and not name.endswith(LOG_SUFFIXES) for name in names)
    if not is_output_folder(folder) and (occupied or ".gitignore" in names):
        raise InputError(f"{folder}: holds other files, which could be lost. Give --out a new or empty folder.")
    if occupied and not overwrite:
        raise InputError(f"{folder}: already holds results. Choose another --out, or add --overwrite.")
    write_text(folder / ".gitignore", OUTPUT_MARK)
