"""The whole way against a real server, such as llama.cpp's. It tests the protocol, not the model."""

import csv
import os

import pytest

from support import read_jsonl, run_pytest, run_simbench

URL = os.environ.get("SIMBENCH_TEST_SERVER")
MODEL = os.environ.get("SIMBENCH_TEST_MODEL", "small")

pytestmark = pytest.mark.skipif(not URL, reason="SIMBENCH_TEST_SERVER does not name a chat server")


@pytest.fixture(autouse=True)
def endpoint(no_ambient_endpoint, no_stored_verdicts, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", URL)


def test_generate_score_judge_and_report(suite):
    generate = ["generate", "example-fifo", "--model", MODEL, "--task=1", "--task=2", "--task=3", "--control"]
    generate += ["--max-tokens=16", "--temperature=0", "--jobs=1"]
    done = run_simbench(suite, *generate)
    assert done.returncode == 0, done.stdout + done.stderr
    predictions = read_jsonl(suite / "predictions.jsonl")
    assert len(predictions) == 4
    assert all(row["prompt_tokens"] > 300 and 0 < row["completion_tokens"] <= 16 for row in predictions)
    assert all(row["cut_off"] == (row["finish_reason"] == "length") for row in predictions)
    assert "paid for 0 prompt" in run_simbench(suite, *generate, "--out=again.jsonl").stdout
    assert read_jsonl(suite / "again.jsonl") == predictions

    done = run_pytest(suite, "--patches", "predictions.jsonl", "--simbench-judge", MODEL)
    results = read_jsonl(suite / "simbench-out/results.jsonl")
    assert len(results) == 4 and "error" not in {row["verdict"] for row in results}, done.stdout
    judgement = results[0]["judge"]
    assert judgement["matched"] is not None or judgement["reason"].startswith("the judge's answer is")
    assert results[3]["control"] and results[3]["judge"] is None

    done = run_simbench(suite, "report", "simbench-out")
    assert done.returncode == 0, done.stderr
    assert MODEL in (suite / "simbench-report/report.html").read_text()
    with (suite / "simbench-report/predictions.csv").open(newline="") as file:
        reported = list(csv.DictReader(file))
    assert [row["verdict"] for row in reported] == [row["verdict"] for row in results]
    assert reported[0]["judge_matched"] == str(judgement["matched"]).replace("None", "unscored")


def test_a_context_overflow_is_recognised(suite):
    with (suite / "designs/example-fifo/issue.md").open("a") as report:
        report.write("0 1 2 3 4 5 6 7 8 9\n" * 20_000)
    run_simbench(suite, "generate", "example-fifo", "--model", MODEL, "--max-tokens=1")
    assert [row["fault"] for row in read_jsonl(suite / "predictions.failures.jsonl")] == ["context_overflow"]
