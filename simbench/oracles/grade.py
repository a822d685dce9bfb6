"""From what a simulation reported to a verdict. Every listed test starts as not run."""

import json
import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

from simbench.core.model import Stage, Verdict
from simbench.core.step import Finished
from simbench.core.trials import ERROR_MARK, CocotbTests, Finding, Trial
from simbench.oracles.building import first_error
from simbench.oracles.steps import last_line
from simbench.verilog.directives import added_lines, changed_files

# Only the wording of a detail depends on this.
_RTL_MESSAGE = re.compile(r"(?:ERROR|FATAL|%Error|%Fatal): ([^\n]{1,300}?):(\d+): ?(.*)")
_UNOPENED = re.compile(
    r"\$readmem[bh]: Unable to open (.+) for reading|%Warning: (.+):0: \$readmem file not found"
)
_TESTBENCH_FAULTS = {
    "missing": "is listed but is not in the testbench",
    "doubled": "is in the testbench more than once",
    "skipped": "was skipped",
}


@dataclass(frozen=True)
class _Test:
    status: str
    message: str = ""
    at_ns: float | None = None
    doubtful: bool = False  # no check failed: it raised something else, or the simulator ended


def grade(trial: Trial, oracle: CocotbTests, run: Finished, token: str) -> Finding:
    events = events_in(run.answer, token)
    output = run.output
    if events is None:
        return _finding(Verdict.FORBIDDEN, "the design wrote to the channel that carries the results")
    if fault := next((event["fault"] for event in events if "fault" in event), None):
        return _finding(Verdict.ERROR, f"the testbench cannot start: {fault}")
    plan = next((event["plan"] for event in events if "plan" in event), None)
    if plan is None:
        if error := rtl_error(trial, output):
            return _finding(Verdict.UNRESOLVED, error)
        if trial.tool == "icarus":  # vvp finds out only now that it lacks a system function
            detail = f"icarus cannot load it: {first_error(output)}"
            return Finding(Verdict.COMPILE_ERROR, Stage.BUILD, detail, doubtful=True)
        return _finding(Verdict.ERROR, f"cocotb did not start: {last_line(output)}")

    ran = _each_test(trial, plan, events, output.split(token), run.exit_code)
    listed = oracle.fail_to_pass + oracle.pass_to_pass or plan
    tests = {name: _listed_test(name, plan, ran) for name in listed}
    reasons = {name: test.message for name, test in tests.items() if test.status != "passed"}
    return replace(_verdict(oracle, tests), reasons=reasons)


def _verdict(oracle: CocotbTests, tests: dict[str, _Test]) -> Finding:
    listed, statuses = tuple(tests), {name: test.status for name, test in tests.items()}
    for name, test in tests.items():
        if test.status in _TESTBENCH_FAULTS:
            return _finding(Verdict.ERROR, f"the test {name} {_TESTBENCH_FAULTS[test.status]}", statuses)
        if test.status == "error":
            return _finding(Verdict.ERROR, f"the test {name} is broken: {test.message}", statuses)
    shows_bug = oracle.fail_to_pass if oracle.pass_to_pass else listed
    for names, verdict in ((shows_bug, Verdict.UNRESOLVED), (listed, Verdict.REGRESSED)):
        for name in names:
            if (test := tests[name]).status != "passed":
                when = "" if test.at_ns is None else f" at {test.at_ns:.0f} ns"
                what = "did not finish" if test.status == "not_run" else f"failed{when}"
                detail = f"{name} {what}: {test.message}"
                return Finding(
                    verdict, Stage.SIMULATE, detail, statuses, failed_at_ns=test.at_ns, doubtful=test.doubtful
                )
    if not tests:
        return _finding(Verdict.ERROR, "the testbench has no tests")
    return _finding(Verdict.RESOLVED, f"all {len(tests)} tests passed", statuses)


def unopened_file(trial: Trial, output: str) -> Finding | None:
    """Both simulators go on without a memory image, and then the tests mean nothing."""
    if "$readmem" not in output or not (found := _UNOPENED.search(output)):
        return None
    detail = f"the simulation cannot open {found[1] or found[2]}"
    # A patch could name another file, or print these words.
    if any(
        re.search(r'["$`]', added_lines(old, new))
        for _, old, new in changed_files(trial.design, trial.original)
    ):
        return Finding(Verdict.UNRESOLVED, Stage.SIMULATE, detail, doubtful=True)
    return _finding(Verdict.ERROR, detail)


def _finding(verdict: Verdict, detail: str, tests: dict[str, str] | None = None) -> Finding:
    return Finding(verdict, Stage.SIMULATE, detail, tests or {})


def events_in(answer: bytes, token: str) -> list[dict[str, Any]] | None:
    """None if anything but the harness wrote to the channel."""
    lines = answer.decode(errors="replace").splitlines()
    if not all(line.startswith(f"{token} ") for line in lines):
        return None
    return [json.loads(line.removeprefix(token)) for line in lines]


def rtl_error(trial: Trial, output: str) -> str | None:
    """Neither simulator tells cocotb of an $error or a failed assertion, so each is built to print a mark."""
    before, marked, after = output.partition(ERROR_MARK)
    if not marked:
        return None
    # Icarus prints its message after the mark, and Verilator before it, with no folders.
    said = _RTL_MESSAGE.findall(after[:2000])[:1] if trial.tool == "icarus" else _RTL_MESSAGE.findall(before)
    if not said:
        return "the design reported an error"
    file, line, what = said[-1]
    paths = [path for path in trial.design.files if f"/{path}".endswith(f"/{file.removeprefix('./')}")]
    where = f"{paths[0] if len(paths) == 1 else file}:{line}"
    return f"{where}: the design reported an error: {what or 'assertion failed'}"


def _each_test(
    trial: Trial, plan: list[str], events: Iterable[dict[str, Any]], outputs: list[str], exit_code: int
) -> list[_Test]:
    """The planned tests' results, in order. `outputs` is what was printed during each, and after the last."""
    reported = [event for event in events if "test" in event]
    ran = []
    for index, name in enumerate(plan):
        is_last = index == len(plan) - 1
        error = rtl_error(trial, "".join(outputs[index:] if is_last else outputs[index : index + 1]))
        if index >= len(reported) or reported[index]["test"] != name:
            why = error or f"the simulator ended ({exit_code}): {_why_ended(outputs)}"
            ran.append(_Test("not_run", why, doubtful=not error))
            continue
        event = reported[index]
        status = "failed" if error and event["status"] == "passed" else event["status"]
        ran.append(_Test(status, error or event["message"], event["at_ns"], event["raised"] and not error))
    ended_well = exit_code == 0 and any("done" in event for event in events)
    if ran and not ended_well and all(test.status == "passed" for test in ran):
        why = f"the simulator ended with an error ({exit_code}): {_why_ended(outputs)}"
        ran[-1] = _Test("failed", why, doubtful=True)
    return ran


def _why_ended(outputs: list[str]) -> str:
    output = "".join(outputs)
    found = re.search(r"^(?:%Error|-Info): .*", output, re.MULTILINE)
    return found[0] if found else last_line(output)


def _listed_test(name: str, plan: list[str], ran: list[_Test]) -> _Test:
    """A parametrised test's bare name stands for all its cases."""
    cases = [
        (each, test) for each, test in zip(plan, ran, strict=True) if name in (each, each.partition("/")[0])
    ]
    if not cases:
        return _Test("missing")
    if len(dict(cases)) < len(cases):
        return _Test("doubled")
    return next((test for _, test in cases if test.status != "passed"), cases[0][1])
