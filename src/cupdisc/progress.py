"""Progress on standard error: a bar in a terminal, and plain lines elsewhere. It is silent until switched on."""

import logging
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta

log = logging.getLogger("cupdisc")
SECONDS_BETWEEN_LINES = 10


@contextmanager
def progress_bar(title: str, total: float, wanted: bool = True) -> Iterator[Callable[[float, str], None]]:
    """Yield `show(done, note)`."""
    if wanted and log.isEnabledFor(logging.INFO) and sys.stderr.isatty():
        from rich.console import Console
        from rich.progress import Progress, TextColumn

        columns = (*Progress.get_default_columns(), TextColumn("{task.fields[note]}", markup=False))
        with Progress(*columns, console=Console(stderr=True)) as bar:
            task = bar.add_task(title, total=total, note="")
            yield lambda done, note: bar.update(task, completed=done, note=note)
    else:
        yield _Lines(title, total) if wanted else lambda done, note: None


class _Lines:
    def __init__(self, title: str, total: float) -> None:
        self.title, self.total = title, total
        self.began = self.shown = time.monotonic()
        self.first: float | None = None

    def __call__(self, done: float, note: str) -> None:
        now = time.monotonic()
        self.first = done if self.first is None else self.first
        if now > self.shown + SECONDS_BETWEEN_LINES and done > self.first:
            left = timedelta(seconds=round((now - self.began) * (self.total - done) / (done - self.first)))
            log.info("%s: %.0f%%, %s left. %s", self.title, 100 * done / self.total, left, note)
            self.shown = now
