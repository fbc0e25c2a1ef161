"""Keeping two runs from writing one model."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path

from filelock import FileLock, Timeout

from cupdisc.errors import InputError


@contextmanager
def locked(out: Path) -> Iterator[None]:
    """The system lets go even if we are killed. Of one run's several processes, the first holds it for all."""
    out.parent.mkdir(parents=True, exist_ok=True)
    lock = FileLock(out.with_name(f".{out.name}.lock"), blocking=False)
    try:
        with lock if os.environ.get("RANK", "0") == "0" else nullcontext():
            yield
    except Timeout as error:
        raise InputError(f"{out}: another run is training it. Wait for that, or choose another --out.") from error
