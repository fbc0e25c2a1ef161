"""Work on all the cores that we are granted."""

import math
import os
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

type Staged[Done] = Generator[None, None, Done]  # A job that pauses between stages, so several can go `in_step`.

GPUS, NO_GPU = "CUDA_VISIBLE_DEVICES", "-1"
CGROUP = Path("/sys/fs/cgroup")
CPU_QUOTAS = ([CGROUP / "cpu.max"], [CGROUP / "cpu/cpu.cfs_quota_us", CGROUP / "cpu/cpu.cfs_period_us"])


def cores() -> int:
    """The fewest of those that we may run on, that a container's quota pays for, and that Slurm granted."""
    counts = [len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1]
    for files in CPU_QUOTAS:
        with suppress(OSError, ValueError):
            quota, period = " ".join(file.read_text(encoding="ascii") for file in files).split()
            counts.append(math.ceil(int(quota) / int(period)))
    with suppress(KeyError, ValueError):
        counts.append(int(os.environ["SLURM_CPUS_PER_TASK"]))
    return min(count for count in counts if count > 0)


def keep_memory() -> None:
    """The GNU allocator hands each photo's memory back to the system, to be zeroed again for the next.

    It stops doing so for blocks up to the largest that it has seen freed, if that is under 32 MB (`man mallopt`).
    """
    bytes(2**25 - 2**13)


def in_step[Done](jobs: Sequence[Staged[Done]]) -> list[Done]:
    """Take turns at each `yield`. A stage that runs several times in a row finds its code in the processor's cache."""
    done: dict[int, Done] = {}
    while len(done) < len(jobs):
        for place in [place for place in range(len(jobs)) if place not in done]:
            try:
                next(jobs[place])
            except StopIteration as end:
                done[place] = end.value
    return [done[place] for place in range(len(jobs))]


def in_parallel[Item, Done](
    work: Callable[[Item], Done], items: Iterable[Item], workers: int | None = None
) -> Iterator[Done]:
    """`map` on threads, in order, with few results held at a time."""
    from threadpoolctl import threadpool_limits

    keep_memory()
    workers = workers or cores()
    # NumPy's own threads would spin on the cores that ours need.
    pool, limits = ThreadPoolExecutor(workers), threadpool_limits(1, "blas")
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
        limits.restore_original_limits()
