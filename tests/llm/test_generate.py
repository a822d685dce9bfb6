import re
import shutil
import threading

import pytest

from chat_server import KEY, completion, failure, text_of
from simbench.core.cache import cache_dir
from simbench.core.model import InputError
from simbench.llm.output import Output
from simbench.suite.predictions import load_predictions
from support import read_jsonl, replace_in

FIFO = "generate example-fifo --model m"


def full_is(expression):
    return (
        "```diff\n--- a/rtl/fifo.sv\n+++ b/rtl/fifo.sv\n@@ -21 +21 @@\n"
        f"-  assign full = `FIFO_IS_FULL(count);\n+  assign full = {expression};\n```"
    )


MISPLACED = full_is("count[2]").replace("-  assign full", "-  assign no_such_line")
BROKEN, WRONG, RIGHT = full_is("count +* 4"), full_is("count == 2"), full_is("count == 4")


def by_round(*replies):
    return lambda request: replies[len(request["messages"]) // 2]


@pytest.fixture
def rows(suite):
    return lambda: read_jsonl(suite / "predictions.jsonl")


def test_samples_are_asked_at_once_and_can_be_scored(simbench, server, suite):
    together = threading.Barrier(4, timeout=60)
    server.respond = lambda _: (together.wait(), "a reply")[1]
    result = simbench(f"{FIFO} -n 2 --task 3 --control --temperature 0.5 --param top_k=3 --name tuned")
    assert result.exit_code == 0
    assert "4 written" in result.stdout and "4,000 prompt and 40 completion tokens" in result.stdout
    assert {(each["model"], each["temperature"], each["top_k"]) for each in server.requests} == {
        ("m", 0.5, 3)
    }
    loaded = load_predictions(suite / "predictions.jsonl", ["example-fifo"])
    assert [(each.sample, each.control) for each in loaded] == [(0, False), (0, True), (1, False), (1, True)]
    assert {(each.model, each.task, each.patch, each.closed_book) for each in loaded} == {
        ("tuned", 3, "a reply", True)
    }


def test_it_resumes_from_the_file_or_from_the_cache(simbench, server, suite):
    server.respond = lambda _: f"reply {len(server.requests)}"
    simbench(FIFO)
    shutil.rmtree(cache_dir() / "answers")
    assert "1 written (0 cut off), 1 already there" in simbench(f"{FIFO} -n 2").stdout
    path = suite / "predictions.jsonl"
    whole = path.read_bytes()
    for kept in (-1, -20, whole.index(b"\n") + 4):  # as a killed run leaves it
        path.write_bytes(whole[:kept])
        assert "paid for 0 prompt" in simbench(f"{FIFO} -n 2").stdout
        assert path.read_bytes() == whole
    path.write_bytes(b"\xef\xbb\xbf" + whole.replace(b"\n", b"\r\n\r\n"))
    assert "2 already there" in simbench(f"{FIFO} -n 2").stdout
    assert len(server.requests) == 2


def test_a_failure_is_no_prediction_and_is_retried(simbench, server, suite, rows):
    server.respond = lambda request: failure(429, KEY) if "uart" in text_of(request) else "fine"
    result = simbench("generate --model m --retries 1")
    assert result.exit_code == 1 and "1 rate_limit" in result.stdout
    assert [row["instance_id"] for row in rows()] == ["example-fifo"]
    failures = suite / "predictions.failures.jsonl"
    assert [(row["instance_id"], row["fault"]) for row in read_jsonl(failures)] == [
        ("example-uart-rx", "rate_limit")
    ]
    assert KEY not in failures.read_text() + result.output
    assert simbench(f"{FIFO} --name other").exit_code == 0 and failures.exists()
    server.respond = lambda _: "fine"
    assert simbench("generate --model m").exit_code == 0
    assert len(rows()) == 3 and not failures.exists()


def test_overflow_and_cut_off_replies_are_recorded(simbench, server, suite):
    overflow, cut = failure(400, code="context_length_exceeded"), completion(RIGHT, "length")
    server.respond = lambda request: overflow if "uart" in text_of(request) else cut
    result = simbench("generate --model m")
    assert result.exit_code == 0 and "(1 cut off)" in result.stdout and "1 context_overflow" in result.stdout
    assert [each.cut_off for each in load_predictions(suite / "predictions.jsonl", ["example-fifo"])] == [
        True
    ]


def test_other_settings_are_not_mixed_into_one_name(simbench, server, rows):
    simbench(FIFO)
    with pytest.raises(InputError, match="another --name or --out"):
        simbench(f"{FIFO} -n 2 --temperature 1")
    assert len(server.requests) == len(rows()) == 1


@pytest.mark.parametrize("text", ["my notes", '{"instance_id": "a", "model_patch": ""}', "[\n1\n]\n"])
def test_somebody_elses_file_is_left_alone(simbench, server, suite, text):
    (suite / "predictions.jsonl").write_text(text)
    with pytest.raises(InputError, match=r"predictions\.jsonl:1: not a row"):
        simbench(FIFO)
    assert (suite / "predictions.jsonl").read_text() == text and not server.requests


def test_two_runs_cannot_share_a_file(simbench, server, suite):
    with Output(suite / "predictions.jsonl"), pytest.raises(InputError, match="another run"):
        simbench(FIFO)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--control", "belongs to Task 3"),
        ("--method nonsense", "nor one of correctbench, plain, promptv"),
        ("--param top_p", "KEY=VALUE"),
        ("--param stream=true", "simbench or another option sets this"),
        ("--param top_p=NaN", "finite"),
        ("--task 1 --repair compile", "needs a patch"),
        ("example-fifi", "did you mean 'example-fifo'"),
    ],
)
def test_a_mistake_costs_nothing(simbench, server, suite, options, message):
    with pytest.raises(InputError, match=message):
        simbench(f"{FIFO} {options}")
    assert not server.requests and not (suite / "predictions.jsonl").exists()


def test_review_then_fix_keeps_the_last_reply(simbench, server, rows):
    server.respond = by_round("<think>hmm</think>the review", "the fix")
    simbench(f"{FIFO} --method review-then-fix")
    assert server.requests[1]["messages"][1] == {"role": "assistant", "content": "the review"}
    assert [(row["method"], row["model_patch"], row["prompt_tokens"]) for row in rows()] == [
        ("review-then-fix", "the fix", 2000)
    ]


def test_promptvs_agents_see_only_what_they_are_handed(simbench, server, rows):
    server.respond = lambda _: f"<think>secret</think>reply-{len(server.requests)}"
    simbench(f"{FIFO} --method PromptV")
    assert [len(each["messages"]) for each in server.requests] == [1] * 4
    quoted = [re.findall(r"reply-(\d)|(secret)", text_of(each)) for each in server.requests]
    assert [[number for number, _ in each] for each in quoted] == [[], [], ["1", "2"], ["1", "3"]]
    (row,) = rows()
    assert row["model_patch"].endswith("reply-4") and row["asked_with"] == 'files="changed", model="m"'


@pytest.mark.slow
def test_repair_feeds_back_each_kind_of_failure(simbench, server, rows):
    server.respond = by_round(MISPLACED, BROKEN, WRONG, RIGHT)
    simbench(f"{FIFO} --repair simulate --rounds 9")
    (row,) = rows()
    assert (row["method"], row["closed_book"], row["model_patch"]) == ("plain+repair-simulate", False, RIGHT)
    misplaced, broken, wrong = (each["feedback"] for each in row["rounds"])
    assert "cannot be applied" in misplaced
    assert "21 |   assign full = count +* 4;" in broken
    assert "full is 0x1, expected 0x0 (with 2 bytes stored)" in wrong
    for secret in ("expect(", "fifo.py", "== `FIFO_DEPTH)"):
        assert secret not in text_of(server.requests[-1])


def test_a_bare_assert_is_not_quoted_to_the_model(simbench, server, suite, rows):
    check = 'expect(dut.full, 0, f"with {stored} bytes stored")'
    replace_in(suite / "testbenches/examples/fifo.py", check, "assert  read(dut.full) == 0  # a secret")
    server.respond = lambda _: WRONG
    simbench(f"{FIFO} --repair simulate --rounds 1")
    (only,) = rows()[0]["rounds"]
    assert "a check failed" in only["feedback"]
    assert "secret" not in only["feedback"] and "assert" not in only["feedback"]


def test_compile_repair_says_nothing_of_the_tests(simbench, server, rows):
    server.respond = by_round(BROKEN, WRONG, RIGHT)
    simbench(f"{FIFO} --repair compile")
    assert [(row["model_patch"], row["closed_book"]) for row in rows()] == [(WRONG, False)]


def test_repair_does_not_tell_whether_task_3_has_a_bug(simbench, server, rows):
    server.respond = lambda _: "No modification needed."
    simbench(f"{FIFO} --task 3 --control --repair simulate")
    assert [row["rounds"] for row in rows()] == [[], []]


def test_a_repair_round_that_fails_is_resumed_and_one_that_overflows_ends(simbench, server, rows):
    server.respond = by_round(MISPLACED, failure(500))
    assert simbench(f"{FIFO} --repair compile --retries 0").exit_code == 1
    assert rows() == []
    server.respond = by_round("never asked again", failure(400, code="context_length_exceeded"))
    assert simbench(f"{FIFO} --repair compile").exit_code == 0
    assert [(row["model_patch"], row["rounds_ended_by"]) for row in rows()] == [
        (MISPLACED, "context_overflow")
    ]
