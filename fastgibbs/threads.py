"""Run kernels, which release the interpreter lock, on several threads."""

import os
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache, partial
from threading import Event

Job = Callable[[], None]


@cache
def _pool(helpers: int) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(helpers, thread_name_prefix="fastgibbs")


# A forked process has the pools but not their threads. Windows does not fork.
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_pool.cache_clear)


class _Stage:
    """Jobs that any thread may take. `over` is set when all are done, or when the rest are given up."""

    def __init__(self, jobs: Sequence[Job]) -> None:
        self.waiting, self.over, self.done = iter(jobs), Event(), False
        self._left = iter(range(len(jobs) - 1, -1, -1))

    def work(self) -> None:
        for job in self.waiting:
            job()
            if not next(self._left):
                self.done = True
                self.over.set()
        self.over.wait()


def in_stages(stages: Sequence[Sequence[Job]], threads: int) -> None:
    """Do each stage's jobs, in no fixed order, before any of the next stage's. The calling thread takes its share.

    Whichever thread ends a stage goes straight on to the next, whereas a pool would first have to wake the caller.
    """
    queue = [_Stage(jobs) for jobs in stages if jobs]

    def work() -> None:
        try:
            for stage in queue:
                stage.work()
        finally:
            # After Ctrl-C or an error, no further job starts. Later stages are emptied before anyone can reach them.
            for stage in reversed(queue):
                deque(stage.waiting, maxlen=0)
                stage.over.set()

    helpers = min(threads, max(map(len, stages), default=0)) - 1
    helping: Sequence[Future[None]] = [_pool(threads - 1).submit(work) for _ in range(helpers)]
    try:
        work()
    finally:
        # Once every job is done a helper has nothing to report, and is not worth waiting for.
        for helper in helping:
            if not helper.cancel() and not queue[-1].done:
                helper.result()


def for_each(job: Callable[[int], None], jobs: int, threads: int) -> None:
    """Call `job(0)` … `job(jobs - 1)`, in no fixed order."""
    in_stages([[partial(job, index) for index in range(jobs)]], threads)
