"""Nothing is lost, and nothing stays running, when a run or one of its workers is ended."""

import os
import shutil
import signal
import subprocess
import sys

import psutil
import pytest

from acceptance import patch
from support import (
    held_simulator,
    holding,
    prediction,
    read_jsonl,
    replace_in,
    run_pytest,
    stable,
    wait_until,
    write_jsonl,
)

QUICK = [prediction(patch(add=f"wire spare{number};", fixed=number % 2)) for number in range(4)]
HELD = prediction(patch(), "held")


@pytest.fixture
def testbench(examples):
    """That of the instance `held`, a copy of the FIFO."""
    folder = shutil.copytree(examples / "designs/example-fifo", examples / "designs/held")
    replace_in(folder / "instance.toml", "examples/fifo.py", "examples/held.py")
    return shutil.copy(examples / "testbenches/examples/fifo.py", examples / "testbenches/examples/held.py")


def heed_ctrl_c():
    """A shell's background job ignores it, and passes that on to its children."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


def start(cwd, *arguments):
    env = {name: value for name, value in os.environ.items() if not name.startswith("PYTEST_")}
    argv = [sys.executable, "-m", "pytest", *arguments]
    return subprocess.Popen(
        argv, cwd=cwd, env=env, stdout=subprocess.DEVNULL, start_new_session=True, preexec_fn=heed_ctrl_c
    )


def simulator_of(run, sandbox):
    if sandbox == "docker":
        import docker

        labelled = docker.from_env().containers.list(filters={"label": "simbench.owner"}, ignore_removed=True)
        mine = [each for each in labelled if each.labels["simbench.owner"].endswith(f":{run.pid}")]
        tops = [each.attrs["State"]["Pid"] for each in mine]
    else:
        tops = [run.pid]
    return held_simulator(*tops)


def is_gone(process):
    try:
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGINT], ids=["kill", "ctrl-c"])
@pytest.mark.slow
def test_the_same_command_carries_on(examples, testbench, no_stored_verdicts, sandbox, how):
    write_jsonl(examples / "preds.jsonl", [*QUICK[:2], HELD, *QUICK[2:]])
    command = ("--patches", "preds.jsonl", "--simbench-sandbox", sandbox)
    results = examples / "simbench-out/results.jsonl"
    with holding(testbench):
        run = start(examples, *command)
        simulator = wait_until(lambda: simulator_of(run, sandbox))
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
        "resolved",
        "unresolved",
        "resolved",
    ]
    assert (examples / "simbench-out/earlier/001/results.jsonl").exists()
    if how == signal.SIGKILL:
        run_pytest(examples, *command, "--simbench-fresh")
        assert stable(resumed) == stable(read_jsonl(results))


@pytest.mark.slow
def test_a_dead_worker_costs_one_row(examples, testbench, no_stored_verdicts):
    write_jsonl(examples / "preds.jsonl", [HELD, *QUICK])
    with holding(testbench):
        run = start(examples, "-n", "2", "--patches", "preds.jsonl", "--simbench-sandbox", "local")
        simulator = wait_until(lambda: simulator_of(run, "local"))
    second = run_pytest(examples, "--patches", "preds.jsonl", "--simbench-sandbox", "local")
    assert "another run is writing" in second.stderr
    next(each for each in simulator.parents() if each.ppid() == run.pid).kill()
    run.wait()
    rows = read_jsonl(examples / "simbench-out/results.jsonl")
    assert [row["verdict"] for row in rows] == ["error", "unresolved", "resolved", "unresolved", "resolved"]
    assert "crashed" in rows[0]["detail"]
    wait_until(lambda: is_gone(simulator))
