"""A real Dask scheduler and two worker processes, on the loopback interface."""

import os
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest

from acceptance import TABLE, patch
from simbench import Reward
from support import held_simulator, holding, prediction, score, stable, wait_until

distributed = pytest.importorskip("distributed")
DASK = Path(sys.executable).with_name("dask")


def free_address():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return f"tcp://127.0.0.1:{probe.getsockname()[1]}"


@pytest.fixture
def cluster(tmp_path, no_stored_verdicts):
    address, common = (
        free_address(),
        ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"],
    )
    quiet = {"cwd": tmp_path, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    processes = [
        subprocess.Popen([DASK, "scheduler", "--port", address.rpartition(":")[2], *common], **quiet)
    ]
    for name in ("one", "two"):
        cache = tmp_path / name
        cache.mkdir()
        (cache / "toolchain").symlink_to(no_stored_verdicts / "toolchain")
        argv = [DASK, "worker", address, "--nthreads", "1", "--no-nanny", *common]
        processes.append(subprocess.Popen(argv, env=os.environ | {"SIMBENCH_CACHE": str(cache)}, **quiet))
    try:
        with distributed.Client(address, timeout=60) as client:
            client.wait_for_workers(2, timeout=60)
        yield address, processes[1:]
    finally:
        for process in processes:
            process.kill()
            process.wait()


def resume_held(worker):
    if simulator := held_simulator(worker.pid):
        simulator.resume()


@pytest.mark.slow
def test_a_lost_workers_jobs_are_redone(examples, cluster):
    address, workers = cluster
    replies = [patch(add=f"wire spare{number};", fixed=number % 2) for number in range(6)]
    rows = [prediction(reply) for reply in (*replies, TABLE["finish"].reply, "")]
    with holding(examples / "testbenches/examples/fifo.py"), ThreadPoolExecutor() as pool:
        running = pool.submit(score, examples, rows, "--simbench-cluster", address)
        try:
            # Dask chooses the worker, and need not use both.
            (lost, *_) = wait_until(
                lambda: [each for each in workers if running.done() or held_simulator(each.pid)]
            )
            assert not running.done(), running.result()[0].stdout
            lost.kill()
        finally:
            wait_until(lambda: any(map(resume_held, workers)) or running.done(), seconds=300)
        done, remote = running.result()
    assert f"Dask cluster at {address}" in done.stdout
    assert [row["verdict"] for row in remote] == ["unresolved", "resolved"] * 3 + ["forbidden", "no_patch"]
    assert stable(remote) == stable(score(examples, rows, "--simbench-fresh")[1])


@pytest.mark.slow
def test_an_unreachable_scheduler_is_a_clear_error(examples):
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))  # held but not listening, so every connection is refused
        address = f"tcp://127.0.0.1:{ours.getsockname()[1]}"
        done, rows = score(examples, [prediction("")], "--simbench-cluster", address)
    assert f"no Dask scheduler answers at {address}" in done.stderr
    assert (done.returncode, rows) == (pytest.ExitCode.USAGE_ERROR, None)


@pytest.mark.slow
def test_a_reward_is_scored_on_the_cluster(cluster, examples):
    address, workers = cluster
    with Reward(examples, sandbox="local", cluster=address) as reward:
        assert reward([patch(), patch(fixed=False, add="wire unused;")], "example-fifo") == [1, 0]
        assert any(psutil.Process(each.pid).children() for each in workers)
