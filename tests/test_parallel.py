"""A real Dask scheduler and two worker processes, on loopback. One worker is killed in the middle of a job."""

import os
import shutil
import socket
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from crossview.corpus import prepare
from crossview.demo import synthetic_corpus
from crossview.errors import InputError
from crossview.evaluation import compare
from crossview.parallel import Workers
from crossview.storage import Run
from crossview.training import train

distributed = pytest.importorskip("distributed")
psutil = pytest.importorskip("psutil")


@pytest.fixture
def cluster(tmp_path, monkeypatch):
    """The workers start in a folder of their own, so the tests' relative paths mean nothing to them."""
    for name in ("workers", "client"):
        (tmp_path / name).mkdir()
    monkeypatch.chdir(tmp_path / "workers")
    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with distributed.LocalCluster(n_workers=2, **options) as started, distributed.Client(started) as client:
        monkeypatch.chdir(tmp_path / "client")
        yield client


def with_a_worker_killed(client, function, *arguments, **options):
    processes = client.run(os.getpid)
    with ThreadPoolExecutor(1) as pool:
        result = pool.submit(function, *arguments, scheduler=client.scheduler.address, **options)
        while not (busy := [worker for worker, tasks in client.processing().items() if tasks]):
            assert not result.done(), f"nothing ran on the cluster: {result.exception()}"
            time.sleep(0.005)
        psutil.Process(processes[busy[0]]).kill()
        return result.result(timeout=600)


@pytest.mark.slow
def test_tagging_gives_the_local_result(cluster):
    synthetic = synthetic_corpus(documents=1500)
    options = {"dictionaries": synthetic.dictionary, "tagger": "builtin"}
    prepare(synthetic.documents, "local", threads=1, **options)
    with_a_worker_killed(cluster, prepare, synthetic.documents, "remote", **options)
    assert Run("remote").record("prepare")["files"] == Run("local").record("prepare")["files"]


@pytest.mark.slow
def test_chains_give_the_local_result(cluster, prepared_demo):
    local, remote = (Run(shutil.copytree(prepared_demo, name)) for name in ("local", "remote"))
    train(local, topics=6, sweeps=100, chains=3)
    with_a_worker_killed(cluster, train, remote, topics=6, sweeps=100, chains=3)
    assert remote.record("train")["files"] == local.record("train")["files"]


@pytest.mark.slow
def test_a_comparison_gives_the_local_result(cluster, prepared_demo):
    local, remote = (Run(shutil.copytree(prepared_demo, name)) for name in ("local", "remote"))
    compare(local, topics=[3, 6], sweeps=30, threads=1)
    with_a_worker_killed(cluster, compare, remote, topics=[3, 6], sweeps=30)
    assert remote.table("comparison").equals(local.table("comparison"))


@pytest.mark.slow
def test_a_scheduler_that_does_not_answer_is_named():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{unused.getsockname()[1]}"
        with pytest.raises(InputError, match=f"No Dask scheduler answers at {address}"):
            list(Workers(scheduler=address).map(abs, [1]))


@pytest.mark.slow
def test_a_scheduler_without_workers_says_so_and_gives_up(monkeypatch, caplog):
    monkeypatch.setattr("crossview.parallel.WAIT_FOR_WORKERS_SECONDS", 3)
    with distributed.LocalCluster(n_workers=0, host="127.0.0.1", dashboard_address=None) as empty:
        with pytest.raises(InputError, match="No worker joined"):
            list(Workers(scheduler=empty.scheduler_address).map(abs, [1]))
        assert "has no workers" in caplog.text
        monkeypatch.undo()
        with ThreadPoolExecutor(1) as pool:
            results = pool.submit(list, Workers(scheduler=empty.scheduler_address).map(abs, [-1]))
            empty.scale(1)
            assert results.result() == [1]


@pytest.mark.slow
def test_a_task_that_kills_its_workers_gets_one_line(cluster):
    cluster.run_on_scheduler(lambda dask_scheduler: setattr(dask_scheduler, "allowed_failures", 1))
    with pytest.raises(InputError, match="keep dying"):
        list(Workers(scheduler=cluster.scheduler.address).map(os._exit, [1]))


@pytest.mark.slow
def test_a_worker_with_another_version_is_refused(cluster, tmp_path):
    (tmp_path / "crossview-0.1.dist-info").mkdir()
    (tmp_path / "crossview-0.1.dist-info/METADATA").write_text("Name: crossview\nVersion: 0.1\n")
    worker = min(cluster.nthreads())
    cluster.run(lambda: sys.path.insert(0, str(tmp_path)), workers=[worker])
    with pytest.raises(InputError, match=rf"{worker} has crossview 0\.1\."):
        list(Workers(scheduler=cluster.scheduler.address).map(abs, [1]))


def test_local_results_come_in_order():
    assert list(Workers(2).map(abs, range(0, -20, -1))) == list(range(20))


def test_no_more_processes_start_than_the_machine_has_cores():
    assert Workers(100_000).cores == os.cpu_count()


@pytest.mark.slow
@pytest.mark.skipif(os.cpu_count() < 2, reason="needs a second process")
def test_a_worker_that_dies_gets_one_line():
    with pytest.raises(InputError, match="lack of memory"):
        list(Workers(2).map(os._exit, [1, 1]))
