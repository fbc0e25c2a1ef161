"""Worker processes, as a run sees them. It imports little, so that one can start while the run's own modules load."""

import json
import math
import os
import subprocess
import sys
import time
from contextlib import suppress
from threading import Lock, Thread
from typing import Any

from cupdisc.batch.orders import Options, Order, Outcome, failure
from cupdisc.errors import InputError
from cupdisc.parallel import GPUS, NO_GPU
from cupdisc.progress import log

ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"), "1")
SECONDS_BETWEEN_CHECKS = 0.2


class Worker:
    """A process that starts when first needed, and again after a photo has hung or crashed it.

    It is started as a module, so a user's script needs no `if __name__ == "__main__"`. Two threads may give it orders
    at once, so that it has the next at hand.
    """

    def __init__(self, program: str, number: int) -> None:
        self.program, self.number = program, number
        self._process: subprocess.Popen[str] | None = None
        self._options: Options | None = None  # Those that the process has.
        self._deadline, self._closed = math.inf, False
        self._sending, self._receiving = Lock(), Lock()

    def start(self) -> subprocess.Popen[str]:
        if self._process is None:
            if self._closed:
                raise InputError("The run has stopped.")
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", self.program],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                encoding="ascii",
                env=dict(os.environ) | ONE_THREAD | gpu_for(self.number),
            )
            Thread(target=self._watch, args=[self._process], daemon=True).start()
        return self._process

    def do(self, options: Options, orders: list[Order], timeout: float) -> list[Outcome]:
        """After a fault, each of several is tried alone, so that only the photo that caused it is lost."""
        reply = self._ask(options, orders, timeout)
        for level, message in reply.get("log", ()):
            log.log(level, "%s", message)
        if "stop" in reply:
            raise InputError(reply["stop"])
        if "outcomes" in reply:
            return reply["outcomes"]
        if len(orders) == 1:
            return [failure(*reply["fault"])]
        return [outcome for order in orders for outcome in self.do(options, [order], timeout)]

    def _ask(self, options: Options, orders: list[Order], timeout: float) -> dict[str, Any]:
        with self._sending:
            process = self._process
            if process and self._options == options:
                _tell(process, orders)
            else:
                process = None
            self._receiving.acquire()
            try:
                if process is None or process is not self._process:  # The orders before these may have ended it.
                    process = self._started_with(options)
                    _tell(process, orders)
            except BaseException:
                self._receiving.release()
                raise
        try:
            return self._receive(process, timeout)
        finally:
            self._receiving.release()

    def close(self) -> None:
        self._closed = True
        self._stop()

    def _started_with(self, options: Options) -> subprocess.Popen[str]:
        if self._options:
            self._stop()
        _tell(process := self.start(), options)
        self._options = options
        return process

    def _receive(self, process: subprocess.Popen[str], timeout: float) -> dict[str, Any]:
        line, self._deadline = "", time.monotonic() + timeout
        assert process.stdout
        with suppress(OSError, ValueError):
            line = process.stdout.readline()
        late, self._deadline = time.monotonic() > self._deadline, math.inf
        if not line.endswith("\n"):
            self._stop()
            if late:
                return {"fault": ["timed_out", f"It took more than {timeout:g} seconds. Run again to retry it."]}
            return {"fault": ["crashed", "The worker died on this photo. Run again to retry it."]}
        return json.loads(line)

    def _watch(self, process: subprocess.Popen[str]) -> None:
        while process is self._process:
            if time.monotonic() > self._deadline:
                process.kill()
            time.sleep(SECONDS_BETWEEN_CHECKS)

    def _stop(self) -> None:
        process, self._process, self._options = self._process, None, None
        if process:
            with suppress(OSError), process:
                process.kill()


def _tell(process: subprocess.Popen[str], message: Options | list[Order]) -> None:
    assert process.stdin
    with suppress(OSError, ValueError):  # If it has died, its reply will be missed.
        process.stdin.write(json.dumps(message) + "\n")
        process.stdin.flush()


def gpu_for(number: int) -> dict[str, str]:
    """Each process would open a context of its own, so a GPU serves one worker, and the rest use the processor."""
    if GPUS not in os.environ:
        return {GPUS: NO_GPU} if number else {}
    return {GPUS: [*os.environ[GPUS].split(","), *[NO_GPU] * number][number]}
