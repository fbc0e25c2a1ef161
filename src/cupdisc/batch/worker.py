"""A worker process: an order on each line in, an outcome on each line out. It ends when its input does."""

import json
import os
import signal
import sys
from collections.abc import Callable

from cupdisc.batch.orders import Options, Order, Outcome
from cupdisc.errors import InputError, explain


def serve(work: Callable[[Options, Order], Outcome]) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the run to handle.
    replies = os.fdopen(os.dup(sys.stdout.fileno()), "w", encoding="ascii")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # So that no library's chatter is taken for a reply.

    for line in sys.stdin:
        try:
            reply: object = work(*json.loads(line))
        except (InputError, OSError) as error:
            reply = {"stop": explain(error)}
        print(json.dumps(reply), file=replies, flush=True)
