import multiprocessing
import threading
import time
from functools import partial

import pytest

from fastgibbs.threads import for_each, in_stages


def jobs_done():
    done = []
    for_each(done.append, 50, threads=3)
    return sorted(done)


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
@pytest.mark.filterwarnings("ignore:This process .* is multi-threaded")
def test_every_job_runs_once_here_and_in_a_forked_process():
    assert jobs_done() == list(range(50))
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(jobs_done).get(timeout=30) == list(range(50))


def test_an_interruption_leaves_the_waiting_jobs_undone():
    started = []

    def job(index):
        if threading.current_thread() is threading.main_thread():
            raise KeyboardInterrupt
        started.append(index)
        time.sleep(0.01)

    with pytest.raises(KeyboardInterrupt):
        for_each(job, 1000, threads=2)
    assert len(started) < 999


@pytest.mark.parametrize("threads", [1, 2, 5])
def test_a_stage_starts_when_the_one_before_has_ended(threads):
    events = []

    def job(stage, seconds):
        events.append(stage)
        time.sleep(seconds)
        events.append(stage)

    sizes = [3, 0, 1, 7, 2]
    in_stages([[partial(job, stage, 0.002 * i) for i in range(size)] for stage, size in enumerate(sizes)], threads)
    assert events == [stage for stage, size in enumerate(sizes) for _ in range(2 * size)]


def test_an_error_in_a_helper_reaches_the_caller_and_stops_later_stages():
    both, later = threading.Barrier(2, timeout=30), []

    def job():
        both.wait()
        if threading.current_thread() is not threading.main_thread():
            raise MemoryError

    with pytest.raises(MemoryError):
        in_stages([[job, job], [partial(later.append, 1)]], threads=2)
    assert not later
