"""The program that a run's worker processes run. Its imports are late, as a run's own process seldom needs them."""

import gc
from functools import partial

from cupdisc.batch.orders import Options, Order, Outcome
from cupdisc.batch.processes import Worker
from cupdisc.parallel import cores

PROGRAM = "cupdisc.api.worker"
started: list[Worker] = []  # For the next run to take.


def start_one() -> None:
    """It loads its libraries on another core while this process loads its own."""
    if cores() > 1:
        started.append(Worker(PROGRAM, 0))
        started[0].start()


def workers(count: int) -> list[Worker]:
    return [started.pop() if started else Worker(PROGRAM, number) for number in range(count)]


def work(options: Options, orders: list[Order], threads: int = 1) -> list[Outcome]:
    from cupdisc.api.load import load
    from cupdisc.batch import work
    from cupdisc.report.views import view_of

    return work.work(load, view_of, options, orders, list(map(work.stamp_of, orders)), threads)


def main() -> None:
    gc.disable()  # Importing makes many objects, and no garbage.
    from cupdisc.api.load import load
    from cupdisc.batch import work
    from cupdisc.batch.worker import serve
    from cupdisc.report.views import view_of

    gc.freeze()
    gc.enable()
    serve(partial(work.work, load, view_of), work.stamp_of)


if __name__ == "__main__":
    main()
