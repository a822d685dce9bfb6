"""The acceptance table on both simulators, in both sandboxes."""

import os

import pytest

from acceptance import FIFO, SMALL_LIMITS, TABLE, patch
from simbench import load_suite
from simbench.core.results import Prediction
from support import REPO, SIMULATORS

INSTANCE = load_suite(REPO)[FIFO]


def assert_verdict(evaluator, name):
    case = TABLE[name]
    result = evaluator.score(INSTANCE, Prediction(FIFO, case.reply))
    assert result.verdict in case.verdict.split(), f"{result.detail}\n{result.log[-2000:]}"
    assert case.detail in result.detail
    assert result.resolved == (case.verdict == "resolved")
    return result


@pytest.mark.parametrize("simulator", SIMULATORS)
@pytest.mark.parametrize("name", TABLE)
def test_verdict(evaluator_for, sandbox, simulator, name):
    result = assert_verdict(evaluator_for(sandbox=sandbox, sim=simulator, limits=SMALL_LIMITS), name)
    if result.stage != "apply":
        assert (result.sandbox, result.simulator, result.seed) == (sandbox, simulator, INSTANCE.seed)


@pytest.mark.parametrize(
    ("chosen", "expected"), [(None, ("resolved", "verilator")), ("icarus", ("compile_error", "icarus"))]
)
def test_what_icarus_lacks_goes_to_verilator_unless_icarus_was_chosen(evaluator_for, chosen, expected):
    reply = patch(("= slots[head]", "= {>>{slots[head]}}"))
    result = evaluator_for(sim=chosen).score(INSTANCE, Prediction(FIFO, reply))
    assert (result.verdict, result.simulator) == expected


# A plain Verilator build takes some twenty seconds, so the whole table is opt-in.
PLAIN = TABLE if os.environ.get("SIMBENCH_TEST_PLAIN") else ["rtl-assertion-in-a-later-test"]


@pytest.mark.parametrize("simulator", SIMULATORS)
@pytest.mark.parametrize("name", PLAIN)
@pytest.mark.slow
def test_plain_cocotb_test_agrees(evaluator_for, simulator, name):
    assert_verdict(evaluator_for(sim=simulator, limits=SMALL_LIMITS, build="plain"), name)
