"""Arguments that may be one thing or several."""

from collections.abc import Iterable
from pathlib import Path

Paths = str | Path | Iterable[str | Path]


def as_paths(paths: Paths) -> list[Path]:
    return [Path(paths)] if isinstance(paths, str | Path) else [Path(path) for path in paths]


def as_names(names: str | Iterable[str] | None) -> list[str]:
    return [names] if isinstance(names, str) else list(names or ())
