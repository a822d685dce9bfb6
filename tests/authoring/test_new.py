import hashlib
import shutil
from pathlib import Path

import pytest

import simbench
from simbench.authoring.new import templates
from simbench.authoring.new.creation import create_instance
from simbench.authoring.new.designs import from_files
from simbench.authoring.new.request import Request, read_request
from simbench.authoring.validate import CannotValidateError, checks, run_check
from simbench.authoring.writing import make_manifest, write_instance
from simbench.core.files import write_files
from simbench.core.model import InputError
from simbench.core.settings import Settings
from simbench.core.trials import Port
from simbench.scoring.evaluate import Evaluator
from simbench.suite import load_suite
from support import SIMULATORS, replace_in, run_program, run_pytest, run_simbench

TESTBENCH = """import cocotb
from cocotb.triggers import Timer
from model import total

async def check(dut, a, b):
    dut.a.value, dut.b.value = a, b
    await Timer(1, unit="ns")
    assert dut.y.value == total(a, b)

@cocotb.test()
async def carries(dut):
    await check(dut, 1, 1)

@cocotb.test()
async def adds_zero(dut):
    await check(dut, 5, 0)
"""
PROJECT = {
    "rtl/alu.sv": '`include "width.svh"\nmodule alu(input [`W-1:0] a, b, output [`W-1:0] y);\n'
    "  wire [`W-1:0] sum;\n  adder u(.a(a), .b(b), .y_o(sum));\n  assign y = sum;\nendmodule\n",
    "rtl/adder.sv": "module adder(input [3:0] a, b, output [3:0] y_o);\n  assign y_o = a | b;\nendmodule\n",
    "rtl/include/width.svh": "`define W 4\n",
    "tb/test_alu.py": TESTBENCH,
    "tb/model.py": "def total(a, b):\n    return a + b\n",
    "fix.diff": "--- a/rtl/adder.sv\n+++ b/rtl/adder.sv\n@@ -2 +2 @@\n"
    "-  assign y_o = a | b;\n+  assign y_o = a + b;\n",
}
OWN_TESTBENCH = Path("tb/test_alu.py")
VALID = {"bug": None, "reference": None}


@pytest.fixture
def project(tmp_path, monkeypatch):
    folder = tmp_path / "my project"
    write_files(folder, PROJECT)
    monkeypatch.chdir(folder)
    return folder


def new(*sources, **options):
    return create_instance(Request(sources or ["rtl"], options.pop("suite", Path()), **options), Settings())


def validation(instance):
    with Evaluator(Settings()) as evaluator:
        return {check.name: run_check(evaluator, instance, check) for check in checks(instance)}


def git(folder, *arguments):
    done = run_program(
        ["git", "-c", "user.name=Test", "-c", "user.email=test@example.com", *arguments], folder
    )
    assert done.returncode == 0, done.stderr


def commit(folder, message):
    git(folder, "add", ".")
    git(folder, "commit", "-m", message)


def snapshot(folder):
    return {path: hashlib.sha256(path.read_bytes()).digest() for path in folder.rglob("*") if path.is_file()}


def test_the_guide_from_rtl_to_a_verdict(project):
    before = snapshot(project)
    made = run_simbench(project, "new", "rtl", "--top", "alu", "--testbench", "tb/test_alu.py")
    assert made.returncode == 0, made.stderr
    assert "fail_to_pass  carries\n  pass_to_pass  adds_zero\n" in made.stdout
    assert before.items() <= snapshot(project).items()

    moved = project.rename(project.with_name("clone"))
    scored = run_pytest(moved, "--patches", "fix.diff", "--junitxml", "report.xml")
    assert scored.returncode == 0, scored.stdout
    assert 'failures="0"' in (moved / "report.xml").read_text()

    replace_in(moved / "rtl/alu.sv", "y = sum", "y = ~sum")  # the instance follows the team's RTL
    assert "unresolved" in run_pytest(moved, "--patches", "fix.diff").stdout


def test_a_copy_keeps_the_bug_and_a_reference_sorts_the_tests(project):
    extra = "@cocotb.test()\nasync def other_bug(dut):\n    assert False\n"
    extra += "@cocotb.test(skip=True)\nasync def later(dut):\n    pass\n"
    OWN_TESTBENCH.write_text(TESTBENCH + extra)
    created = new(testbenches=[OWN_TESTBENCH], fix=Path("fix.diff"), copy=True)
    manifest = created.instance.manifest
    assert (manifest.fail_to_pass, manifest.pass_to_pass) == (("carries",), ("adds_zero",))
    assert created.notes[0].startswith("Left out other_bug: it does not pass with the fix: ")
    assert created.notes[1] == "Left out later: it is skipped."
    shutil.rmtree("rtl")
    shutil.rmtree("tb")
    assert validation(load_suite(project)["alu"]) == VALID


def test_a_file_list_with_a_library_elsewhere(project, tmp_path, monkeypatch):
    write_files(tmp_path, {"ip/cells/adder.sv": PROJECT["rtl/adder.sv"]})
    write_files(project, {"alu.f": "+incdir+rtl/include +define+FAST -y $IP/cells\nrtl/alu.sv\n"})
    monkeypatch.setenv("IP", str(tmp_path / "ip"))
    created = new("alu.f", defines=["FAST=2"])
    manifest = created.instance.manifest
    assert created.builds
    assert sorted(manifest.sources) == ["external/adder.sv", "rtl/alu.sv"]
    assert (manifest.include_dirs, manifest.defines) == (("rtl/include",), {"FAST": "2"})


@pytest.mark.parametrize("bind_in", ["chk.sv", "binds.sv"])
def test_a_listed_bind_is_kept_and_an_unused_file_is_named(project, bind_in):
    files = {
        "chk.sv": "module chk(input [3:0] a); endmodule\n",
        "binds.sv": "",
        "spare.sv": "module spare; endmodule",
    }
    files[bind_in] += "bind adder chk u(.*);\n"
    write_files(project, files | {"other.sv": "bind spare chk u(.a(0));", "all.f": "*.sv rtl/*.sv"})
    draft = from_files(*read_request(Request(["all.f", "rtl"], project, top="alu")), project, "verilator")
    assert {"chk.sv", bind_in} <= set(draft.keys["sources"]) & set(draft.keys["support"])
    assert draft.notes == ["Listed, but left out as alu does not use them: other.sv, spare.sv"]


@pytest.mark.parametrize("simulator", SIMULATORS)
def test_verilog_may_use_a_later_keyword_as_a_name(project, simulator):
    (project / "rtl/adder.sv").unlink()
    old = '`include "width.svh"\n`define OR(x) x|do\nmodule adder(input [3:0] a, b, output [3:0] y_o);\n'
    old += (
        '  wire [3:0] do = b, bit = a;\n  assign y_o = `OR(bit);\n  always @* if (y_o == 2) $error("do");\n'
    )
    write_files(project, {"rtl/adder.v": old + "endmodule\n"})
    replace_in(project / "rtl/alu.sv", "wire", "logic")
    instance = new(testbenches=[OWN_TESTBENCH], simulators=[simulator]).instance
    assert (instance.manifest.language, instance.manifest.fail_to_pass) == ("1364-2005", ("carries",))
    result = simbench.evaluate(
        instance,
        "--- a/rtl/adder.v\n+++ b/rtl/adder.v\n@@ -2 +2 @@\n-`define OR(x) x|do\n+`define OR(x) x+do\n",
    )
    assert "rtl/adder.v:6: the design reported an error" in result.detail


def test_a_memory_image_comes_along(project):
    loads = 'reg [3:0] rom[0:0]; initial $readmemh("rom.hex", rom); assign y = sum + rom[0];'
    replace_in(project / "rtl/alu.sv", "assign y = sum;", loads)
    (project / "rom.hex").write_text("0\n")
    manifest = new(testbenches=[OWN_TESTBENCH]).instance.manifest
    assert (manifest.data, manifest.pass_to_pass) == (("rom.hex",), ("adds_zero",))


def test_simulation_only_code_that_reaches_into_a_parent_is_switched_off(project):
    traces = "`ifndef SYNTHESIS\n  always @(a) $display(chip.id);\n`endif\nendmodule"
    replace_in(project / "rtl/adder.sv", "endmodule", traces)
    created = new(testbenches=[OWN_TESTBENCH], simulators=["icarus"])
    assert created.instance.manifest.defines == {"SYNTHESIS": "1"}
    assert created.notes[0].startswith("SYNTHESIS is defined, because")


def test_the_skeleton_fails_until_it_is_filled_in(project):
    new(".", fix=Path("fix.diff"))
    with pytest.raises(CannotValidateError, match="fill in bug_is_fixed"):
        validation(load_suite(project)["alu"])
    skeleton = project / "testbenches/alu-tb/testbench.py"
    shows_bug = 'dut.a.value = dut.b.value = 1; await Timer(1, unit="ns"); assert dut.y.value == 2  #'
    text = skeleton.read_text().replace("raise NotImplementedError", shows_bug, 1)
    skeleton.write_text(text.replace("raise NotImplementedError", "assert dut.y.value == 0  #"))
    assert validation(load_suite(project)["alu"]) == VALID


@pytest.mark.parametrize(
    ("clock", "reset", "active"),
    [
        ("clk_i", "rst_ni", 0),
        ("aclk", "aresetn", 0),
        ("i_clk", "i_rst", 1),
        ("CLOCK", "RESET_B", 0),
        ("clk", "nrst", 0),
    ],
)
def test_the_skeleton_finds_the_clock_and_the_reset(clock, reset, active):
    names = ["clk_en", "burst", "first", clock, reset, "in"]
    text = templates.testbench("top", [Port(name, "input", 1) for name in names])
    compile(text, "testbench.py", "exec")
    assert (text.count("Clock(dut."), text.count(".value = 1")) == (1, 1)
    assert f"Clock(dut.{clock}," in text
    assert text.index(f"dut.{reset}.value = {active}") < text.index(f"dut.{reset}.value = {1 - active}")


def test_a_missing_module_gets_a_stub_to_fill_in(project):
    (project / "rtl/adder.sv").unlink()
    stub = project / "testbenches/alu-tb/stubs/adder.sv"
    for _ in range(2):
        with pytest.raises(
            InputError, match=r"module adder \(needed by rtl/alu.sv\) is missing. Fill in the stub"
        ):
            new(testbenches=[OWN_TESTBENCH])
    assert "output wire y_o" in stub.read_text()
    stub.write_text(PROJECT["rtl/adder.sv"])
    manifest = new(testbenches=[OWN_TESTBENCH]).instance.manifest
    assert (manifest.support, manifest.fail_to_pass) == (("alu-tb/stubs/adder.sv",), ("carries",))


@pytest.mark.parametrize("signal", ["dut.sum", 'getattr(dut, "sum")'])
def test_a_testbench_may_reach_inside_under_verilator(project, signal):
    replace_in(OWN_TESTBENCH, "dut.y.value", f"{signal}.value")
    manifest = new(testbenches=[OWN_TESTBENCH], simulators=["verilator"]).instance.manifest
    assert (manifest.expose_internals, manifest.fail_to_pass) == (True, ("carries",))


@pytest.mark.parametrize(
    ("change", "options", "cause"),
    [
        (("tb/test_alu.py", "dut, 1, 1", "dut, 1, 2"), {"fix": Path("fix.diff")}, "does not show the bug"),
        (("rtl/adder.sv", "a | b", "a +"), {}, "adder.sv:2"),
        (("rtl/adder.sv", "a | b", "~a"), {"fix": Path("fix.diff")}, "must still have the bug"),
        (("tb/model.py", "a + b", "typo"), {}, "NameError"),
        (("rtl/alu.sv", "width.svh", "gone.svh"), {}, "include gone.svh"),
        (("rtl/alu.sv", "adder u", "// "), {}, "--top; 2 modules could be it: adder, alu"),
        (None, {"top": "ALU"}, "did you mean 'alu'"),
        (None, {"instance_id": "../x"}, "cannot be an id"),
        (None, {"parameters": ["WIDTH=3"]}, "alu has no parameter WIDTH"),
        (None, {"commit": "HEAD"}, "not a git repository"),
    ],
)
def test_a_mistake_is_named_and_nothing_is_written(project, change, options, cause):
    if change:
        replace_in(project / change[0], *change[1:])
    before = snapshot(project)
    with pytest.raises(InputError, match=cause):
        new(testbenches=[OWN_TESTBENCH], simulators=["icarus"], **options)
    assert snapshot(project) == before


def test_a_testbench_as_windows_saves_it(project):
    saved = Path("tb/TEST_ALU.PY")
    saved.write_text(TESTBENCH, encoding="utf-16", newline="\r\n")
    with pytest.raises(InputError, match=r"TEST_ALU\.PY: not UTF-8 text"):
        new(testbenches=[saved])
    saved.write_text(TESTBENCH, encoding="utf-8-sig", newline="\r\n")
    assert new(testbenches=[saved]).instance.manifest.fail_to_pass == ("carries",)


def test_nothing_is_overwritten(project):
    new()
    replace_in(project / "testbenches/alu-tb/testbench.py", "raise", "pass  #")
    with pytest.raises(InputError, match="designs/alu already exists"):
        new()
    shutil.rmtree("designs")
    before = snapshot(project)
    with pytest.raises(InputError, match=r"testbench\.py already exists"):
        new()
    assert snapshot(project) == before


@pytest.mark.slow
def test_a_commit_becomes_an_instance_and_the_repository_is_only_read(project, tmp_path):
    git(project, "init")
    commit(project, "Add the ALU")
    write_files(project, {"rtl/sum_pkg.sv": "package sum_pkg; localparam CARRY = 0; endpackage\n"})
    replace_in(project / "rtl/adder.sv", "a | b", "a + b + sum_pkg::CARRY")
    commit(project, "Fix the lost carry")
    before, suite = snapshot(project), tmp_path / "suite"
    assert new(".", commit="HEAD", suite=suite).instance.manifest.top == "adder"
    instance = new(".", commit="HEAD", top="alu", testbenches=[OWN_TESTBENCH], suite=suite).instance
    assert (instance.manifest.origin.repository, instance.issue) == (
        "../../../my project",
        "# Fix the lost carry\n",
    )
    assert instance.manifest.fail_to_pass == ("carries",)
    assert validation(instance) == VALID
    assert snapshot(project) == before

    replace_in(project / "rtl/adder.sv", "y_o);", "y_o, input unused);")
    replace_in(project / "rtl/alu.sv", "(sum)", "(sum), .unused(1'b0)")
    commit(project, "Add a port")
    assert new(".", commit="HEAD", suite=suite).instance.manifest.top == "alu"


def test_a_written_manifest_reads_back_the_same(tmp_path):
    manifest = make_manifest(
        project='a "b"\n',
        top="t",
        sources=["t.v"],
        simulators=["icarus"],
        defines={"S": '"x\\y"'},
        fixed_on="2020-01-02",
    )
    write_instance(tmp_path, "x", manifest, "report", {"t.v": "// \udcb5\r\n"})
    instance = load_suite(tmp_path)["x"]
    assert (instance.manifest, instance.design.files) == (manifest, {"t.v": "// \udcb5\r\n"})
    assert [path.name for path in (tmp_path / "designs").iterdir()] == ["x"]
