"""`pytest --patches`, run as a user runs it."""

import json
from xml.etree import ElementTree

import pytest

from acceptance import FIFO, FIX, TABLE
from support import REPO, prediction, read_jsonl, replace_in, run_pytest, score, stable, write_jsonl

MIXED = [
    prediction(FIX),
    prediction(TABLE["no-real-change"].reply),
    prediction(TABLE["missing-semicolon"].reply, model="other [model]\x1b[2J"),
    prediction(None, "example-uart-rx"),
    prediction(FIX.replace("@@ -2,6 +2,6 @@", "@@")),
]
VERDICTS = ["resolved", "unresolved", "syntax_error", "no_patch", "resolved"]


def test_a_run_reads_well_and_leaves_its_results(examples):
    done, rows = score(examples, MIXED, "--junitxml", "junit.xml")
    assert done.returncode == 1
    assert [row["verdict"] for row in rows] == VERDICTS
    assert [row["sample"] for row in rows] == [0, 1, 0, 0, 2]
    assert [bool(row["repairs"]) for row in rows] == [False, False, False, False, True]
    promised = (
        "format instance_id model method task sample verdict resolved detail tests repairs judge simulator"
    )
    assert set(f"{promised} sandbox toolchain seed seconds cached".split()) <= set(rows[0])
    for text in (
        "simbench: sandbox local",
        "unresolved: holds_four_bytes failed",
        "examples/fifo.py:",
        "stage: check",
    ):
        assert text in done.stdout
    assert "2 of 4 resolved, 1 needed a repair" in done.stdout
    assert "simbench/plugin" not in done.stdout and "\x1b" not in done.stdout
    artifacts = examples / "simbench-out" / rows[1]["artifacts"]
    assert f"log: {artifacts / 'log.txt'}" in done.stdout
    assert "+// fixed" in (artifacts / "applied.diff").read_text()
    suite = ElementTree.parse(examples / "junit.xml").find("testsuite")
    assert [suite.get(count) for count in ("tests", "failures", "errors")] == ["5", "3", "0"]


@pytest.mark.slow
def test_rows_are_the_same_with_workers_and_with_the_file_elsewhere(examples, tmp_path, no_stored_verdicts):
    (examples / "pyproject.toml").write_text('[tool.pytest.ini_options]\nsimbench_out = "here"\n')
    elsewhere = tmp_path / "another project"
    elsewhere.mkdir()
    (elsewhere / "pytest.ini").write_text("[pytest]\nsimbench_sim = verilator\n")
    write_jsonl(elsewhere / "preds.jsonl", MIXED)
    run_pytest(examples, "-n", "2", "--patches", elsewhere / "preds.jsonl", "--simbench-sandbox", "local")
    score(examples, MIXED, "--simbench-fresh")
    parallel, alone = (read_jsonl(examples / "here" / name / "results.jsonl") for name in ("earlier/001", ""))
    assert [row["verdict"] for row in parallel] == VERDICTS
    assert stable(parallel) == stable(alone)
    # The two samples that give the same design were on different workers.
    assert sorted(parallel[index]["cached"] for index in (0, 4)) == [False, True]
    assert not any(row["cached"] for row in alone)


def test_the_strict_rate_counts_every_selected_instance(examples):
    for manifest in examples.glob("designs/*/instance.toml"):
        replace_in(manifest, "example = true\n", "")

    def rates(*arguments):
        score(examples, MIXED[:2], *arguments)
        (model,) = json.loads((examples / "simbench-out/summary.json").read_text())["models"]
        return model["instances"], model["strict_rate"], model["submitted_rate"]

    assert rates() == (2, 0.25, 0.5)
    assert rates("-k", "task2") == (2, 0.25, 0.5)
    assert rates("-k", "fifo") == (1, 0.5, 0.5)


def test_stopping_early_and_running_the_failures_again(examples):
    _, rows = score(examples, MIXED, "-x")
    assert [row["verdict"] for row in rows] == ["resolved", "unresolved", "error", "error", "error"]
    assert rows[2]["detail"].startswith("not scored")
    _, rows = score(examples, MIXED, "--lf")
    assert [row["verdict"] for row in rows] == ["unresolved"]


def test_a_fault_of_the_testbench_is_a_pytest_error_and_is_not_stored(examples):
    replace_in(examples / "testbenches/examples/fifo.py", "import random", "import no_such_module")
    done, rows = score(examples, [prediction(FIX)] * 2)
    assert "2 errors" in done.stdout and "Traceback" not in done.stdout
    assert [(row["verdict"], row["cached"]) for row in rows] == [("error", False)] * 2


def test_a_simulator_that_an_instance_lacks_skips_it(examples):
    replace_in(examples / "designs" / FIFO / "instance.toml", '"icarus", ', "")
    done, rows = score(examples, [prediction(FIX)], "--simbench-sim", "Icarus")
    assert (done.returncode, rows[0]["verdict"]) == (0, "not_simulated")


def test_repairs_can_be_turned_off(examples):
    (examples / "pyproject.toml").write_text("[tool.simbench]\nno-repair = true\n")
    _, rows = score(examples, [MIXED[0], MIXED[4]])
    assert [row["verdict"] for row in rows] == ["resolved", "apply_failed"]


@pytest.mark.parametrize("simulator", ["icarus", "verilator"])
def test_a_failure_can_leave_a_waveform(examples, simulator):
    _, rows = score(examples, MIXED[:2], "--simbench-waves", "--simbench-sim", simulator)
    passed, failed = (examples / "simbench-out" / row["artifacts"] / "waves.vcd" for row in rows)
    assert "pop_data" in failed.read_text() and not passed.exists()


@pytest.mark.parametrize("patches", ["reference", f"designs/{FIFO}/fix.diff"])
def test_references_resolve(examples, patches):
    done = run_pytest(examples, "--patches", patches)
    assert done.returncode == 0, done.stdout
    assert all(row["resolved"] for row in read_jsonl(examples / "simbench-out/results.jsonl"))


@pytest.mark.parametrize(
    ("spoil", "arguments", "message"),
    [
        (("preds.jsonl", "example-uart-rx", "example-uart"), (), "did you mean 'example-uart-rx'"),
        (("preds.jsonl", "null}", "null"), (), "preds.jsonl:4"),
        ((f"designs/{FIFO}/instance.toml", "pass_to_pass", "pass_to_pas"), (), "did you mean 'pass_to_pass'"),
        (
            (f"designs/{FIFO}/instance.toml", "rtl/fifo.sv", "rtl/fif.sv"),
            (),
            "instance.toml: sources: there is no",
        ),
        ((f"designs/{FIFO}/instance.toml", '"icarus"', '"vcs"'), (), "instance.toml: simulators.0"),
        (None, ("--simbench-sim", "vcs"), "not one of icarus, verilator"),
        (None, ("--simbench-suite", "designs"), "is not a suite"),
        (None, ("--simbench-sandbox", "docker"), "no Docker engine answers"),
    ],
)
def test_bad_input_stops_the_run_before_anything_is_written(examples, spoil, arguments, message):
    write_jsonl(examples / "preds.jsonl", MIXED)
    if spoil:
        replace_in(examples / spoil[0], *spoil[1:])
    no_engine = {"DOCKER_HOST": f"unix://{examples.parent}/none"}
    done = run_pytest(examples, "--patches", "preds.jsonl", *arguments, env=no_engine)
    assert done.returncode == pytest.ExitCode.USAGE_ERROR
    assert message in done.stderr and "Traceback" not in done.stdout + done.stderr
    assert not (examples / "simbench-out").exists()


def test_the_plugin_leaves_other_projects_alone(tmp_path):
    (tmp_path / "test_it.py").write_text(
        "import sys\ndef test_it(): assert 'simbench.model' not in sys.modules\n"
    )
    done = run_pytest(tmp_path)
    assert done.returncode == 0, done.stdout
    assert "simbench:" not in done.stdout and not (tmp_path / "simbench-out").exists()


@pytest.mark.parametrize(
    ("name", "verdicts"),
    [
        ("example", {"resolved"}),
        (
            "wrong",
            {
                "unresolved",
                "regressed",
                "no_patch",
                "apply_failed",
                "syntax_error",
                "compile_error",
                "forbidden",
            },
        ),
    ],
)
def test_the_bundled_predictions(tmp_path, name, verdicts):
    run_pytest(REPO, "--patches", f"patches/{name}.jsonl", "--simbench-out", tmp_path)
    assert {row["verdict"] for row in read_jsonl(tmp_path / "results.jsonl")} == verdicts


def test_pytest_keeps_no_report_that_each_failure_would_search(examples):
    (examples / "conftest.py").write_text(
        "def pytest_terminal_summary(terminalreporter):\n"
        "    print('kept', len(terminalreporter.stats.get('', [])))\n"
    )
    done, _ = score(examples, [prediction("")] * 20)
    assert "20 failed" in done.stdout and ("kept 0\n" in done.stdout or "kept 1\n" in done.stdout)
