"""Independent jobs on local cores or on a Dask cluster."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor
from dataclasses import dataclass
from operator import length_hint
from typing import TypeVar

from crossview.errors import InputError

Job = TypeVar("Job")
Result = TypeVar("Result")


@dataclass(frozen=True)
class Workers:
    """Where work runs: on `threads` local cores (None: all), or on the Dask scheduler at an address."""

    threads: int | None = None
    scheduler: str | None = None

    def __post_init__(self) -> None:
        if self.threads is not None and self.threads < 1:
            raise InputError(f"--threads must be at least 1, not {self.threads}.")

    @property
    def cores(self) -> int:
        if self.threads:
            return min(self.threads, os.cpu_count() or 1)
        import joblib  # Its count allows for a container's limits.

        return joblib.cpu_count()

    def map(self, function: Callable[[Job], Result], jobs: Iterable[Job]) -> Iterator[Result]:
        """Yield results in the jobs' order, reading only a few jobs ahead.

        A job may run on another machine, so it carries its data and names no local file.
        """
        if self.scheduler is not None:
            return _map_on_cluster(self.scheduler, function, jobs)
        return _map_here(min(self.cores, length_hint(jobs) or self.cores), function, jobs)


def _map_here(processes: int, function: Callable[[Job], Result], jobs: Iterable[Job]) -> Iterator[Result]:
    import joblib

    parallel = joblib.Parallel(n_jobs=processes, return_as="generator", batch_size=1, max_nbytes=None)
    try:
        yield from parallel(joblib.delayed(function)(job) for job in jobs)
    except BrokenExecutor:
        raise InputError("A worker process was killed, most likely for lack of memory. Lower --threads.") from None


def _map_on_cluster(address: str, function: Callable[[Job], Result], jobs: Iterable[Job]) -> Iterator[Result]:
    try:
        from distributed import Client, Future
    except ImportError:
        raise InputError("--scheduler needs Dask: install crossview with its `dask` extra.") from None
    try:
        client = Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"No Dask scheduler answers at {address}: {error}") from None
    with client:
        running: deque[Future] = deque()
        for job in jobs:
            # The data travels inside the task, so the scheduler can run it again if a worker dies.
            running.append(client.submit(function, job, pure=False))
            if len(running) > 2 * max(1, sum(client.nthreads().values())):
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
