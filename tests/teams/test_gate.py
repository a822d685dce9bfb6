import os
import re
import shlex
import sys
from pathlib import Path

import pytest
import yaml

from meters import BENCH, HELPERS, HOLDS, RISES, STOPS, STUCK, TESTS, bench, cocotb_test, meter, new
from simbench.authoring.gate.compare import Comparison
from simbench.authoring.gate.outside import outside_revision
from simbench.authoring.gate.remarks import Remark, markdown
from simbench.authoring.gate.versions import Checkout
from simbench.core.files import write_files
from simbench.suite.manifest import OWN_BUILD
from simbench.verilog.assertions import compare_assertions
from support import REPO, replace_in, run_program, run_pytest, run_simbench

ASSERTS = "  always @(posedge clk) assert (clear || level !== 2'bx);\n"


@pytest.fixture
def gate(team, evaluator_for):
    """Commits a change, and gives what the gate says of it. `!` marks what fails the gate."""

    def check(files):
        base = team.commit("The base", {})
        team.commit("The change", files)
        checkout, evaluator = Checkout(Path(), base), evaluator_for(fresh=False, prove="never")
        each = Comparison(next(Path.cwd().glob("designs/*")), Path.cwd() / "testbenches", checkout)
        remarks = [
            *each.tests(evaluator, OWN_BUILD),
            *each.edits(),
            *outside_revision(evaluator, checkout, each.files()),
        ]
        return {f"{'!' * each.blocks}{each.kind} {each.subject}" for each in remarks if each.kind != "passed"}

    return check


@pytest.mark.parametrize("copy", [False, True])
def test_what_was_fixed_what_broke_and_what_still_fails(gate, copy):
    new(testbenches=[TESTS], copy=copy)
    assert gate({"README": "words"}) == {"still fails meter::holds"}
    assert gate({"rtl/meter.sv": meter("1 + level")}) == {"!still fails meter::holds"}
    assert gate({"rtl/meter.sv": meter(STOPS)}) == {"fixed meter::holds"}
    assert gate({"rtl/meter.sv": meter()}) == {"!broke meter::holds"}
    assert gate({"rtl/meter.sv": meter("level +")}) == {"!broke meter"}


def test_added_edited_and_deleted_tests(gate):
    TESTS.write_text(HELPERS + RISES)
    new(testbenches=[TESTS])
    assert gate({str(TESTS): HELPERS + RISES + HOLDS}) == {"!broke meter::holds"}
    assert gate({str(TESTS): HELPERS + RISES}) == {"deleted tb/test_meter.py::holds"}
    reads = cocotb_test(
        "reads", 'assert await level_after(dut, 9) == int(open(os.path.join(HERE, "top.txt")).read())'
    )
    tests = f"import os\nfrom places import HERE\n{HELPERS}{RISES}{reads}"
    added = {str(TESTS): tests, "tb/top.txt": "3", "tb/places.py": "HERE = __file__.rpartition('/')[0]"}
    assert gate(added | {"rtl/meter.sv": meter(STOPS)}) >= {"fixed meter::reads"}
    assert gate({str(TESTS): tests.replace("== 2", "== 1")}) == {
        "!broke meter::rises",
        "edited tb/test_meter.py::rises",
    }
    assert gate({str(TESTS): tests.replace(RISES, "")}) == {
        "!deleted meter::rises",
        "deleted tb/test_meter.py::rises",
    }


def test_a_change_may_add_rename_and_rewire_files(gate):
    new(testbenches=[TESTS])
    step = "module step(input [1:0] a, output [1:0] y); assign y = a + (a != sizes::MOST); endmodule\n"
    files = {"rtl/step.sv": step, "rtl/sizes.sv": "package sizes; localparam MOST = 3; endpackage\n"}
    renamed = meter("next").replace("  always", "  wire [1:0] next;\n  step s(level, next);\n  always")
    files |= {"rtl/meter.sv": None, "src/meter.sv": renamed.replace("clear,", "clear, spare,", 1)}
    assert gate(files) == {"fixed meter::holds"}
    assert gate({"rtl/sizes.sv": files["rtl/sizes.sv"].replace("3", "2")}) == {"!broke meter::holds"}


def test_assertions_and_benches_are_named(gate):
    checks = bench("if (level !== 3) $fatal; $finish;")
    write_files(Path(), {"rtl/meter.sv": meter(STOPS, ASSERTS), str(BENCH): checks})
    new(testbenches=[BENCH])
    at = "the assertion at rtl/meter.sv:3: assert (clear || level !== 2'bx)"
    assert gate({"rtl/meter.sv": meter(STOPS)}) == {f"!deleted {at}"}
    assert gate({"rtl/meter.sv": meter(STOPS, ASSERTS)}) == set()
    assert gate({"rtl/meter.sv": meter(STOPS, ASSERTS.replace("clear", "1"))}) == {f"edited {at}"}
    assert gate({str(BENCH): bench("$finish;")}) == {"edited tb/meter_tb.sv"}


@pytest.mark.parametrize(
    ("after", "edited", "deleted"),
    [
        ('\n`ASSERT(Known, a)\n assert  property (b) else $error("other");', 0, 0),
        ("// assert property (b);\n`ASSERT(Known, a)", 0, 1),
        ("`ifdef NEVER\n assert property (b);\n`endif\n`ASSERT(Known, a)", 1, 0),
        ("assert property (b); `ASSERT(Known, 1)", 1, 0),
    ],
)
def test_what_counts_as_an_edit_of_an_assertion(after, edited, deleted):
    changed = compare_assertions(
        {"a.sv": 'assert property (b) else $error("b");\n`ASSERT(Known, a)\n'}, {"a.sv": after}
    )
    assert (len(changed.edited), len(changed.deleted)) == (edited, deleted)


def test_a_file_outside_every_instance_is_named_and_must_parse(gate):
    chip = '`include "pins.svh"\nmodule chip(input `PINS); endmodule\n'
    TESTS.write_text(HELPERS + RISES)
    new(testbenches=[TESTS])
    write_files(Path(), {"rtl/chip.sv": chip, "inc/pins.svh": "`define PINS a, b\n"})
    assert gate({"rtl/chip.sv": f"// The chip.\n{chip}"}) == {"not checked rtl/chip.sv"}
    assert gate({"rtl/chip.sv": chip.replace(";", "; wire ((")}) == {"!broke rtl/chip.sv"}


def test_under_a_bench_the_changed_module_is_compared_with_the_benchs_parameters(team, evaluator_for):
    narrow = meter("level ^ 1").replace("BITS = 2", "BITS = 1")
    team.commit(
        "Add a bench",
        {"rtl/meter.sv": narrow, str(BENCH): bench("$finish;").replace("meter dut", "meter #(2) dut")},
    )
    new(testbenches=[BENCH])
    replace_in(Path("rtl/meter.sv"), "^", "+")  # the same in one bit
    comparison = Comparison(
        Path.cwd() / "designs/meter-tb", Path.cwd() / "testbenches", Checkout(Path(), "HEAD")
    )
    assert [(each.kind, each.subject) for each in comparison.outputs(evaluator_for())] == [
        ("changed", "meter.level")
    ]


def test_the_summary_keeps_text_as_text():
    text = markdown([Remark("broke", "a::b", "<img src=x> [link](y)\n# title", blocks=True)], "0" * 40)
    assert r"- a::b: \<img src=x\> \[link\](y)\\n# title" in text


@pytest.mark.slow
def test_the_guides_recipes(team):
    guide = (REPO / "docs/your-own-rtl.md").read_text()
    first, _ = re.search(r"(?s)```sh\n(.*?)```", guide)[1].splitlines()
    github, gitlab = map(yaml.safe_load, re.findall(r"(?s)```yaml\n(.*?)```", guide))
    made = run_simbench(team.folder, *shlex.split(first.replace("uart", "meter"))[1:])
    assert made.returncode == 0, made.stderr
    base = team.commit("Add the instance", {})
    team.commit("Stop at the top", {"rtl/meter.sv": meter(STOPS)})

    def run(commands, **variables):
        script = "\n".join(each for each in commands if not each.startswith("pip "))
        variables |= {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
        return run_program(["sh", "-ec", script], team.folder, variables)

    [job] = github["jobs"].values()
    done = run([each["run"] for each in job["steps"] if "run" in each], GITHUB_STEP_SUMMARY="summary.md")
    assert done.returncode == 0, done.stdout + done.stderr
    summary = Path("summary.md").read_text()
    assert "passes the gate" in summary and "**Fixed**\n- meter::holds" in summary
    assert re.search(r"\*\*Changed\*\*\n- meter.level: .* in cycle ", summary)

    replace_in(Path("rtl/meter.sv"), STOPS, STUCK)
    [job] = gitlab.values()
    done = run(job["script"], CI_MERGE_REQUEST_DIFF_BASE_SHA=base)
    assert done.returncode == 1
    assert "meter::rises" in Path(job["artifacts"]["reports"]["junit"]).read_text()


def test_an_unknown_base_is_a_usage_error(team):
    done = run_pytest(team.folder, "--simbench-base", "trunk")
    assert (done.returncode, "has no commit 'trunk'" in done.stderr) == (4, True)
