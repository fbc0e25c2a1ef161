"""A worker process: a run's options and then a few orders on each line in, their outcomes on each line out."""

import json
import logging
import os
import signal
import sys
from collections.abc import Callable, Iterator
from queue import SimpleQueue
from threading import Thread

from cupdisc.batch.orders import Options, Order, Outcome, Stamp
from cupdisc.errors import InputError, explain
from cupdisc.parallel import keep_memory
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


def serve(
    work: Callable[[Options, list[Order], list[Stamp]], list[Outcome]], stamp_of: Callable[[Order], Stamp]
) -> None:
    """It ends when its input does."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the run to handle.
    replies = os.fdopen(os.dup(sys.stdout.fileno()), "w", encoding="ascii")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # So that no library's chatter is taken for a reply.
    log.addHandler(logged := _Kept())
    log.setLevel(logging.INFO)
    keep_memory()
    options = json.loads(sys.stdin.readline() or "{}")
    for orders, stamps in _read_ahead(stamp_of):
        try:
            reply: dict[str, object] = {"outcomes": work(options, orders, stamps)}
        except (InputError, OSError) as error:
            reply = {"stop": explain(error)}
        except Exception as error:
            reply = {"fault": ["crashed", f"The worker failed on this photo: {error!r}"]}
        reply["log"] = logged.take()
        replies.write(json.dumps(reply) + "\n")
        replies.flush()


def _read_ahead(stamp_of: Callable[[Order], Stamp]) -> Iterator[tuple[list[Order], list[Stamp]]]:
    """Stamping a photo reads its file, so a slow drive brings the next while these are worked on."""
    ready: SimpleQueue[tuple[list[Order], list[Stamp]] | None] = SimpleQueue()

    def read() -> None:
        try:
            for orders in map(json.loads, sys.stdin):
                ready.put((orders, list(map(stamp_of, orders))))
        finally:
            ready.put(None)

    Thread(target=read, daemon=True).start()
    return iter(ready.get, None)
