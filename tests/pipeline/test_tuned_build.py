"""The short cuts of the Verilator build: Clang, kept libraries, and simulations from a warm process."""

import json

import psutil
import pytest

from acceptance import FIFO, FIX, patch
from simbench import load_suite
from simbench.core.results import Prediction
from simbench.core.settings import Settings
from simbench.scoring.evaluate import Evaluator
from simbench.tools.toolchain import find_toolchain
from support import run_program


def scored(evaluator, suite, reply=FIX):
    return evaluator.score(load_suite(suite)[FIFO], Prediction(FIFO, reply))


def prepend(suite, code):
    testbench = suite / "testbenches/examples/fifo.py"
    testbench.write_text(f"{code}\n{testbench.read_text()}")


def test_the_pinned_build_is_clangs(examples, evaluator_for, sandbox):
    prepend(examples, "assert b'clang version' in open('../build/libdesign.so', 'rb').read()")
    result = scored(evaluator_for(sim="verilator", sandbox=sandbox), examples)
    assert result.resolved, result.detail


@pytest.mark.parametrize(("tool", "program"), [("verilator", "verilator_bin"), ("yosys", "yosys")])
def test_a_pinned_tool_finds_its_allocator(tool, program, tmp_path):
    toolchain = find_toolchain(tool, "pinned")
    env = {"LD_PRELOAD": toolchain.allocator, "MALLOC_CONF": "stats_print:true,stats_print_opts:J"}
    done = run_program([f"{toolchain.bin}/{program}", "--version"], tmp_path, env)
    assert json.loads(done.stderr)["jemalloc"]["stats"]["allocated"] > 0


def test_nothing_that_a_simulation_changes_reaches_the_next(examples, evaluator_for, sandbox):
    prepend(
        examples,
        "import cocotb, os\n"
        "assert not hasattr(cocotb, 'mark') and 'MARK' not in os.environ\n"
        "cocotb.mark = os.environ['MARK'] = '1'\n"
        "os.unlink('../build/libdesign.so')\n"
        "open('../build/libdesign.so', 'w').write('spoilt')",
    )
    evaluator = evaluator_for(sim="verilator", sandbox=sandbox)
    replies = (FIX, FIX, patch(fixed=False, add="wire unused;"))
    assert [scored(evaluator, examples, each).verdict for each in replies] == ["resolved"] * 2 + [
        "unresolved"
    ]


def test_a_testbench_may_shadow_what_only_simbench_imports(examples, evaluator_for):
    (examples / "testbenches/psutil.py").write_text("OURS = True\n")
    prepend(examples, "from psutil import OURS")
    result = scored(evaluator_for(sim="verilator"), examples)
    assert result.resolved, result.detail


def test_a_lost_warm_process_is_replaced(examples):
    before = set(psutil.Process().children(recursive=True))
    with Evaluator(Settings(sim="verilator", sandbox="local", fresh=True)) as evaluator:
        assert scored(evaluator, examples).resolved
        ours = set(psutil.Process().children(recursive=True)) - before
        warm = [each for each in ours if "nursery" in " ".join(each.cmdline())]
        assert warm
        for each in warm:
            each.kill()
        assert scored(evaluator, examples).resolved
