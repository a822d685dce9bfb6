"""The pinned toolchain, simulators on PATH, the image, and the commands that tell about them."""

import json
import os
import re

import pytest

from acceptance import FIX
from simbench.core.model import SimbenchError
from simbench.run.sandbox import docker
from simbench.tools import conda
from simbench.tools.toolchain import find_toolchain
from support import REPO, prediction, run_simbench, score


@pytest.mark.slow
def test_many_workers_install_what_they_need_once(examples, tmp_path):
    cache = tmp_path / "empty cache"
    done, rows = score(examples, [prediction(FIX)] * 3, "-n", "3", env={"SIMBENCH_CACHE": cache})
    assert [row["verdict"] for row in rows] == ["resolved"] * 3
    assert done.stderr.count("installing icarus") == 1
    assert sorted(
        each.name.partition("-")[0] for each in (cache / "toolchain").iterdir() if each.is_dir()
    ) == ["icarus", "yosys"]


def test_a_wrong_hash_is_refused_and_leaves_nothing(tmp_path, monkeypatch):
    pin = next(row for row in conda.lock_file("icarus").read_text().splitlines() if "libzlib" in row)
    (tmp_path / "lock").write_text(f"{pin.split()[0]} {'0' * 64}\n")
    monkeypatch.setattr(conda, "lock_file", lambda _: tmp_path / "lock")
    monkeypatch.setenv("SIMBENCH_CACHE", str(tmp_path))
    with pytest.raises(SimbenchError, match="cannot install icarus"):
        conda.installed_prefix("icarus")
    assert not conda.prefix_of("icarus").exists()


@pytest.mark.parametrize("simulator", ["icarus", "verilator", "yosys"])
def test_locks_hold_no_address(simulator):
    for row in conda.lock_file(simulator).read_text().splitlines():
        assert re.fullmatch(r"(linux-64|noarch)/[\w.+-]+ [0-9a-f]{64}", row)


@pytest.mark.parametrize("simulator", ["icarus", "verilator"])
def test_a_simulator_on_path(examples, simulator):
    programs = find_toolchain(simulator, "pinned").bin
    if simulator == "verilator" and " " in programs:
        pytest.skip("the `verilator` script does not run from a folder with a space")
    path = os.environ["PATH"] + os.pathsep + programs
    options = ("--simbench-toolchain", "path", "--simbench-sim", simulator)
    _, (row,) = score(examples, [prediction(FIX)], *options, env={"PATH": path})
    assert row["resolved"], row["detail"]
    assert row["toolchain"].endswith("(PATH)")


@pytest.mark.slow
def test_a_simulator_that_is_too_old(examples, tmp_path):
    old = tmp_path / "verilator"
    old.write_text("#!/bin/sh\necho 'Verilator 5.006 2023-01-22'\n")
    old.chmod(0o755)
    env = {"PATH": f"{tmp_path}{os.pathsep}{os.environ['PATH']}"}
    _, (row,) = score(
        examples, [prediction(FIX)], "--simbench-toolchain", "path", "--simbench-sim", "verilator", env=env
    )
    assert row["verdict"] == "error" and "is version 5.006, and simbench needs 5.038" in row["detail"]
    assert "is version 5.006" in run_simbench(examples, "doctor", env=env).stdout


def test_an_image_from_another_simbench_is_noticed(docker_image, monkeypatch):
    from simbench.core.settings import Settings
    from simbench.scoring.evaluate import Evaluator

    assert Evaluator(Settings()).executor.sandbox == "docker"
    monkeypatch.setattr(docker, "worker_digest", lambda: "changed")
    with pytest.raises(SimbenchError, match="simbench image build"):
        Evaluator(Settings(sandbox="docker"))
    assert re.match(r"sandbox local .*from another simbench", Evaluator(Settings()).executor.summary)


def test_doctor_downloads_nothing(tmp_path):
    done = run_simbench(tmp_path, "doctor", env={"SIMBENCH_CACHE": tmp_path / "cache"})
    assert done.returncode == 0
    assert re.search(r"absent +pinned verilator .*installs it", done.stdout)
    assert not (tmp_path / "cache").exists()


def test_list_and_show_work_from_any_folder(tmp_path):
    listed = {
        each["instance_id"]: each for each in json.loads(run_simbench(tmp_path, "list", "--json").stdout)
    }
    assert listed.keys() == {each.parent.name for each in REPO.glob("designs/*/instance.toml")}
    assert [listed["example-fifo"][key] for key in ("project", "origin", "simulators")] == [
        "examples",
        "local",
        ["icarus", "verilator"],
    ]
    assert "holds one byte too few" in run_simbench(tmp_path, "show", "example-fifo").stdout
    wrong = run_simbench(tmp_path, "show", "example-fifi")
    assert (wrong.returncode, wrong.stderr) == (
        2,
        "simbench: no instance 'example-fifi'; did you mean 'example-fifo'?\n",
    )
