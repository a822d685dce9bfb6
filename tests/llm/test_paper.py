"""The commands that docs/report.md gives for HWFixBench's tables, run as they stand."""

import csv
import os
import re
import sys
from pathlib import Path

import pytest

from chat_server import text_of
from histories import ENVIRONMENT, History, counter
from support import REPO, run_program

FIX = "```diff\n--- a/{0}.sv\n+++ b/{0}.sv\n@@\n-    else count <= count + 2;\n+    else count <= {1};\n```"


def scripted(request):
    """`tuned` fixes both designs, and `base` the short one, or with PromptV both."""
    text = text_of(request)
    if request["model"] == "judge":
        prediction = text.partition("<prediction-")[2]
        return "MATCHED" if "count + 1" in prediction or "skips" in prediction else "NOT_MATCHED"
    name = "long" if "File: long.sv" in text else "short"
    is_right = request["model"] == "tuned" or name == "short" or "You are a learner" in text
    if "Write its bug report" in text:
        return "It skips values." if is_right else "It is slow."
    if "    else count <= count + 2;" not in text:
        return "No modification needed."
    return FIX.format(name, "count + 1" if is_right else "count + 3")


@pytest.mark.slow
def test_the_documented_commands_give_every_table(server, tmp_path, monkeypatch):
    pytest.importorskip("llama_models")
    history, padding = History(tmp_path / "chip"), {"short": "", "long": "//" + " a" * 4000 + "\n"}
    history.commit("Start", {f"{name}.sv": counter("2", name, padding[name]) for name in padding})
    for name, year in (("short", 2022), ("long", 2024)):
        monkeypatch.setitem(ENVIRONMENT, "GIT_COMMITTER_DATE", f"{year}-03-05T12:00:00Z")
        history.commit(
            f"Fix the bug that {name} miscounts", {f"{name}.sv": counter("1", name, padding[name])}
        )
    (tmp_path / "models.toml").write_text(
        '[models.base]\ncutoff = "2023-01"\n[models.tuned]\nbase = "base"\n'
    )
    server.respond = scripted
    (commands,) = re.findall(r"```sh\n(.*?)```", (REPO / "docs/report.md").read_text(), re.DOTALL)
    env = {"REPOSITORIES": "chip", "MODELS": "base tuned", "JUDGE": "judge"}
    env["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    done = run_program(["sh", "-c", commands], tmp_path, env)
    assert done.returncode == 0 and "Warning" not in done.stdout, done.stdout[-3000:] + done.stderr
    assert re.search(r"bug-related +2", done.stdout) and "tokens & design as shown & 2 &" in done.stdout

    def table(name, **wanted):
        stem = tmp_path / "mined/simbench-report/tables" / f"benchmark-{name}"
        assert r"\toprule" in stem.with_suffix(".tex").read_text()
        wanted = {"model": "base", "method": "plain", "task": "2", "rate": "judge only"} | wanted
        rows = csv.DictReader(stem.with_suffix(".csv").read_text().splitlines())
        (row,) = (row for row in rows if all(row.get(key, value) == value for key, value in wanted.items()))
        return row

    assert [table("task")[f"Task {task}"] for task in (1, 2, 3)] == ["0.5"] * 3
    assert table("gain", model="tuned")["relative gain"] == "1.0"
    assert [table("cutoff")[each] for each in ("before", "after", "gap")] == ["1.0", "0.0", "-1.0"]
    assert [table("length")[each] for each in ("short", "long", "gap")] == ["1.0", "0.0", "-1.0"]
    methods = table("methods")
    assert [methods[each] for each in ("promptv", "rtlrewriter", "verilogreader", "correctbench")] == [
        *("1.0", "0.5", "0.5", "0.5")
    ]
    assert methods["plain+repair-compile (not closed-book)"] == "0.5"
    assert table("false_alarms", task="3")["false alarms"] == "0.0"
    assert table("cost", method="promptv")["completion tokens"] == "80"
    assert table("settings")["settings"] == 'files="changed", model="base"'
