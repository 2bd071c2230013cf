import multiprocessing
import threading
import time

import pytest

from fastgibbs.threads import for_each


def jobs_done():
    done = []
    for_each(done.append, 50, threads=3)
    return sorted(done)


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
