"""dask-jobqueue on a one-node Slurm of this test's own, on the loopback interface.

Needs root, Debian's slurmctld, slurmd, slurm-client and munge, dask-jobqueue, and SIMBENCH_TEST_SLURM=1.
"""

import os
import shutil
import socket
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest

from acceptance import patch
from support import held_simulator, holding, prediction, run_program, score, stable, wait_until

pytestmark = pytest.mark.skipif(not os.environ.get("SIMBENCH_TEST_SLURM"), reason="set SIMBENCH_TEST_SLURM=1")

CONFIGURATION = """
ClusterName=test
SlurmctldHost={host}(127.0.0.1)
SlurmctldPort={ports[0]}
SlurmdPort={ports[1]}
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
AuthInfo=socket={folder}/munge.socket
StateSaveLocation={folder}
SlurmdSpoolDir={folder}
SlurmctldPidFile={folder}/controller.pid
SlurmdPidFile={folder}/node.pid
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
ReturnToService=2
NodeName={host} NodeAddr=127.0.0.1 CPUs=2 RealMemory=10000
PartitionName=main Nodes=ALL Default=YES State=UP
"""


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@pytest.fixture
def slurm(monkeypatch):
    folder, host = Path(tempfile.mkdtemp(prefix="slurm-")), socket.gethostname().partition(".")[0]
    folder.chmod(0o755)
    ports = free_port(), free_port()
    (folder / "slurm.conf").write_text(CONFIGURATION.format(host=host, ports=ports, folder=folder))
    monkeypatch.setenv("SLURM_CONF", str(folder / "slurm.conf"))
    subprocess.run(["mungekey", "--create", f"--keyfile={folder}/munge.key"], check=True)
    files = (f"--{name}-file={folder}/munge.{name}" for name in ("key", "pid", "seed"))
    daemons = [subprocess.Popen(["munged", "--foreground", f"--socket={folder}/munge.socket", *files])]
    try:
        wait_until((folder / "munge.socket").exists)
        daemons += [subprocess.Popen([name, "-D"]) for name in ("slurmctld", "slurmd")]
        wait_until(lambda: "idle" in run_program(["sinfo"], folder).stdout)
        yield folder
        wait_until(lambda: not run_program(["squeue", "--noheader"], folder).stdout)
    finally:
        for daemon in reversed(daemons):
            daemon.terminate()
            daemon.wait()
        shutil.rmtree(folder)


def test_the_work_of_a_cancelled_job_is_redone(slurm, examples, no_stored_verdicts):
    from dask_jobqueue import SLURMCluster

    def held():
        listed = run_program(["scontrol", "listpids"], slurm).stdout.splitlines()[1:]
        jobs = {int(pid): job for pid, job, *_ in map(str.split, listed)}
        return {job: simulator for pid, job in jobs.items() if (simulator := held_simulator(pid))}

    def resume():
        for simulator in held().values():
            simulator.resume()

    rows = [prediction(patch(add=f"wire spare{number};", fixed=number % 2)) for number in range(6)]
    loopback = {"host": "127.0.0.1", "dashboard": False, "dashboard_address": "127.0.0.1:0"}
    options = {"scheduler_options": loopback, "worker_extra_args": ["--host", "127.0.0.1", "--no-dashboard"]}
    with (
        SLURMCluster(cores=1, processes=1, memory="5GB", log_directory=str(slurm), **options) as cluster,
        holding(examples / "testbenches/examples/fifo.py"),
        ThreadPoolExecutor() as pool,
    ):
        cluster.scale(jobs=2)
        running = pool.submit(score, examples, rows, "--simbench-cluster", cluster.scheduler_address)
        try:
            job, simulator = wait_until(lambda: len(found := held()) == 2 and found).popitem()
            subprocess.run(["scancel", "--full", "--signal=KILL", job], check=True)
            assert not psutil.wait_procs([simulator], timeout=60)[1]
        finally:
            wait_until(lambda: resume() or running.done(), seconds=300)
    _, remote = running.result()
    assert [row["verdict"] for row in remote] == ["unresolved", "resolved"] * 3
    assert stable(remote) == stable(score(examples, rows, "--simbench-fresh")[1])
