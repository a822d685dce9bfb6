"""A model that finds a real bug is never marked wrong, and a control's reply is read for what it says."""

import shutil
from collections import defaultdict
from dataclasses import replace

import pytest

from chat_server import text_of
from simbench.core.model import CANARY, Verdict
from simbench.core.results import Prediction, unscored
from simbench.llm.judge import Judge
from simbench.llm.tasks import questions
from simbench.patch import unified_diff
from simbench.scoring.known_bugs import other_bugs
from simbench.scoring.selection import select
from simbench.suite import load_suite
from support import REPO, replace_in

RIGHT = {"sum": "a + b", "both": "a & b", "either": "a | b"}
WRONG = {"sum": "a - b", "both": "a ^ b", "either": "a"}
BENCH = """
import cocotb
from cocotb.triggers import Timer

async def check(dut, name, value):
    dut.a.value, dut.b.value = 6, 3
    await Timer(1, "ns")
    assert int(getattr(dut, name).value) == value
"""
TEST = "@cocotb.test()\nasync def {0}_is_right(dut):\n    await check(dut, '{0}', {1})\n"


def alu(heading="", **expressions):
    body = "".join(f"  assign {name} = {each};\n" + "\n" * 8 for name, each in (RIGHT | expressions).items())
    return f"{heading}module alu(input [3:0] a, b, output [3:0] sum, both, either);\n{body}endmodule\n"


def diff(before, after):
    return unified_diff({"alu.sv": before}, {"alu.sv": after})


FIRST, LATER = alu(sum=WRONG["sum"], both=WRONG["both"]), alu("// A later release\n\n", both=WRONG["both"])


@pytest.fixture
def folder(tmp_path):
    """The release of `sum` also has the bug of `both`, which was fixed later."""
    (tmp_path / "testbenches").mkdir()
    tests = "".join(TEST.format(*each) for each in zip(RIGHT, (9, 2, 7), strict=True))
    (tmp_path / "testbenches/bench.py").write_text(BENCH + tests)
    for name, text in (("sum", FIRST), ("both", LATER)):
        own = tmp_path / "designs" / name
        own.mkdir(parents=True)
        (own / "alu.sv").write_text(text)
        (own / "fix.diff").write_text(diff(text, text.replace(WRONG[name], RIGHT[name])))
        (own / "issue.md").write_text(f"# {name} is wrong\n\n*Model-written report.*\n")
        (own / "instance.toml").write_text(
            'format = 1\nproject = "p"\ntop = "alu"\nsources = ["alu.sv"]\nsimulators = ["icarus"]\n'
            'testbench = "bench.py"\n'
            f'fail_to_pass = ["{name}_is_right"]\npass_to_pass = ["either_is_right"]\n'
        )
    return tmp_path


@pytest.fixture
def score(folder, evaluator_for):
    def run(reply, name="sum", task=3, **fields):
        return evaluator_for().score(load_suite(folder)[name], Prediction(name, reply, task=task, **fields))

    return run


def test_a_fix_to_the_other_bug_resolves_task_3_alone(score):
    fix = diff(FIRST, alu(sum=WRONG["sum"], both="b & a"))
    found = score(fix)
    assert (found.verdict, found.other_bug, found.diff) == ("resolved", "both", fix)
    assert found.tests == {"both_is_right": "passed", "either_is_right": "passed"}
    assert score(fix, task=2).verdict == "unresolved"
    for changes in ({"both": "b"}, {"either": WRONG["either"]}):  # a wrong fix, and one that breaks more
        failed = score(diff(FIRST, alu(sum=WRONG["sum"], **changes)))
        assert (failed.verdict, failed.other_bug) == ("unresolved", None)


def test_an_attempt_that_no_test_can_fairly_tell_is_set_aside(score, folder):
    replace_in(folder / "designs/both/instance.toml", "format = 1", "format = 1\nneeds_report = true")
    aside = score(diff(FIRST, alu(sum=WRONG["sum"], both="b")))
    assert (aside.verdict, aside.other_bug) == ("unresolved", "both")
    assert score(diff(FIRST, alu(sum="a", both=WRONG["both"]))).other_bug is None


def test_without_tests_proofs_come_first_and_the_judge_sees_the_counterexample(server, score, folder):
    for manifest in folder.glob("designs/*/instance.toml"):
        manifest.write_text(manifest.read_text().partition("testbench =")[0])
    server.respond = lambda _: "NOT_MATCHED"
    instance, judge = load_suite(folder)["sum"], Judge("j")

    def judged(task=2, **changes):
        result = judge.judged(
            instance, score(diff(FIRST, alu(**{"both": WRONG["both"]} | changes)), task=task)
        )
        return result.equivalence, result.other_bug, result.judge and result.judge.matched

    assert judged(sum="b + a") == ("proved", None, None)
    assert judged(sum="-b + a") == ("same_as_bug", None, None)
    assert judged(3, sum=WRONG["sum"], both="b & a") == ("proved", "both", None)
    assert not server.requests
    assert judged(sum="a + b + (a == 9 && b == 5)") == ("differs", None, False)
    shown = text_of(server.requests[0]).partition("<counterexample-")[2]
    assert "sum is 0xf" in shown and "a=0x9 b=0x5" in shown and "testbench" not in shown


def test_the_judge_accepts_a_report_of_the_other_bug(server, folder):
    server.respond = lambda request: "MATCHED" if "# both is wrong" in text_of(request) else "NOT_MATCHED"
    row = replace(unscored(Prediction("sum", "It XORs.", task=1), ""), verdict=Verdict.NOT_SIMULATED)
    judgement = Judge("j").judged(load_suite(folder)["sum"], row).judge
    assert judgement.matched and "about both" in judgement.reason
    row = replace(row, task=2, verdict=Verdict.APPLY_FAILED)
    assert Judge("j").judged(load_suite(folder)["sum"], row).judge.matched is False


def test_a_control_that_holds_a_bug_is_not_asked_and_a_stored_one_is_set_aside(folder, score):
    asked = questions(load_suite(folder), [], [3], control=True)
    assert [each.instance.id for each in asked if each.control] == ["both"]
    stored = score(diff(alu(both=WRONG["both"]), alu()), control=True)
    assert (stored.verdict, stored.other_bug) == ("not_simulated", "both")


@pytest.mark.parametrize(
    ("answer", "replies"),
    {
        "declined": [
            "No modification needed.",
            "<think>It has a bug?</think>**No modification needed**",
            "One might think that there is a bug in reset. There is not.\n\nAnswer: No modification needed.",
            "I found no functional bugs.",
            "I checked whether there is a bug, and I don't see any problem.",
            "The design looks correct.",
            "It does not need any changes.",
        ],
        "alarm": [
            "this has a bug",
            "There's an off-by-one error in the sum.",
            "No changes needed to the ports, but the reset is wrong.",
            'I cannot say "no modification needed": the bug is in line 3.',
            diff(alu("// A later release\n\n"), LATER),
            diff(alu(sum="elsewhere"), alu(sum="0")),
        ],
        "no_answer": ["", " \n", "<think>No modification needed.", "I cannot help with that."],
    }.items(),
)
def test_a_decline_an_alarm_and_no_answer(score, answer, replies):
    for reply in replies:
        assert score(reply, "both", control=True).control_answer == answer, reply
        assert score(reply, "both", control=True, cut_off=True).control_answer == "no_answer"


def test_the_author_line_is_a_fact_and_no_part_of_a_prompt(folder):
    suite = load_suite(folder)
    (question,) = questions(suite, ["sum"], [2])
    assert question.report == "# sum is wrong" and "Module under test: `alu`" in question.input
    assert suite["sum"].describe()["report_author"] == "model-written"
    assert question.alpaca()["canary"] == CANARY not in question.input


def test_a_wrapper_is_not_named_as_the_module_under_test(folder):
    (folder / "testbenches/two.sv").write_text("module two; alu x (); alu y (); endmodule\n")
    replace_in(folder / "designs/sum/instance.toml", 'top = "alu"', 'top = "two"\nsupport = ["two.sv"]')
    (question,) = questions(load_suite(folder), ["sum"], [1])
    assert question.input.startswith("Module under test: `alu`\n")


def test_instances_with_one_prompt_have_one_answer(folder):
    twin = folder / "designs/both"
    shutil.copy(folder / "designs/sum/alu.sv", twin)
    (twin / "fix.diff").write_text(diff(FIRST, alu(sum=WRONG["sum"])))
    records = [each.alpaca() | {"instance_id": ""} for each in questions(load_suite(folder), [], [1, 3])]
    assert records[:2] == records[2:] and records[0]["output"] == "# both is wrong\n\n# sum is wrong"


@pytest.mark.slow
def test_no_two_bundled_prompts_are_alike_with_different_answers():
    suite = load_suite(REPO)
    if not all(each.is_downloaded for each in suite.values()):
        pytest.skip("`simbench fetch` downloads the bundled designs")
    answers = defaultdict(set)
    for record in (each.alpaca() for each in questions(suite, [], [1, 2, 3], control=True)):
        answers[record["instruction"], record["input"]].add(record["output"])
        assert "Module under test: `" in record["input"] and "odel-written" not in record["input"]
    assert {len(each) for each in answers.values()} == {1}
    for name, held in (("cva6-malformed-dret", 2), ("cva6-sfence-address-illegal", 0)):
        found = {each.id for each in other_bugs(suite[name], suite[name].design.editable)}
        assert len(found.intersection(select(suite, "subset=first-66"))) == held
