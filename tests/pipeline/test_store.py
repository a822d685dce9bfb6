"""A verdict is reused exactly when everything that it depends on is the same."""

import re
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

import simbench
from acceptance import FIFO, FIX, patch
from support import held_simulator, holding, replace_in, run_simbench, wait_until


def evaluate(suite, reply=FIX, name=FIFO, **options):
    return simbench.evaluate(simbench.load_suite(suite)[name], reply, sandbox="local", **options)


@pytest.mark.slow
def test_the_same_design_is_simulated_once(examples, no_stored_verdicts):
    first, again = evaluate(examples), evaluate(examples, f"Here it is:\n```diff\n{FIX}```\n")
    assert (first.cached, again.cached, again.resolved) == (False, True, True)
    assert not evaluate(examples, fresh=True).cached
    assert not evaluate(examples, patch(add="wire other;")).cached
    assert "verdicts" in run_simbench(examples, "cache").stdout
    run_simbench(examples, "cache", "clear")
    assert not evaluate(examples).cached
    assert (no_stored_verdicts / "toolchain").exists()


def test_other_comments_and_layout_share_a_finding(examples, no_stored_verdicts):
    assert not evaluate(examples, patch(add="wire spare = 1'b0;")).cached
    twin = evaluate(examples, patch(add="// why\n\nwire spare=1'b0 ; /* and how */"))
    assert twin.cached and twin.resolved and "and how" in twin.diff
    assert not evaluate(examples, patch(add="wire spare = 1'b0; // verilator lint_off UNUSED")).cached


@pytest.mark.parametrize("added", ["wire spare = ;", 'always @(posedge clk) $error("no");'])
def test_a_line_in_a_detail_is_the_samples_own(examples, no_stored_verdicts, added):
    results = [evaluate(examples, patch(add=f"{above}{added}")) for above in ("", "// a\n// b\n")]
    first, second = (int(re.search(r"fifo\.sv:(\d+)", each.detail)[1]) for each in results)
    assert second == first + 2


@pytest.mark.slow
def test_threads_simulate_at_the_same_time(examples, no_stored_verdicts):
    def held():
        return list(filter(None, (held_simulator(each.pid) for each in psutil.Process().children())))

    replies = [patch(add=f"wire spare{number};") for number in range(2)]
    with holding(examples / "testbenches/examples/fifo.py"), ThreadPoolExecutor() as pool:
        running = [pool.submit(evaluate, examples, each) for each in replies]
        try:
            wait_until(lambda: len(held()) == 2)
        finally:
            wait_until(
                lambda: [each.resume() for each in held()] == [] and all(each.done() for each in running)
            )
    assert all(each.result().resolved for each in running)


@pytest.mark.parametrize(
    ("file", "old", "new", "reused"),
    [
        ("testbenches/examples/fifo.py", "range(100)", "range(99)", False),
        ("testbenches/common/signals.py", "PERIOD_NS = 10", "PERIOD_NS = 20", False),
        (f"designs/{FIFO}/rtl/fifo.sv", "// A first", "// The first", False),
        (f"designs/{FIFO}/instance.toml", ', "never_overwrites"', "", False),
        (f"designs/{FIFO}/instance.toml", "example = true", "cpu_seconds = 9", False),
        ("testbenches/examples/uart_rx.py", "0x3C", "0x3D", True),
        (f"designs/{FIFO}/issue.md", "too few", "too little", True),
    ],
)
@pytest.mark.slow
def test_what_a_change_runs_again(examples, no_stored_verdicts, file, old, new, reused):
    evaluate(examples)
    replace_in(examples / file, old, new)
    result = evaluate(examples)
    assert (result.resolved, result.cached) == (True, reused)


def test_a_changed_header_is_simulated_anew(examples, no_stored_verdicts):
    assert evaluate(examples).resolved
    assert evaluate(examples, FIX.replace("== `FIFO_DEPTH)", "== 2)")).verdict == "unresolved"


def test_a_limit_that_even_the_reference_passes_is_an_error(examples):
    replace_in(examples / "designs" / FIFO / "instance.toml", "example = true", "cpu_seconds = 0.001")
    result = evaluate(examples)
    assert result.verdict == "error" and "even the reference" in result.detail
