"""`pytest designs/`, `pytest testbenches/<path>` and the baseline check."""

import pytest

from acceptance import FIFO, FIX, TABLE
from support import prediction, replace_in, run_pytest, run_simbench, score

ICARUS = ("--simbench-sim", "icarus", "--simbench-sandbox", "local")


def collected(examples, path):
    lines = run_pytest(examples, "--collect-only", "-q", path).stdout.splitlines()
    return {line.split("::")[1].split("[")[0] for line in lines if "::" in line}


@pytest.mark.slow
def test_a_testbench_path_selects_the_instances_that_use_it(examples):
    both = {FIFO, "example-uart-rx"}
    assert collected(examples, "testbenches/examples/fifo.py") == {FIFO}
    assert collected(examples, "testbenches/common/signals.py") == both
    assert (
        collected(examples, "testbenches")
        == collected(examples, "designs")
        == collected(examples, ".")
        == both
    )
    (examples / "testbenches/unused.py").touch()
    assert "no instance uses" in run_pytest(examples, "testbenches/unused.py").stderr


def test_an_open_bug_is_valid_without_a_reference(examples):
    for name in ("fix.diff", "evidence.toml"):
        (examples / "designs" / FIFO / name).unlink()
    assert "1 passed" in run_pytest(examples, f"designs/{FIFO}", *ICARUS).stdout


@pytest.mark.parametrize(
    ("file", "old", "new", "how"),
    [
        (
            "testbenches/examples/fifo.py",
            "    sent = ",
            "    return\n    sent = ",
            "the bug passes holds_four_bytes",
        ),
        (f"designs/{FIFO}/fix.diff", "`FIFO_DEPTH)", "2)", "the reference fails"),
        (f"designs/{FIFO}/rtl/fifo.sv", "endmodule", "absent u();\nendmodule", "it does not build"),
        (
            "testbenches/examples/fifo.py",
            "    queue = deque()",
            "    queue = deque()\n    import os; assert os.environ['COCOTB_RANDOM_SEED'] == '704859578'",
            "it is flaky across seeds",
        ),
    ],
)
def test_an_invalid_instance_says_how(examples, file, old, new, how):
    replace_in(examples / file, old, new)
    done = run_pytest(examples, "testbenches/examples/fifo.py", "-k", "not evidence", *ICARUS)
    assert done.returncode == 1
    assert f"invalid: {how}" in done.stdout


@pytest.mark.slow
def test_validation_mutate_and_the_baseline_each_catch_a_weakened_testbench(examples):
    says_full_early = [
        {"file": "rtl/fifo.sv", "start": 18, "end": 18, "text": "wire do_push = push && count < 4;"},
        {"file": "rtl/fifo.sv", "start": 21, "end": 21, "text": "assign full = count >= 3;"},
    ]
    rows = [
        prediction(FIX),
        prediction(TABLE["no-real-change"].reply),
        {"instance_id": FIFO, "edits": says_full_early},
    ]
    score(examples, rows, "--simbench-out", "before")
    baseline = ("--simbench-baseline", "before/results.jsonl")
    done, _ = score(examples, rows, *baseline)
    assert done.returncode == 0 and "0 of 3 verdicts changed" in done.stdout
    uart = examples / "testbenches/examples/uart_rx.py"
    assert run_simbench(examples, "mutate", "example-uart-rx", "--fix-only").returncode == 0

    fifo = examples / "testbenches/examples/fifo.py"
    replace_in(fifo, 'expect(dut.full, 0, f"with {stored} bytes stored")', "pass")
    replace_in(fifo, "await random_traffic(dut, push_rate=", "await start(dut)  # ")
    replace_in(uart, 'pulses == ["error", "error", 0x3C]', "pulses != [0x00, 0xA5, 0x3C]")

    assert (
        "the incomplete fix passes"
        in run_pytest(examples, "testbenches/examples", *ICARUS, "--simbench-seeds", "0").stdout
    )
    assert run_simbench(examples, "mutate", "example-uart-rx", "--fix-only").returncode == 1
    # The earlier run's folder holds the replies, so --patches can be left out.
    for done in (score(examples, rows, *baseline)[0], run_pytest(examples, *baseline)):
        assert done.returncode == 1 and "1 failed, 2 passed" in done.stdout
        assert "unresolved -> resolved" in done.stdout
