"""Scripted agents, through `simbench generate --agent`."""

import shlex

import psutil
import pytest

from acceptance import FIFO
from simbench.agents.hiding import can_hide
from simbench.cli.generate import generate
from simbench.core.model import InputError, SimbenchError
from support import read_jsonl, run_pytest, run_simbench, wait_until

FIXES = "sed -i 's/`FIFO_DEPTH - 1/`FIFO_DEPTH/' rtl/fifo_defs.svh"


def run(command, name="script", **options):
    generate(agent=command, name=name, instance_ids=[FIFO], **options)


def transcript(here, row):
    return (here / row["transcript"]).read_text()


@pytest.mark.slow
def test_from_an_agent_to_the_report(here):
    command = f"if grep 'top module is .fifo'; then {FIXES} && ./simulate; fi"
    for counts in ("2 written (0 out of time), 0 already", "0 written (0 out of time), 2 already"):
        done = run_simbench(here, "generate", "--agent", command, "--name", "script")
        assert done.returncode == 0 and counts in done.stdout, done.stderr
    rows = {row["instance_id"]: row for row in read_jsonl(here / "predictions.jsonl")}
    assert "passed: all 1 tests passed" in transcript(here, rows[FIFO])
    run_pytest(here, "--patches", "predictions.jsonl", "--simbench-sandbox", "local")
    results = read_jsonl(here / "simbench-out/results.jsonl")
    assert {row["instance_id"]: row["verdict"] for row in results} == {
        FIFO: "resolved",
        "example-uart-rx": "no_patch",
    }
    assert {row["answers_hidden"] for row in results} == {can_hide()}
    assert "| script | agent (not closed-book) | 2    | 50.0%" in run_simbench(here, "report").stdout


@pytest.mark.parametrize("bubblewrap", ["on", "off"])
def test_a_row_tells_truly_whether_the_answers_were_hidden(here, monkeypatch, bubblewrap):
    monkeypatch.setenv("SIMBENCH_BUBBLEWRAP", bubblewrap)
    if bubblewrap == "on" and not can_hide():
        pytest.skip("bubblewrap does not work here")
    run(
        shlex.join(["cat", f"{here}/designs/{FIFO}/fix.diff", f"{here}/testbenches/examples/fifo.py"])
        + "; true"
    )
    (row,) = read_jsonl(here / "predictions.jsonl")
    assert row["answers_hidden"] is (bubblewrap == "on")
    assert [each in transcript(here, row) for each in ("+++ ", "cocotb")] == [bubblewrap == "off"] * 2


def test_an_agent_out_of_time_is_ended_and_its_work_kept(here):
    run(f"{FIXES}; sleep 987.5 & wait", timeout=2, samples=2)
    rows = read_jsonl(here / "predictions.jsonl")
    assert [(row["timed_out"], "+++ " in row["model_patch"]) for row in rows] == [(True, True)] * 2
    assert len({row["transcript"] for row in rows}) == 2
    wait_until(
        lambda: all(each.info["cmdline"] != ["sleep", "987.5"] for each in psutil.process_iter(["cmdline"]))
    )


def test_an_agent_that_cannot_start_gives_no_row_and_is_retried(here):
    with pytest.raises(SimbenchError, match=r"exited with 127 .* give its paths in full"):
        run("./agent.sh")
    assert read_jsonl(here / "predictions.jsonl") == []
    run("true")
    assert (
        len(read_jsonl(here / "predictions.jsonl")) == 1
        and not (here / "predictions.failures.jsonl").exists()
    )
    with pytest.raises(InputError, match="another command or time limit"):
        run(FIXES)


def test_each_level_gives_its_own_report_and_row(here):
    (here / "designs" / FIFO / "symptom.md").write_text("Only a symptom.")
    for level in ("report", "symptom"):
        run("cat", level=level)
    rows = read_jsonl(here / "predictions.jsonl")
    assert [(row["level"], "Only a symptom." in transcript(here, row)) for row in rows] == [
        ("report", False),
        ("symptom", True),
    ]


@pytest.mark.parametrize(
    ("options", "message"),
    [({"name": ""}, "needs --name"), ({"model": "m"}, "either"), ({"temperature": 0}, "drop the options")],
)
def test_options_that_do_not_fit(here, options, message):
    with pytest.raises(InputError, match=message):
        run("true", **options)
