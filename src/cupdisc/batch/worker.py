"""A worker process: a run's options and then an order on each line in, an outcome on each line out."""

import gc
import json
import logging
import os
import signal
import sys
from collections.abc import Callable, Iterator
from logging.handlers import BufferingHandler
from queue import SimpleQueue
from threading import Thread

from cupdisc.batch.orders import Options, Order, Outcome, Stamp, failure
from cupdisc.errors import InputError, explain
from cupdisc.progress import log


def serve(work: Callable[[Options, Order, Stamp], Outcome], stamp_of: Callable[[Order], Stamp]) -> None:
    """It ends when its input does."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the run to handle.
    replies = os.fdopen(os.dup(sys.stdout.fileno()), "w", encoding="ascii")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # So that no library's chatter is taken for a reply.
    log.addHandler(logged := BufferingHandler(sys.maxsize))
    log.setLevel(logging.INFO)
    gc.freeze()
    options = json.loads(sys.stdin.readline() or "{}")
    for order, stamp in _read_ahead(stamp_of):
        try:
            reply: dict[str, object] = {"outcome": work(options, order, stamp)}
        except (InputError, OSError) as error:
            reply = {"stop": explain(error)}
        except Exception as error:
            reply = {"outcome": failure("crashed", f"The worker failed on this photo: {error!r}")}
        reply["log"] = [(record.levelno, record.getMessage()) for record in logged.buffer]
        logged.flush()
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
