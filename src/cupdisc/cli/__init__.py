"""The command line: a thin file a command. Heavy modules load only when a command runs."""

import gc
import logging
import os
import sys
import warnings

from cupdisc.errors import InputError, explain
from cupdisc.progress import log

WITH_WORKERS = ("predict", "demo")


def main() -> None:
    if sys.argv[2:] != ["--help"] and any(word in WITH_WORKERS for word in sys.argv[1:2]):
        from cupdisc.api.worker import start_one

        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # Its threads spin as they start, and none is needed.
        start_one()
    from cupdisc.cli.app import app

    log.addHandler(logging.StreamHandler())
    log.setLevel(logging.INFO)
    log.propagate = False
    warnings.filterwarnings("ignore", module="PIL")  # It warns of large photos that are within our own limit.
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        app(prog_name="cupdisc")
    except (InputError, OSError) as error:
        sys.exit(f"Error: {explain(error)}")
    finally:
        if "torch" not in sys.modules:  # Its extensions would report what is frozen as leaks.
            gc.freeze()  # Or Python would look through every module's objects before it ends.
