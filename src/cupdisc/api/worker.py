"""The program that a run's worker processes run."""

from cupdisc.batch.orders import Options, Order, Outcome
from cupdisc.batch.worker import serve


def work(options: Options, order: Order, threads: int = 1) -> Outcome:
    # Imported late: a run's own process, which names this module, has no use for them.
    from cupdisc.api.load import load
    from cupdisc.batch import work
    from cupdisc.report.views import view_of

    return work.work(load, view_of, options, order, threads)


if __name__ == "__main__":
    serve(work)
