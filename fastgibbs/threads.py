"""Run kernels, which release the interpreter lock, on several threads."""

import os
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache


@cache
def _pool(helpers: int) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(helpers, thread_name_prefix="fastgibbs")


# A forked process has the pools but not their threads. Windows does not fork.
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_pool.cache_clear)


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
        deque(waiting, maxlen=0)  # After Ctrl-C or an error, no further job starts.
        for helper in helping:
            helper.result()
