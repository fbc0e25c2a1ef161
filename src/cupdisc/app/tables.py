"""Keeping a run's tables, masks and report close behind its decisions."""

import os
import subprocess
import sys
import threading
import time
from pathlib import Path

from cupdisc.errors import InputError, explain
from cupdisc.review.ledger import REVIEW, Ledger
from cupdisc.review.overlay import PUBLISHED

SECONDS_TO_GATHER = 1.0
SECONDS_TO_RETRY = 10.0
SECONDS_UNNOTICED = 3.0
REST = 3  # After a writing, wait so many times as long as it took: a cohort's must not hog the machine.


class Tables:
    """`cupdisc report` writes them, in a process of its own so that the page never waits. A data set has none."""

    def __init__(self, run: Path | None, ledger: Ledger) -> None:
        self.run, self.ledger, self.trouble = run, ledger, ""
        self._asked, self._stopping = threading.Event(), threading.Event()
        self._thread = threading.Thread(target=self._keep_up, daemon=True)

    @property
    def behind(self) -> bool:
        return bool(self.run) and any(
            one.track == REVIEW for one in self.ledger.since(self.ledger.noted(PUBLISHED) or 0)
        )

    def start(self) -> None:
        """They may be behind from the start, if the last server was killed."""
        self._thread.start()
        self.ask()

    def ask(self) -> None:
        self._asked.set()

    def finish(self) -> None:
        self._stopping.set()
        self.ask()
        self._thread.join()
        self._write()

    def _keep_up(self) -> None:
        while True:
            self._asked.wait(SECONDS_TO_RETRY if self.trouble else None)
            if self._stopping.wait(SECONDS_TO_GATHER):
                return
            self._asked.clear()
            began = time.monotonic()
            try:
                self._write()
            except (InputError, OSError) as error:
                self.trouble = explain(error)
            if self._stopping.wait(REST * max(time.monotonic() - began - SECONDS_UNNOTICED, 0)):
                return

    def _write(self) -> None:
        if not self.behind:
            self.trouble = ""
            return
        # -P: a file in the working folder must not be taken for a module.
        command = [sys.executable, "-P", "-m", "cupdisc", "report", str(self.run)]
        utf8 = os.environ | {"PYTHONIOENCODING": "utf-8"}
        done = subprocess.run(command, capture_output=True, encoding="utf-8", errors="replace", env=utf8)
        self.trouble = (done.stderr.rpartition("Error: ")[2].strip() or "It was stopped.") if done.returncode else ""
