"""Nothing is lost, and nothing stays running, when a run or one of its workers is ended."""

import os
import signal
import subprocess
import sys

import psutil
import pytest

from acceptance import TABLE, patch
from support import prediction, read_jsonl, run_pytest, stable, wait_until, write_jsonl

QUICK = [prediction(patch(add=f"// sample {number}", fixed=number % 2)) for number in range(4)]
SPINS = prediction(TABLE["never-ends"].reply)


def start(cwd, *arguments):
    env = {name: value for name, value in os.environ.items() if not name.startswith("PYTEST_")}
    argv = [sys.executable, "-m", "pytest", *arguments]
    return subprocess.Popen(argv, cwd=cwd, env=env, stdout=subprocess.DEVNULL, start_new_session=True)


def spinning_simulator(run, sandbox):
    """The vvp of this run that has outlasted any honest test."""
    if sandbox == "docker":
        import docker

        labelled = docker.from_env().containers.list(filters={"label": "simbench.owner"}, ignore_removed=True)
        mine = [each for each in labelled if each.labels["simbench.owner"].endswith(f":{run.pid}")]
        tops = [each.attrs["State"]["Pid"] for each in mine]
    else:
        tops = [run.pid]
    try:
        below = [each for pid in tops for each in psutil.Process(pid).children(recursive=True)]
        return next((each for each in below if each.name() == "vvp" and each.cpu_times().user > 1), None)
    except psutil.Error:
        return None


def is_gone(process):
    try:
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGINT], ids=["kill", "ctrl-c"])
def test_the_same_command_carries_on(examples, no_stored_verdicts, sandbox, how):
    write_jsonl(examples / "preds.jsonl", [*QUICK[:2], SPINS, *QUICK[2:]])
    command = ("--patches", "preds.jsonl", "--simbench-sandbox", sandbox, "--simbench-cpu-seconds", "2.5")
    results = examples / "simbench-out/results.jsonl"
    run = start(examples, *command)
    simulator = wait_until(lambda: spinning_simulator(run, sandbox))
    supervisor = simulator.parent()
    os.killpg(run.pid, how)
    run.wait()
    wait_until(lambda: is_gone(simulator) and is_gone(supervisor))
    assert [row["verdict"] for row in read_jsonl(results)][:2] == ["unresolved", "resolved"]

    run_pytest(examples, *command)
    resumed = read_jsonl(results)
    assert [row["cached"] for row in resumed] == [True, True, False, False, False]
    assert [row["verdict"] for row in resumed] == [
        "unresolved",
        "resolved",
        "timeout",
        "unresolved",
        "resolved",
    ]
    assert (examples / "simbench-out/earlier/001/results.jsonl").exists()
    if how == signal.SIGKILL:
        run_pytest(examples, *command, "--simbench-fresh")
        assert stable(resumed) == stable(read_jsonl(results))


def test_a_dead_worker_costs_one_row(examples, no_stored_verdicts):
    write_jsonl(examples / "preds.jsonl", [SPINS, *QUICK])
    run = start(examples, "-n", "2", "--patches", "preds.jsonl", "--simbench-sandbox", "local")
    simulator = wait_until(lambda: spinning_simulator(run, "local"))
    second = run_pytest(examples, "--patches", "preds.jsonl", "--simbench-sandbox", "local")
    assert "another run is writing" in second.stderr
    next(each for each in simulator.parents() if each.ppid() == run.pid).kill()
    run.wait()
    rows = read_jsonl(examples / "simbench-out/results.jsonl")
    assert [row["verdict"] for row in rows] == ["error", "unresolved", "resolved", "unresolved", "resolved"]
    assert "crashed" in rows[0]["detail"] and is_gone(simulator)
