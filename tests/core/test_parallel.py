import numpy  # noqa: F401 (it brings the threads)
from threadpoolctl import threadpool_info, threadpool_limits

from cupdisc.parallel import in_parallel, in_step


def blas_threads(_=None):
    return {library["num_threads"] for library in threadpool_info() if library["user_api"] == "blas"}


def test_numpy_keeps_to_one_thread_beside_ours_and_gets_its_own_back():
    with threadpool_limits(2, "blas"):
        before = blas_threads()
        assert set().union(*in_parallel(blas_threads, range(3))) <= {1}
        assert blas_threads() == before


def test_jobs_take_turns_and_answer_in_their_order():
    turns = []

    def job(name, stages):
        for _ in range(stages):
            turns.append(name)
            yield
        return name

    assert in_step([job("a", 3), job("b", 1), job("c", 2)]) == ["a", "b", "c"]
    assert "".join(turns) == "abcaca"
