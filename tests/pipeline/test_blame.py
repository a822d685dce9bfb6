"""A verdict blames the patch only for what the patch did."""

import os
import resource
import shutil

import pytest

import simbench
from acceptance import FIFO, FIX, FULL, patch
from simbench.core.results import Prediction
from simbench.core.settings import Settings
from simbench.scoring.evaluate import Evaluator
from simbench.tools.conda import installed_prefix
from support import SIMULATORS, prediction, replace_in, run_simbench, score

OTHER_FIX = patch((FULL, "count[2]"), fixed=False)


@pytest.fixture
def verdict(evaluator_for, examples):
    def run(reply, **options):
        return evaluator_for(**options).score(simbench.load_suite(examples)[FIFO], Prediction(FIFO, reply))

    return run


@pytest.fixture
def own_tools(tmp_path, monkeypatch):
    """A cache under another path, whose files can be replaced without harm to the shared one."""

    def make(*tools):
        for prefix in [installed_prefix(each) for each in tools]:
            copy = tmp_path / "cache" / "toolchain" / prefix.name
            is_same_disk = prefix.stat().st_dev == tmp_path.stat().st_dev
            shutil.copytree(
                prefix, copy, symlinks=True, copy_function=os.link if is_same_disk else shutil.copy2
            )
        monkeypatch.setenv("SIMBENCH_CACHE", str(tmp_path / "cache"))
        return tmp_path / "cache"

    return make


def in_new_run(suite, reply, **options):
    with Evaluator(Settings(sandbox="local", **options)) as evaluator:
        return evaluator.score(simbench.load_suite(suite)[FIFO], Prediction(FIFO, reply))


def add_to_first_test(examples, line):
    old = "    sent = random"
    replace_in(examples / "testbenches/examples/fifo.py", old, f"    {line}\n{old}")


def test_a_design_that_hangs_until_a_timeout_is_unresolved(verdict, examples):
    add_to_first_test(
        examples,
        "dut.push.value = 1; await cocotb.triggers.with_timeout(dut.full.rising_edge, 1, 'us')"
        "; dut.push.value = 0; await reset(dut.clk, dut.rst, active=1)",
    )
    result = verdict(patch((FULL, "0"), fixed=False))
    assert result.verdict == "unresolved" and "SimTimeoutError" in result.detail


@pytest.mark.parametrize("line", ["await cocotb.triggers.Timer(0)", "{}['key']", "1 / 0"])
def test_a_test_that_raises_on_every_design_is_an_error(verdict, examples, line):
    add_to_first_test(examples, line)
    result = verdict(OTHER_FIX)
    assert result.verdict == "error" and "even the reference fix fails" in result.detail


def test_an_exception_that_the_patch_causes_is_its_own(verdict, examples):
    add_to_first_test(examples, "int(dut.empty.value)")
    result = verdict(patch(("count == 0", "'x")))
    assert result.verdict == "unresolved" and "ValueError" in result.detail


def test_the_cpu_limit_arrives_as_its_own_signal(verdict, examples):
    add_to_first_test(
        examples,
        f"import resource; soft, hard = resource.getrlimit({resource.RLIMIT_CPU}); assert soft < hard",
    )
    assert verdict(FIX).resolved


@pytest.mark.parametrize(
    ("file", "content"),
    [("lib/ivl/ivlpp", None), ("lib/ivl/ivl", b"damaged"), ("lib/ivl/system.vpi", None), ("bin/vvp", b"")],
)
@pytest.mark.slow
def test_a_broken_simulator_is_an_error_that_ends_with_its_repair(examples, own_tools, file, content):
    (path,) = own_tools("icarus").glob(f"toolchain/*/{file}")
    assert in_new_run(examples, FIX, prove="never").resolved
    kept = path.rename(path.with_name("kept"))
    if content is not None:
        path.write_bytes(content)
        path.chmod(0o755)
    reply = patch(add='always @(posedge clk) if (count > 4) $display("full");')
    assert in_new_run(examples, reply, prove="never").verdict == "error"
    if file == "lib/ivl/ivl":
        doctor = run_simbench(examples, "doctor", env={"SIMBENCH_IMAGE": "simbench:absent"})
        assert doctor.returncode == 1 and "problem pinned icarus" in doctor.stdout
    kept.replace(path)
    assert in_new_run(examples, reply, prove="never").resolved


@pytest.mark.parametrize("file", ["bin/yosys", "bin/yosys-abc", "share/yosys/techmap.v"])
@pytest.mark.slow
def test_a_broken_prover_lets_no_patch_off(examples, own_tools, file):
    (path,) = own_tools("icarus", "yosys").glob(f"toolchain/yosys*/{file}")
    path.unlink()
    assert in_new_run(examples, OTHER_FIX, prove="always").verdict == "error"


@pytest.mark.parametrize("damage", ["{}", "[]", "7", '["a", "b"]', "\0", None])
@pytest.mark.slow
def test_a_damaged_entry_is_worked_out_again(examples, no_stored_verdicts, damage):
    wrong = patch(fixed=False, add="// no fix")
    in_new_run(examples, wrong)
    for entry in no_stored_verdicts.glob("verdicts/*/*.json"):
        entry.write_text(damage or entry.read_text().replace("unresolved", "resolved"))
    result = in_new_run(examples, wrong)
    assert (result.verdict, result.cached) == ("unresolved", False)


@pytest.mark.slow
def test_a_cache_that_has_moved_still_works(examples, own_tools):
    for specs in own_tools("verilator").glob("toolchain/*/lib/gcc/*/*/specs"):
        text = specs.read_text()
        specs.unlink()
        specs.write_text(text.replace("/toolchain/verilator-", "/gone/verilator-"))
    result = in_new_run(examples, FIX, sim="verilator", prove="never")
    assert result.resolved and not result.cached, result.detail


@pytest.mark.parametrize(
    "added",
    [
        "typedef enum logic {A, B} t; t s; always_ff @(posedge clk) s <= rst ? A : B;",
        "always @(posedge clk) if (!rst && !$past(rst)) assert (count <= $past(count) + 1);",
        "covergroup group @(posedge clk); coverpoint count; endgroup group each = new();",
    ],
)
def test_what_icarus_cannot_build_or_load_goes_to_verilator(verdict, examples, added):
    replace_in(examples / "designs" / FIFO / "instance.toml", '["icarus", "verilator"]', '["icarus"]')
    result = verdict(patch(add=added))
    assert (result.verdict, result.simulator) == ("resolved", "verilator"), result.detail


def test_verilator_does_not_take_over_tests_that_need_four_states(verdict, examples):
    replace_in(examples / "designs" / FIFO / "instance.toml", '["icarus", "verilator"]', '["icarus"]')
    add_to_first_test(examples, "assert not dut.pop_data.value.is_resolvable")
    result = verdict(patch(("= slots[head]", "= {>>{slots[head]}}")))
    assert (result.verdict, result.simulator) == ("compile_error", "icarus")


@pytest.fixture
def with_parameter(examples):
    def make(value, name="N"):
        folder = examples / "designs" / FIFO
        replace_in(folder / "rtl/fifo.sv", "module fifo (", "module fifo #(parameter N = 1) (")
        (folder / "instance.toml").write_text(
            (folder / "instance.toml").read_text() + f'[parameters]\n{name} = "{value}"\n'
        )

    return make


@pytest.mark.parametrize(
    ("simulator", "value"),
    [*(("icarus", each) for each in ("1_000", "32'h0000_03e8", "125 << 3")), ("verilator", "125 << 3")],
)
def test_a_parameter_has_the_value_that_was_asked_for(verdict, examples, with_parameter, simulator, value):
    with_parameter(value)
    add_to_first_test(examples, "assert dut.N.value == 1000")
    assert verdict(FIX, sim=simulator).resolved


@pytest.mark.parametrize(("name", "value", "cause"), [("M", "2", "no parameter M"), ("N", "four", "four")])
def test_a_parameter_that_cannot_be_set_is_an_error(verdict, with_parameter, name, value, cause):
    with_parameter(value, name)
    result = verdict(FIX)
    assert result.verdict == "error" and cause in result.detail


def test_a_patch_may_not_freeze_a_parameter(verdict, with_parameter):
    with_parameter("2")
    frozen = (
        "--- a/rtl/fifo.sv\n+++ b/rtl/fifo.sv\n@@ -4 +4 @@\n"
        "-module fifo #(parameter N = 1) (\n+module fifo (\n"
    )
    assert verdict(FIX + frozen).verdict == "compile_error"


@pytest.mark.parametrize("simulator", SIMULATORS)
def test_every_error_counts_whatever_it_prints(verdict, simulator):
    added = 'initial $timeformat(-9, 1, " ns", 8); always @(posedge clk) if (!rst && full) $error("%s");'
    assert verdict(patch(add=added % ("a\\n" * 30)), sim=simulator).verdict == "unresolved"


def test_a_message_that_only_looks_like_an_error_does_not(verdict):
    assert verdict(patch(add='initial $display("ERROR: rtl/fifo.sv:1: no\\n       Time: 0");')).resolved


@pytest.mark.parametrize("simulator", SIMULATORS)
def test_reset_shows_no_unknown_state_to_an_assertion(verdict, simulator):
    assert verdict(
        patch(add="always_comb if (!rst) assert (count <= 4 && !(full && empty));"), sim=simulator
    ).resolved


def test_deep_nesting_is_named(verdict):
    chain = " ".join(f"if (count == {n}) deep = 0; else" for n in range(1100))
    result = verdict(patch(add=f"logic deep; always_comb {chain} deep = 1;"))
    assert result.verdict == "over_limit" and "deeply nested" in result.detail


def test_without_yosys_on_path_the_tests_decide(examples):
    path = os.pathsep.join([str(installed_prefix("icarus") / "bin"), "/usr/bin", "/bin"])
    if shutil.which("yosys", path=path):
        pytest.skip("this machine has a Yosys")
    options = ("--simbench-toolchain", "path", "--simbench-prove", "always")
    _, (row,) = score(examples, [prediction(FIX)], *options, env={"PATH": path})
    assert (row["verdict"], row["equivalence"]) == ("resolved", "unknown")
    assert row["warnings"] == ["no proof: yosys is not on PATH"]
