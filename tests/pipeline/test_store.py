"""A verdict is reused exactly when everything that it depends on is the same."""

import pytest

import simbench
from acceptance import FIFO, FIX, patch
from support import replace_in, run_simbench


def evaluate(suite, reply=FIX, name=FIFO, **options):
    return simbench.evaluate(simbench.load_suite(suite)[name], reply, sandbox="local", **options)


def test_the_same_design_is_simulated_once(examples, no_stored_verdicts):
    first, again = evaluate(examples), evaluate(examples, f"Here it is:\n```diff\n{FIX}```\n")
    assert (first.cached, again.cached, again.resolved) == (False, True, True)
    assert not evaluate(examples, fresh=True).cached
    assert not evaluate(examples, patch(add="// other")).cached
    assert "verdicts" in run_simbench(examples, "cache").stdout
    run_simbench(examples, "cache", "clear")
    assert not evaluate(examples).cached
    assert (no_stored_verdicts / "toolchain").exists()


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
