"""Run kernels, which release the interpreter lock, on several threads."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache


@cache
def _pool(helpers: int) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(helpers, thread_name_prefix="fastgibbs")


def for_each(job: Callable[[int], None], jobs: int, threads: int) -> None:
    """Call `job(0)` … `job(jobs - 1)`, in no fixed order. The calling thread takes its share."""
    waiting = iter(range(jobs))

    def work() -> None:
        for index in waiting:
            job(index)

    helping: Sequence = [_pool(threads - 1).submit(work) for _ in range(min(threads, jobs) - 1)]
    try:
        work()
    finally:
        for helper in helping:
            helper.result()
