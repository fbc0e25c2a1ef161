"""Work on all the cores that we are granted."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

Item = TypeVar("Item")
Done = TypeVar("Done")


def cores() -> int:
    """The fewest of those that we may run on, that a container's quota pays for, and that Slurm granted."""
    from loky import cpu_count

    granted = os.environ.get("SLURM_CPUS_PER_TASK", "")
    return max(min(cpu_count(), int(granted)), 1) if granted.isdigit() else cpu_count()


def in_parallel(work: Callable[[Item], Done], items: Iterable[Item], workers: int | None = None) -> Iterator[Done]:
    """`map` on threads, in order, with few results held at a time."""
    workers = workers or cores()
    pool = ThreadPoolExecutor(workers)
    pending: deque[Future[Done]] = deque()
    try:
        for item in items:
            pending.append(pool.submit(work, item))
            if len(pending) > 8 * workers:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(wait=False, cancel_futures=True)  # After an error or Ctrl-C, do not wait for the rest.
