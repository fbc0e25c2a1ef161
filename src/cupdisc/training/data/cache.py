"""Arrays kept on disk for one training run, so that memory does not grow with the photos."""

import tempfile
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

type Load = Callable[[], NDArray[Any]]


class Cache:
    def __init__(self, file: IO[bytes]) -> None:
        self._file, self._lock = file, threading.Lock()

    def keep(self, array: NDArray[Any]) -> Load:
        with self._lock:
            start = self._file.seek(0, 2)
            self._file.write(array.tobytes())
            self._file.flush()
        return partial(self._load, start, array.shape, array.dtype)

    def _load(self, start: int, shape: tuple[int, ...], dtype: np.dtype[Any]) -> NDArray[Any]:
        # Mapped, because the loader's processes share the file's position.
        return np.array(np.memmap(self._file, dtype, "r", start, shape))


@contextmanager
def private_cache() -> Iterator[Cache]:
    """It holds patients' pictures, so it is a nameless file: the system removes it even if we are killed."""
    with tempfile.TemporaryFile() as file:
        yield Cache(file)
