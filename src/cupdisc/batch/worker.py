"""A worker process: a run's options and then an order on each line in, an outcome on each line out."""

import json
import logging
import os
import signal
import sys
from collections.abc import Callable, Iterator
from queue import SimpleQueue
from threading import Thread

from cupdisc.batch.orders import Options, Order, Outcome, Stamp, failure
from cupdisc.errors import InputError, explain
from cupdisc.progress import log


class _Kept(logging.Handler):
    """What is logged here travels with the next reply."""

    def __init__(self) -> None:
        super().__init__()
        self._lines: list[tuple[int, str]] = []

    def emit(self, record: logging.LogRecord) -> None:
        self._lines.append((record.levelno, record.getMessage()))

    def take(self) -> list[tuple[int, str]]:
        lines, self._lines = self._lines, []
        return lines


def serve(work: Callable[[Options, Order, Stamp], Outcome], stamp_of: Callable[[Order], Stamp]) -> None:
    """It ends when its input does."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the run to handle.
    replies = os.fdopen(os.dup(sys.stdout.fileno()), "w", encoding="ascii")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # So that no library's chatter is taken for a reply.
    log.addHandler(logged := _Kept())
    log.setLevel(logging.INFO)
    options = json.loads(sys.stdin.readline() or "{}")
    for order, stamp in _read_ahead(stamp_of):
        try:
            reply: dict[str, object] = {"outcome": work(options, order, stamp)}
        except (InputError, OSError) as error:
            reply = {"stop": explain(error)}
        except Exception as error:
            reply = {"outcome": failure("crashed", f"The worker failed on this photo: {error!r}")}
        reply["log"] = logged.take()
        replies.write(json.dumps(reply) + "\n")
        replies.flush()


def _read_ahead(stamp_of: Callable[[Order], Stamp]) -> Iterator[tuple[Order, Stamp]]:
    """Stamping a photo reads its file, so a slow drive brings the next while this one is worked on."""
    ready: SimpleQueue[tuple[Order, Stamp] | None] = SimpleQueue()

    def read() -> None:
        try:
            for order in map(json.loads, sys.stdin):
                ready.put((order, stamp_of(order)))
        finally:
            ready.put(None)

    Thread(target=read, daemon=True).start()
    return iter(ready.get, None)
