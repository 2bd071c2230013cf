"""Independent jobs on local cores or on a Dask cluster."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor
from contextlib import suppress
from dataclasses import dataclass
from importlib.metadata import PackageNotFoundError, version
from operator import length_hint
from typing import Any, TypeVar

from crossview.errors import InputError
from crossview.progress import log

WAIT_FOR_WORKERS_SECONDS = 600
_LOOK_EVERY_SECONDS = 2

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
        cluster = _Cluster(client, address)
        running: deque[Future] = deque()
        for job in jobs:
            threads = cluster.checked_threads()
            # The data travels inside the task, so the scheduler can run it again if a worker dies.
            running.append(client.submit(function, job, pure=False))
            if len(running) > 2 * max(1, threads):
                yield cluster.result(running.popleft())
        while running:
            yield cluster.result(running.popleft())


class _Cluster:
    """Watches a cluster's workers, which may come and go at any time."""

    def __init__(self, client: Any, address: str) -> None:
        self._client, self._address = client, address
        self._checked: set[str] = set()

    def checked_threads(self) -> int:
        """The workers' threads in all. A worker with another version of crossview is refused."""
        threads = self._client.nthreads()
        if new := sorted(threads.keys() - self._checked):
            ours = version("crossview")
            for worker, theirs in self._client.run(version, "crossview", workers=new, on_error="return").items():
                if isinstance(theirs, str | PackageNotFoundError) and theirs != ours:
                    has = f"crossview {theirs}" if isinstance(theirs, str) else "no crossview"
                    raise InputError(f"The Dask worker at {worker} has {has}. Install {ours}, as here, on each.")
            self._checked.update(new)
        return sum(threads.values())

    def result(self, future: Any) -> Any:
        from distributed import KilledWorker

        idle = 0
        while not future.done():
            with suppress(TimeoutError):
                future.exception(timeout=_LOOK_EVERY_SECONDS)
            # A cluster that grows on demand starts its workers only once it has tasks.
            idle = 0 if self.checked_threads() else idle + 1
            if idle == 1:
                log.warning("The Dask scheduler at %s has no workers. Waiting for one.", self._address)
            if idle * _LOOK_EVERY_SECONDS > WAIT_FOR_WORKERS_SECONDS:
                raise InputError(f"No worker joined the Dask scheduler at {self._address}. Start one, and try again.")
        self.checked_threads()
        try:
            return future.result()
        except KilledWorker:
            raise InputError(
                "Dask workers keep dying on one task, most likely for lack of memory. Give them more."
            ) from None
