"""Where photos are worked on: in this process, in worker processes, or on a dask cluster."""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import count
from queue import SimpleQueue

from cupdisc.batch.orders import Options, Order, Outcome, Work, failure
from cupdisc.batch.processes import Worker
from cupdisc.errors import InputError, require_extra
from cupdisc.parallel import cores

SECONDS_A_PHOTO = 120.0
CALLS_A_WORKER = 2


@dataclass(frozen=True)
class Pool:
    do: Callable[[list[Order]], list[Outcome]]  # Blocks; call it from `width` threads at once.
    width: int


@contextmanager
def processes(workers: Sequence[Worker], options: Options, timeout: float) -> Iterator[Pool]:
    free: SimpleQueue[Worker] = SimpleQueue()
    for worker in [*workers] * CALLS_A_WORKER:
        free.put(worker)

    def do(orders: list[Order]) -> list[Outcome]:
        worker = free.get()
        try:
            return worker.do(options, orders, timeout)
        finally:
            free.put(worker)

    try:
        yield Pool(do, free.qsize())
    finally:
        for worker in workers:
            worker.close()


@contextmanager
def here(work: Work, options: Options) -> Iterator[Pool]:
    """For a single photo, which has no others to harm and should not wait for a process to start."""
    yield Pool(lambda orders: work(options, orders, cores()), 1)


_own, _numbers = threading.local(), count()


def _on_cluster(program: str, options: Options, orders: list[Order], timeout: float) -> list[Outcome]:
    """Each thread of a dask worker keeps a process, so a bad photo is contained there just as it is here."""
    if not hasattr(_own, "worker"):
        _own.worker = Worker(program, next(_numbers))
    return _own.worker.do(options, orders, timeout)


@contextmanager
def cluster(program: str, options: Options, address: str, timeout: float) -> Iterator[Pool]:
    require_extra("cluster", "--scheduler", "distributed")
    from distributed import Client, KilledWorker

    try:
        client = Client(address, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"{address}: no dask scheduler answers there ({error}). Check the address.") from error

    def do(orders: list[Order]) -> list[Outcome]:
        try:
            return executor.submit(_on_cluster, program, options, orders, timeout).result()
        except KilledWorker:
            if len(orders) > 1:
                return [outcome for order in orders for outcome in do([order])]
            return [failure("crashed", "Several machines died on this photo. Run again to retry it.")]

    with client:
        client.wait_for_workers(1)
        executor = client.get_executor(pure=False)
        # Twice the threads keeps each busy while its next order travels.
        yield Pool(do, max(2 * sum(client.nthreads().values()), 32))
