"""Runs that leave predictions out, the reference's name, and the baseline gate."""

import json

import pytest

from acceptance import FIFO, FIX
from simbench.report import overall, rates
from simbench.report.runs import read_entries
from support import prediction, read_jsonl, replace_in, run_pytest, score

ROWS = [prediction(None, "example-uart-rx"), prediction(FIX)]


@pytest.fixture
def suite(examples):
    for manifest in examples.glob("designs/*/instance.toml"):
        replace_in(manifest, "example = true\n", "")
    return examples


def assert_no_rate(done, out):
    [model] = json.loads((out / "summary.json").read_text())["models"]
    assert (model["strict_rate"], model["left_out"]) == (None, 1)
    assert "strict rate" not in done.stdout and "left out" in done.stdout
    entries = read_entries([out])
    assert overall.rates_table(entries).rows[0].cells[0] == "predictions left out"
    assert overall.pass_at_k_table(entries, []) is None


@pytest.mark.slow
def test_no_rate_is_given_until_the_parts_of_a_run_are_joined(suite):
    out, other = suite / "simbench-out", suite / "other"
    assert_no_rate(score(suite, ROWS, "--sw")[0], out)
    assert_no_rate(score(suite, ROWS, "--lf")[0], out)
    done, _ = score(suite, ROWS, "--deselect", "predictions::example-uart", "--simbench-out", other)
    assert_no_rate(done, other)
    [whole] = read_entries([out, other])
    assert rates.strict(whole) == {FIFO: 1, "example-uart-rx": 0}
    assert_no_rate(run_pytest(suite, "--simbench-baseline", other, "--simbench-sandbox", "local"), out)


def test_edits_keep_their_verdicts_under_the_gate_whatever_the_models_name(suite):
    def edits(*ranges, model="m"):
        listed = [{"file": "rtl/fifo.sv", "start": start, "end": end, "text": ""} for start, end in ranges]
        return {"instance_id": FIFO, "model": model, "edits": listed}

    _, rows = score(suite, [edits(model="reference"), edits((900, 900)), edits((1, 2), (2, 3))])
    assert [row["verdict"] for row in rows] == ["no_patch", "apply_failed", "apply_failed"]
    # As results were before they kept such edits.
    (suite / "simbench-out" / rows[2]["artifacts"] / "edits.json").unlink()
    done = run_pytest(suite, "--simbench-baseline", "simbench-out", "--simbench-sandbox", "local")
    assert done.returncode == 0
    assert "0 of 2 verdicts changed; 0 are new, 1 were not scored again" in done.stdout
    assert read_jsonl(suite / "simbench-out/results.jsonl")[1]["detail"] == rows[1]["detail"]
