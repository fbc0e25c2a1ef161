"""Serving a desk on this machine alone, until Ctrl-C."""

import signal
import socket
import threading
import webbrowser
from contextlib import closing, suppress

import uvicorn

from cupdisc.app.guard import Guard
from cupdisc.app.routes import application
from cupdisc.app.tables import Tables
from cupdisc.errors import InputError
from cupdisc.progress import log
from cupdisc.review.desk import Desk

HOST = "127.0.0.1"


def serve(desk: Desk, port: int, browser: bool) -> None:
    """With `port` 0 the system picks a free one."""
    try:
        listening = socket.create_server((HOST, port))
    except OSError as error:
        raise InputError(f"Port {port} cannot be used; is another review on it? Choose another --port.") from error
    port, tables = listening.getsockname()[1], Tables(desk.photos.run, desk.ledger)
    guarded, address = Guard(application(desk, tables), port), f"http://{HOST}:{port}/?token="
    # There is no log of requests, as the first holds the token.
    config = uvicorn.Config(
        guarded, lifespan="off", ws="none", proxy_headers=False, log_level="error", timeout_graceful_shutdown=5
    )
    print(address + guarded.token, flush=True)
    log.info("Decisions are saved in %s as they are made. Press Ctrl-C to stop.", desk.ledger.folder)
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that it too leaves the tables up to date.
    with closing(listening), suppress(KeyboardInterrupt):
        tables.start()
        threading.Thread(target=desk.prepare, daemon=True).start()
        if browser:
            threading.Thread(target=webbrowser.open, args=[address + guarded.ticket], daemon=True).start()
        uvicorn.Server(config).run([listening])
    if tables.behind:
        log.info("Bringing the tables up to date.")
    tables.finish()
    desk.catch_up({})
    if trouble := desk.trouble or tables.trouble:
        raise InputError(f"{trouble}\nEvery decision is saved, and reaches the tables when the review is next started.")
