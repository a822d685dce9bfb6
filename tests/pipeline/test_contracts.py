"""Contracts, proofs and lockstep on the example FIFO. All patches are model-written."""

import re
import tomllib

import pytest

from acceptance import FIFO, FIX, FULL, patch
from simbench import load_suite
from simbench.authoring.validate import checks, run_check
from simbench.core.model import SimbenchError
from simbench.core.results import Prediction
from simbench.report.waves import excerpt
from simbench.scoring.candidate import patched_design
from simbench.scoring.lockstep import Lockstep
from simbench.scoring.proofs import Prover
from support import SIMULATORS, replace_in, run_simbench

CONTRACT = '[contract]\nreset = "rst"\ncompare = { pop_data = "!empty" }\n'
# No random testbench meets two such bytes in a row.
RARE = "logic rare; always_ff @(posedge clk) rare <= push_data == 8'h5a && !rst;"
RARELY_WRONG = patch(
    ("slots[tail] <= push_data", "slots[tail] <= push_data ^ (rare && push_data == 8'hc3)"),
    ("logic [2:0] count;", f"logic [2:0] count; {RARE}"),
)
UNLIKE = patch(
    (FULL, "count[2]"), ("= slots[head]", "= empty ? 8'hff : slots[head]"), ("slots", "ram"), fixed=False
)


@pytest.fixture
def fifo(examples):
    def make(contract=CONTRACT, *, testbench=True):
        manifest = examples / "designs" / FIFO / "instance.toml"
        text = manifest.read_text()
        manifest.write_text((text if testbench else text.partition("testbench =")[0]) + contract)
        return load_suite(examples)[FIFO]

    return make


@pytest.fixture
def score(evaluator_for):
    def run(instance, reply, **options):
        return evaluator_for(**options).score(instance, Prediction(FIFO, reply))

    return run


def problems(evaluator, instance, *names):
    chosen = (each for each in checks(instance) if each.simulator == "icarus" and each.name in names)
    return [problem.detail for each in chosen if (problem := run_check(evaluator, instance, each))]


@pytest.mark.parametrize("simulator", SIMULATORS)
def test_a_counterexample_is_replayed_and_shown(fifo, score, sandbox, simulator, tmp_path):
    result = score(fifo(), RARELY_WRONG, sim=simulator, sandbox=sandbox)
    assert (result.verdict, result.equivalence) == ("regressed", "differs"), result.detail
    assert re.fullmatch(r"pop_data is 0xc2 in cycle \d, not 0xc3 as in the reference", result.detail)
    assert result.tests["never_overwrites"] == "passed" and "push_data=0x5a" in result.log
    (tmp_path / "waves.vcd").write_text(result.waveform)
    shown = excerpt(tmp_path / "waves.vcd", "fifo", {"pop_data": "out", "full": "out"}, result.failed_at_ns)
    assert [(each["name"], each["changes"][-1][1]) for each in shown["signals"]] == [
        ("pop_data", "C2"),
        ("pop_data (reference)", "C3"),
        ("full", "0"),
    ]


def test_a_patch_that_still_acts_as_the_bug_is_unresolved(fifo, score):
    reply = patch(
        (FULL, "count == 4 || (count == 3 && rare && push_data == 8'hc3)"),
        ("logic [2:0] count;", f"logic [2:0] count; {RARE}"),
    )
    result = score(fifo(), reply)
    assert result.verdict == "unresolved" and result.detail.endswith("and the bug does the same")


@pytest.mark.slow
def test_when_a_proof_is_asked_for(fifo, score):
    plain = fifo("")
    assert (score(plain, FIX).equivalence, score(plain, FIX, prove="always").equivalence) == (None, "proved")
    told = score(plain, UNLIKE, prove="always")
    assert (told.verdict, told.equivalence) == ("resolved", "differs")
    bound = fifo()
    assert [score(bound, UNLIKE).verdict, score(bound, UNLIKE).equivalence] == ["resolved", "proved"]
    unasked = score(bound, RARELY_WRONG, prove="never")
    assert (unasked.verdict, unasked.equivalence) == ("resolved", None)


@pytest.mark.parametrize(
    "promise",
    [
        'assume = ["push_data != 8\'hc3"]',
        'assume = ["$past(push_data) != 8\'h5a", "$onehot0({push, pop})"]',
        'assume = ["!seen"]\nmonitor = "reg seen = 0; always @(posedge clk) seen <= push_data == 8\'h5a;"',
    ],
)
def test_a_difference_outside_the_promises_does_not_count(fifo, score, promise):
    result = score(fifo(f"{CONTRACT}{promise}\n"), RARELY_WRONG)
    assert (result.verdict, result.equivalence) == ("resolved", "proved")


@pytest.mark.parametrize(("bits", "verdict"), [("[0]", "resolved"), ("[7:1]", "regressed")])
def test_the_narrowest_key_decides(fifo, score, bits, verdict):
    contract = f'[contract]\ncompare = {{ pop_data = "!empty", "pop_data{bits}" = "0" }}\n'
    assert score(fifo(contract), RARELY_WRONG).verdict == verdict


@pytest.mark.parametrize("simulator", SIMULATORS)
def test_what_the_reference_leaves_to_power_up_fails_nobody(fifo, score, simulator):
    """An empty FIFO shows a slot that was never written, and a renamed RAM starts at other values."""
    result = score(fifo("[contract]\n"), patch(("slots", "ram")), sim=simulator)
    assert result.verdict == "resolved" and "does not replay" in result.warnings[0]


@pytest.mark.parametrize("simulator", SIMULATORS)
def test_a_difference_at_power_up_hides_no_later_one(fifo, score, simulator):
    written = "logic written = 0; always @(posedge clk) if (push && !rst) written <= 1;"
    reply = patch(
        ("= slots[head]", "= written ? slots[head] : 8'hff"),
        ("slots[tail] <= push_data", "slots[tail] <= push_data ^ (rare && push_data == 8'hc3)"),
        ("logic [2:0] count;", f"logic [2:0] count; {RARE} {written}"),
    )
    result = score(fifo("[contract]\n"), reply, sim=simulator)
    assert result.verdict == "regressed" and "0xc2" in result.detail, result.detail


def test_a_register_does_not_start_at_zero(fifo, score):
    reply = patch(
        ("count == 0;", "count == 0 && !stuck;"),
        (
            "logic [2:0] count;",
            "logic [2:0] count; logic stuck; always_ff @(posedge clk) stuck <= stuck && !push;",
        ),
    )
    result = score(fifo(testbench=False), reply, sim="verilator")
    assert (result.verdict, result.equivalence) == ("regressed", "differs")


@pytest.mark.slow
def test_a_difference_that_lies_unseen_in_a_register_for_some_cycles(evaluator_for):
    instance = load_suite()["ibex-mret-keeps-mprv"]
    prover = Prover(evaluator_for().trials(instance))
    assert Lockstep(prover).replay(instance.design, prover.bug_trace()).verdict == "unresolved"


def test_a_proof_out_of_budget_fails_nobody(fifo, score):
    reply = patch(
        ("count == 0;", "count == 0 ^ &age;"),
        (
            "logic [2:0] count;",
            "logic [2:0] count; logic [39:0] age; always_ff @(posedge clk) age <= rst ? 0 : age + 1;",
        ),
    )
    result = score(fifo(), reply)
    assert (result.verdict, result.equivalence) == ("resolved", "unknown")
    assert result.warnings == ("no proof: the budget ran out",)


@pytest.mark.parametrize(("kept", "verdict"), [("9'h063", "regressed"), ("9'h101", "resolved")])
def test_a_latch_in_always_comb_does_not_escape_the_proof(fifo, score, kept, verdict):
    latch = f"logic [7:0] held; always_comb if (!(rare && push_data + 9'd1 == {kept})) held = push_data;"
    reply = patch(
        ("slots[tail] <= push_data", "slots[tail] <= held"),
        ("logic [2:0] count;", f"logic [2:0] count; {RARE} {latch}"),
    )
    result = score(fifo(), reply)
    assert (result.verdict, result.equivalence) == (verdict, "proved" if result.resolved else "differs")


@pytest.mark.parametrize("select", ["spare[8]", "spare[8:0]", "spare[4 +: 9]"])
def test_a_select_out_of_range_does_not_escape_the_proof(fifo, score, select):
    reply = patch(
        ("slots[tail] <= push_data", "slots[tail] <= push_data ^ (rare && push_data == 8'hc3)"),
        ("logic [2:0] count;", f"logic [2:0] count; {RARE} wire [7:0] spare = 0, unused = {select};"),
    )
    result = score(fifo(), reply)
    assert (result.verdict, result.equivalence) == ("regressed", "differs"), result.detail


@pytest.mark.parametrize("simulator", SIMULATORS)
@pytest.mark.parametrize("unknown", ["8'bx", "undriven"])
def test_an_x_where_the_reference_has_a_zero_is_not_proved(fifo, score, simulator, unknown):
    reply = patch(
        (
            "slots[tail] <= push_data",
            f"slots[tail] <= push_data | (rare && push_data == 8'h81 ? {unknown} : 0)",
        ),
        ("logic [2:0] count;", f"logic [2:0] count; {RARE} logic [7:0] undriven;"),
    )
    result = score(fifo(), reply, sim=simulator)
    assert (result.verdict, result.equivalence) == ("regressed", "differs"), result.detail


@pytest.mark.parametrize(
    "options",
    [
        {"sim": "icarus"},
        {"sim": "verilator"},
        pytest.param({"sim": "verilator", "build": "plain"}, marks=pytest.mark.slow),
    ],
)
def test_what_the_reference_leaves_to_x_fails_nobody(fifo, score, examples, options):
    (examples / "designs" / FIFO / "fix.diff").write_text(
        patch(("= slots[head]", "= empty ? 'x : slots[head]"))
    )
    result = score(fifo("[contract]\n"), UNLIKE, **options)
    assert result.verdict == "resolved", result.detail


def test_an_x_that_nothing_selects_is_proved(fifo, score):
    result = score(fifo(), patch(("= slots[head]", "= count > 4 ? 8'bx : slots[head]")))
    assert (result.verdict, result.equivalence) == ("resolved", "proved")


@pytest.mark.parametrize(
    ("there", "simulator", "verdict"),
    [
        ("assign mask = 0;", "icarus", "resolved"),
        ("assign mask = 1;", "icarus", "regressed"),
        ("", "icarus", "regressed"),
        ("", "verilator", "regressed"),
        ("assign mask = nowhere;", "icarus", "compile_error"),
        ("logic u; assign mask = u === 1'bx ? 0 : 1;", "icarus", "forbidden"),
    ],
)
def test_a_build_without_tests_is_simulated_unless_it_is_proved(
    fifo, score, examples, there, simulator, verdict
):
    replace_in(examples / "designs" / FIFO / "rtl/fifo.sv", "module fifo (", "module fifo #(Other = 0) (")
    build = '[[builds]]\nname = "other"\nparameters = { Other = 1 }\nfail_to_pass = []\npass_to_pass = []\n'
    mask = f"logic [7:0] mask; if (Other) begin {there} end else assign mask = 0;"
    reply = patch(
        ("<= push_data", "<= push_data | mask"), ("logic [2:0] count;", f"logic [2:0] count; {mask}")
    )
    result = score(fifo(CONTRACT + build), reply, sim=simulator)
    assert result.verdict == verdict, result.detail
    if result.resolved:
        assert result.equivalence == "proved" and "other::lockstep" not in result.tests
    else:
        assert result.detail.startswith("in build other: ")


def test_a_contract_alone_scores_strictly(fifo, score, evaluator_for):
    instance = fifo(testbench=False)
    rows = [score(instance, each) for each in (UNLIKE, patch(fixed=False, add="// no"), RARELY_WRONG)]
    assert [(each.verdict, each.equivalence) for each in rows] == [
        ("resolved", "proved"),
        ("unresolved", "same_as_bug"),
        ("regressed", "differs"),
    ]
    assert rows[0].tests == {"shows_the_bug": "passed", "lockstep": "passed"}
    assert score(instance, patch(("push && !full", "push")), prove="never").tests["lockstep"] == "failed"
    assert problems(evaluator_for(), instance, "bug", "reference", "evidence-top-bit") == []


def test_with_neither_there_are_static_verdicts_and_an_equivalence(fifo, score):
    instance = fifo("", testbench=False)
    replies = (FIX, patch(fixed=False, add="// no"), RARELY_WRONG, patch(("count == 0;", "count == 0")))
    rows = [score(instance, each) for each in replies]
    assert [(each.verdict, each.equivalence) for each in rows] == [
        ("not_simulated", "proved"),
        ("not_simulated", "same_as_bug"),
        ("not_simulated", "differs"),
        ("syntax_error", None),
    ]
    assert "pop_data is 0xc2" in rows[2].detail and "push_data=0xc3" in rows[2].log


@pytest.mark.parametrize(
    ("contract", "problem"),
    [
        ('[contract]\ncompare = { "*" = "0" }', "the bug is not found under the contract"),
        (f'{CONTRACT}assume = ["1", "!(pop && empty)"]', r"promises too much.*contract.assume\[1\]"),
    ],
)
def test_validation_refuses_a_contract(fifo, evaluator_for, contract, problem):
    (found,) = problems(evaluator_for(), fifo(contract), "contract")
    assert re.search(problem, found)


@pytest.mark.parametrize(
    ("key", "cause"),
    [
        ('reset = "rest"', "contract.reset: .*'rest'"),
        ('assume = ["1", "push &&"]', r"contract.assume\[1\]: expected expression"),
        ('compare = { ful = "1" }', "contract.compare.ful: .*did you mean 'full'"),
        ('compare = { full = "emty" }', "contract.compare.full: .*'emty'"),
        ('compare = { pop_data.low = "1" }', "contract.compare.pop_data.low: there is no .low"),
        ('compare = { "pop_data[8]" = "1" }', r"contract.compare.pop_data\[8\]: .* is outside \[7:0\]"),
        ('assume = ["push", "!push"]', "contract.assume: no inputs"),
    ],
)
def test_a_mistake_names_its_key(fifo, evaluator_for, key, cause):
    with pytest.raises(SimbenchError, match=cause):
        problems(evaluator_for(), fifo(f"[contract]\n{key}\n", testbench=False), "bug")


def test_clock_gates_and_the_falling_edge_are_modelled(fifo, score):
    def gated(edge):
        gate = "logic open; always_latch if (!clk) open = do_push && !rst; wire gclk = clk & open;"
        return patch(
            ("        slots[tail] <= push_data;\n", ""),
            add=f"{gate}\nalways_ff @({edge} gclk) slots[tail] <= push_data;",
        )

    instance = fifo("", testbench=False)
    assert [score(instance, gated(edge)).equivalence for edge in ("posedge", "negedge")] == [
        "proved",
        "differs",
    ]


@pytest.mark.slow
def test_a_large_ram_is_proved_by_its_changed_module(fifo, score, examples):
    replace_in(
        examples / "designs" / FIFO / "rtl/fifo.sv",
        "slots[`FIFO_DEPTH];\n  logic [1:0]",
        "slots[1024];\n  logic [9:0]",
    )
    (examples / "designs" / FIFO / "fix.diff").write_text(patch((FULL, "count == 4"), fixed=False))
    assert (
        score(fifo("", testbench=False), patch((FULL, "!(count ^ 3'd4)"), fixed=False)).equivalence
        == "proved"
    )


def test_which_outputs_a_change_touches(fifo, evaluator_for):
    instance = fifo("")
    after = patched_design(instance, patch(("= slots[head]", "= slots[head] | 8'(count == 2)"), fixed=False))
    found = Prover(evaluator_for().trials(instance)).changed_outputs(instance.design, after)
    assert {name: (answer, change and len(change.trace)) for name, answer, change in found} == {
        "pop_data": ("differs", 4),
        "full": ("proved", None),
        "empty": ("proved", None),
    }


@pytest.mark.parametrize("simulator", SIMULATORS)
def test_an_assertion_that_assumes_more_than_the_contract_fails_nobody(fifo, score, simulator):
    reply = patch(add='always @(posedge clk) assert (!(push && full)) else $fatal(1, "overflow");')
    assert score(fifo(testbench=False), reply, sim=simulator).resolved


def test_the_draft_shows_where_a_correct_fix_differs(fifo, examples):
    evidence = examples / "designs" / FIFO / "evidence.toml"
    replace_in(evidence, "count[2];", "count[2] || rst;")
    done = run_simbench(examples, "contract", FIFO)
    assert tomllib.loads(done.stdout) == {"contract": {"reset": "rst == 1", "assume": [], "compare": {}}}
    assert "# the alternative fix top-bit: differs: full is 0x1 in cycle 1, not 0x0" in done.stdout


def test_ports_that_are_arrays_and_structures(examples, evaluator_for):
    folder = examples / "designs/pairs"
    (folder / "rtl").mkdir(parents=True)
    text = """typedef struct packed { logic [3:0] sum; logic spare; } pair_t;
module pairs (input logic [3:0] a[2], b[1:0], output pair_t y[2]);
  assign y[0] = {a[0] + b[0], 1'b0};
  assign y[1] = {%s};
endmodule
"""
    (folder / "rtl/pairs.sv").write_text(text % "a[1] - b[1], 1'b0")
    (folder / "fix.diff").write_text(text % "a[1] + b[1], 1'b0")
    (folder / "issue.md").write_text("It subtracts.")
    keys = (
        'format = 1\nproject = "p"\ntop = "pairs"\nsources = ["rtl/pairs.sv"]\nsimulators = ["verilator"]\n'
    )
    (folder / "instance.toml").write_text(keys + '[contract]\ncompare = { "y[1].spare" = "0" }\n')
    instance, evaluator = load_suite(examples)["pairs"], evaluator_for()
    right, wrong = (
        evaluator.score(instance, Prediction("pairs", text % each))
        for each in ("b[1] + a[1], 1'b1", "a[1] + b[1] + 4'({a[0], b[0], a[1]} == 12'h123), 1'b0")
    )
    assert (right.verdict, right.equivalence, wrong.verdict) == ("resolved", "proved", "regressed")
    assert "a=0x13" in wrong.log


def test_a_promise_that_is_unknown_before_reset_does_not_stop_the_replay(fifo, score):
    result = score(fifo(f'{CONTRACT}assume = ["!(full && empty)"]\n'), RARELY_WRONG, sim="icarus")
    assert result.verdict == "regressed"
