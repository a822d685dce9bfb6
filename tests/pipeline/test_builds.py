"""A patch must pass in every build."""

import pytest

import simbench
from acceptance import FIFO, FIX, patch
from simbench.core.model import InputError
from support import SIMULATORS, replace_in, run_pytest, run_simbench

BUILDS = """
[[builds]]
name = "shallow"
parameters = { Depth = 3 }

[[builds]]
name = "quiet"
defines = { QUIET = 1 }
fail_to_pass = []
pass_to_pass = ["never_overwrites"]
"""


@pytest.fixture
def folder(examples):
    """The FIFO with a depth parameter, which its testbench reads."""
    folder = examples / "designs" / FIFO
    replace_in(folder / "rtl/fifo.sv", "module fifo (", "module fifo #(parameter Depth = 4) (")
    replace_in(folder / "rtl/fifo.sv", "`FIFO_IS_FULL(count)", "`FIFO_IS_FULL(count + 4 - Depth)")
    testbench = examples / "testbenches/examples/fifo.py"
    replace_in(testbench, "DEPTH = 4", "DEPTH = int(cocotb.top.Depth.value)")
    (folder / "evidence.toml").unlink()
    manifest = (folder / "instance.toml").read_text().partition("[contract]")[0]
    (folder / "instance.toml").write_text(manifest + BUILDS)
    return folder


def evaluate(folder, reply, simulator="icarus"):
    instance = simbench.load_suite(folder.parents[1])[FIFO]
    return simbench.evaluate(instance, reply, simulator=simulator, sandbox="local")


def full_when(condition):
    return patch(("`FIFO_IS_FULL(count)", condition), fixed=False).replace("(count);", "(count + 4 - Depth);")


@pytest.mark.parametrize("simulator", SIMULATORS)
def test_a_fix_for_one_parameter_value_fails_and_the_build_is_named(folder, simulator):
    result = evaluate(folder, full_when("count == 4"), simulator)
    assert result.verdict == "unresolved" and result.detail.startswith("in build shallow: holds_four_bytes")
    assert (result.tests["holds_four_bytes"], result.tests["shallow::holds_four_bytes"]) == (
        "passed",
        "failed",
    )
    assert result.tests["quiet::never_overwrites"] == "not_run"
    result = evaluate(folder, FIX, simulator)
    assert (result.verdict, result.detail) == ("resolved", "all 7 tests passed")


def test_a_build_with_no_bug_to_show_can_only_regress(folder):
    replace_in(folder / "rtl/fifo_defs.svh", "`endif", "`endif\n`ifdef QUIET\n`endif")
    result = evaluate(folder, full_when("count == Depth\n`ifdef QUIET\n&& 0\n`endif\n"))
    assert result.verdict == "regressed" and "in build quiet" in result.detail


def test_a_bug_left_in_a_later_build_outranks_a_regression(folder):
    result = evaluate(folder, full_when("count == 4 && !(push && pop)"))
    assert (result.verdict, result.tests["never_overwrites"]) == ("unresolved", "failed")


def test_a_patch_that_does_not_elaborate_in_one_build(folder):
    result = evaluate(folder, full_when("count == Depth;\nif (Depth == 3) begin : g missing u(); end //"))
    assert result.verdict == "compile_error" and "in build shallow" in result.detail


@pytest.mark.parametrize("simulator", SIMULATORS)
@pytest.mark.parametrize("value", [0xC000_0000, 5_000_000_000, -(2**31), -5_000_000_000])
@pytest.mark.slow
def test_a_large_parameter_reaches_every_tool(folder, simulator, value):
    replace_in(folder / "rtl/fifo.sv", "Depth = 4)", "Depth = 4, parameter [39:0] Base = 0)")
    replace_in(folder / "instance.toml", "{ Depth = 3 }", f"{{ Base = {value} }}")
    replace_in(folder / "instance.toml", BUILDS[BUILDS.rindex("[[builds]]") :], '[contract]\nreset = "rst"\n')
    result = evaluate(
        folder, full_when(f"count == 4 && (Base == 0 || Base == 40'd{value % 2**40})"), simulator
    )
    assert (result.verdict, result.equivalence) == ("resolved", "proved"), result.detail


def test_validation_and_show_know_the_builds(folder, examples):
    assert 'shallow: {"parameters": {"Depth": "3"}}' in run_simbench(examples, "show", FIFO).stdout
    replace_in(folder / "instance.toml", "fail_to_pass = []", 'fail_to_pass = ["keeps_bytes_in_order"]')
    done = run_pytest(examples, folder, "--simbench-sim", "icarus")
    assert "the bug passes keeps_bytes_in_order in build quiet" in done.stdout
    assert "1 failed, 1 passed" in done.stdout


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('"quiet"', '"shallow"', "'shallow' is listed twice"),
        ('"quiet"', '"a::b"', "builds.1.name"),
        ("defines =", "define =", "did you mean 'defines'"),
        ('pass_to_pass = ["never_overwrites"]', "pass_to_pass = []", "the build 'quiet' has no tests"),
    ],
)
def test_a_mistake_in_a_build_is_named(folder, old, new, cause):
    replace_in(folder / "instance.toml", old, new)
    with pytest.raises(InputError, match=cause):
        evaluate(folder, FIX)


def test_a_build_without_tests_is_held_to_the_contract(folder):
    manifest = (folder / "instance.toml").read_text().partition("[[builds]]")[0]
    untested = (
        '[[builds]]\nname = "shallow"\nparameters = { Depth = 3 }\nfail_to_pass = []\npass_to_pass = []\n'
    )
    (folder / "instance.toml").write_text(manifest + untested)
    with pytest.raises(InputError, match="the build 'shallow' has no tests"):
        evaluate(folder, FIX)
    (folder / "instance.toml").write_text(f'{manifest}{untested}[contract]\nreset = "rst"\n')
    assert evaluate(folder, FIX).equivalence == "proved"
    result = evaluate(folder, full_when("count == 4"))
    assert not result.resolved and result.stage == "simulate" and result.detail.startswith("in build shallow")
    assert (
        run_pytest(folder.parents[1], folder, "--simbench-sandbox", "local", "-k", "icarus").returncode == 0
    )
