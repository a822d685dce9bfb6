"""Whether an instance can be trusted: the bug fails, the reference passes, and the evidence holds."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial

from simbench.evaluate import Evaluator, fixed_design, patched_design
from simbench.model import Design, Outcome, SimbenchError, Simulator, Stage, Verdict
from simbench.patch import PatchError
from simbench.suite import Instance


@dataclass(frozen=True)
class Problem:
    detail: str
    log: str = ""


@dataclass(frozen=True)
class Check:
    name: str
    simulator: Simulator
    design: Callable[[], Design]
    complaint: Callable[[Outcome], str | None]


def checks(instance: Instance) -> Iterator[Check]:
    if not instance.manifest.testbench:
        return
    for simulator in instance.manifest.simulators:
        yield Check("bug", simulator, lambda: instance.design, partial(_about_bug, instance))
        if instance.has_reference:
            yield Check(
                "reference", simulator, partial(fixed_design, instance), partial(_must_pass, "the reference")
            )
        for fix in instance.evidence.fix:
            complaint = _must_pass if fix.kind == "alternative" else _must_fail
            design = partial(_with_evidence, instance, fix.name)
            yield Check(f"evidence-{fix.name}", simulator, design, partial(complaint, f"the {fix.kind} fix"))


def run_check(evaluator: Evaluator, instance: Instance, check: Check, more_seeds: int = 0) -> Problem | None:
    """Raises for a fault of simbench or the toolchain, and when the testbench cannot run."""
    design = check.design()
    for step in range(more_seeds + 1):
        seed = (instance.seed + step * 1_000_003 - 1) % (2**31 - 1) + 1
        outcome = evaluator.run(instance, design, check.simulator, seed)
        if outcome.verdict is Verdict.ERROR:
            raise CannotValidateError(outcome)
        if outcome.stage is not Stage.SIMULATE:
            return Problem(f"it does not build ({outcome.verdict}): {outcome.detail}", outcome.log)
        if complaint := check.complaint(outcome):
            problem = Problem(complaint, outcome.log)
            flaky = f"it is flaky across seeds: right with seed {instance.seed}, but with {seed} {complaint}"
            return replace(problem, detail=flaky) if step else problem
    return None


class CannotValidateError(SimbenchError):
    def __init__(self, outcome: Outcome) -> None:
        super().__init__(outcome.detail)
        self.log = outcome.log


def _with_evidence(instance: Instance, name: str) -> Design:
    try:
        return patched_design(instance, instance.evidence.edits_of(name))[0]
    except PatchError as error:
        raise SimbenchError(f"{instance.folder / 'evidence.toml'}: {name} does not apply: {error}") from None


def _about_bug(instance: Instance, outcome: Outcome) -> str | None:
    manifest, tests = instance.manifest, outcome.tests
    if passing := [name for name in manifest.fail_to_pass if tests[name] == "passed"]:
        return f"the bug passes {', '.join(passing)}, listed in fail_to_pass"
    if failing := [name for name in manifest.pass_to_pass if tests[name] != "passed"]:
        return f"the bug does not pass {', '.join(failing)}, listed in pass_to_pass ({outcome.detail})"
    return None


def _must_pass(what: str, outcome: Outcome) -> str | None:
    return None if outcome.verdict is Verdict.RESOLVED else f"{what} fails: {outcome.detail}"


def _must_fail(what: str, outcome: Outcome) -> str | None:
    return f"{what} passes, so the testbench is too weak" if outcome.verdict is Verdict.RESOLVED else None
