"""Where photos are worked on: in this process, in worker processes, or on a dask cluster."""

import json
import os
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from queue import LifoQueue

from cupdisc.batch.orders import Options, Order, Outcome, Work, failure
from cupdisc.errors import InputError, require_extra
from cupdisc.parallel import cores

SECONDS_A_PHOTO = 120.0
ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"), "1")


@dataclass(frozen=True)
class Pool:
    do: Callable[[Order], Outcome]  # Blocks; call it from `width` threads at once.
    width: int


class Worker:
    """A process that starts when first needed, and again after a photo has hung or crashed it.

    It is started as a module, so a user's script needs no `if __name__ == "__main__"`.
    """

    def __init__(self, program: str, timeout: float) -> None:
        self.program, self.timeout = program, timeout
        self._process: subprocess.Popen[str] | None = None

    def do(self, options: Options, order: Order) -> Outcome:
        if self._process is None:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", self.program],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                encoding="ascii",
                env=os.environ | ONE_THREAD,
            )
        process, line = self._process, ""
        assert process.stdin and process.stdout
        watchdog, began = threading.Timer(self.timeout, process.kill), time.monotonic()
        watchdog.daemon = True
        watchdog.start()
        with suppress(OSError, ValueError):
            print(json.dumps([options, order]), file=process.stdin, flush=True)
            line = process.stdout.readline()
        watchdog.cancel()
        if not line.endswith("\n"):
            self.stop()
            if time.monotonic() - began >= self.timeout:
                return failure("timed_out", f"It took more than {self.timeout:g} seconds. Run again to retry it.")
            return failure("crashed", "The worker died on this photo. Run again to retry it.")
        reply = json.loads(line)
        if "stop" in reply:
            raise InputError(reply["stop"])
        return reply

    def stop(self) -> None:
        process, self._process = self._process, None
        if process:
            with suppress(OSError), process:
                process.kill()


@contextmanager
def processes(program: str, options: Options, count: int, timeout: float) -> Iterator[Pool]:
    workers = [Worker(program, timeout) for _ in range(count)]
    idle: LifoQueue[Worker] = LifoQueue()
    for worker in workers:
        idle.put(worker)

    def do(order: Order) -> Outcome:
        worker = idle.get()
        try:
            return worker.do(options, order)
        finally:
            idle.put(worker)

    try:
        yield Pool(do, count)
    finally:
        for worker in workers:
            worker.stop()


@contextmanager
def here(work: Work, options: Options) -> Iterator[Pool]:
    """For a single photo, which has no others to harm and should not wait for a process to start."""
    yield Pool(lambda order: work(options, order, cores()), 1)


_own = threading.local()


def _on_cluster(program: str, options: Options, order: Order, timeout: float) -> Outcome:
    """Each thread of a dask worker keeps a process, so a bad photo is contained there just as it is here."""
    if not hasattr(_own, "worker"):
        _own.worker = Worker(program, timeout)
    _own.worker.timeout = timeout
    return _own.worker.do(options, order)


@contextmanager
def cluster(program: str, options: Options, address: str, timeout: float) -> Iterator[Pool]:
    require_extra("cluster", "--scheduler", "distributed")
    from distributed import Client, KilledWorker

    try:
        client = Client(address, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"{address}: no dask scheduler answers there ({error}). Check the address.") from error

    def do(order: Order) -> Outcome:
        try:
            return executor.submit(_on_cluster, program, options, order, timeout).result()
        except KilledWorker:
            return failure("crashed", "Several machines died on this photo. Run again to retry it.")

    with client:
        client.wait_for_workers(1)
        executor = client.get_executor(pure=False)
        # Twice the threads keeps each busy while its next order travels.
        yield Pool(do, max(2 * sum(client.nthreads().values()), 32))
