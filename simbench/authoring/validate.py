"""Whether an instance can be trusted: the bug fails, the reference passes, and the evidence holds."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial

from simbench.authoring.symptom import inner_names
from simbench.core.model import SimbenchError, Simulator, Stage, Verdict
from simbench.core.trials import Finding
from simbench.patch import PatchError
from simbench.scoring.candidate import patched_design
from simbench.scoring.evaluate import Evaluator
from simbench.scoring.fold import in_build
from simbench.scoring.lockstep import Lockstep
from simbench.scoring.proofs import Prover
from simbench.scoring.selection import measured_fix
from simbench.suite import Instance
from simbench.suite.fixes import EvidenceFix

_Complaints = Iterator[tuple[Finding, str | None]]  # each finding, with what is wrong about it


@dataclass(frozen=True)
class Problem:
    detail: str
    log: str = ""


class CannotValidateError(SimbenchError):
    def __init__(self, finding: Finding) -> None:
        super().__init__(finding.detail)
        self.log = finding.log


@dataclass(frozen=True)
class Check:
    name: str
    simulator: Simulator
    complaints: Callable[[Evaluator, Instance, int], _Complaints]  # for a seed


def checks(instance: Instance) -> Iterator[Check]:
    if "symptom" in instance.levels:
        yield Check("symptom", instance.manifest.simulators[0], _about_symptom)
    manifest = instance.manifest
    if manifest.fix_size:
        yield Check("fix-size", manifest.simulators[0], _about_fix_size)
    for simulator in manifest.simulators if manifest.can_be_simulated else ():
        yield Check("bug", simulator, _about_bug if manifest.testbench else _about_contract)
        if instance.has_reference:
            yield Check("reference", simulator, _about_reference)
        if manifest.contract and manifest.testbench and simulator == manifest.simulators[0]:
            yield Check("contract", simulator, _about_contract)
        for fix in instance.evidence.fix:
            yield Check(f"evidence-{fix.name}", simulator, partial(_about_evidence, fix))


def run_check(evaluator: Evaluator, instance: Instance, check: Check, more_seeds: int = 0) -> Problem | None:
    """Raises for a fault of simbench or the toolchain, and when the testbench cannot run."""
    for step in range(more_seeds + 1):
        seed = (instance.seed + step * 1_000_003 - 1) % (2**31 - 1) + 1
        for finding, complaint in check.complaints(evaluator.but(sim=check.simulator), instance, seed):
            if finding.verdict is Verdict.ERROR:
                raise CannotValidateError(finding)
            if finding.stage is not Stage.SIMULATE:
                return Problem(f"it does not build ({finding.verdict}): {finding.detail}", finding.log)
            if complaint:
                flaky = f"it is flaky across seeds: right with seed {instance.seed}, but with {seed} "
                return Problem(flaky * bool(step) + complaint, finding.log)
    return None


def _about_symptom(evaluator: Evaluator, instance: Instance, seed: int) -> _Complaints:
    named = ", ".join(inner_names(instance))
    complaint = named and f"symptom.md names what a user of {instance.manifest.top} cannot see: {named}"
    yield Finding(Verdict.NOT_SIMULATED, Stage.SIMULATE, ""), complaint or None


def _about_fix_size(evaluator: Evaluator, instance: Instance, seed: int) -> _Complaints:
    size = measured_fix(instance)
    complaint = f"fix_size is not that of the reference, which has {size or 'none'}"
    yield (
        Finding(Verdict.NOT_SIMULATED, Stage.SIMULATE, ""),
        None if size == instance.manifest.fix_size else complaint,
    )


def _about_bug(evaluator: Evaluator, instance: Instance, seed: int) -> _Complaints:
    for build in instance.manifest.tested_builds:
        finding = evaluator.findings.of(evaluator.trial(instance, instance.design, build, seed))
        passed = {name for name, status in finding.tests.items() if status == "passed"}
        shows_bug, others = instance.manifest.tests_in(build)
        complaint, where = None, f" in build {build.name}" if build.name else ""
        if wrong := ", ".join(name for name in shows_bug if name in passed):
            complaint = f"the bug passes {wrong}{where}, listed in fail_to_pass"
        elif wrong := ", ".join(name for name in others if name not in passed):
            complaint = f"the bug does not pass {wrong}{where}, listed in pass_to_pass ({finding.detail})"
        yield in_build(build.name, finding), complaint


def _about_reference(evaluator: Evaluator, instance: Instance, seed: int) -> _Complaints:
    for build in instance.manifest.all_builds:
        trials = evaluator.trials(instance, build, seed)
        if instance.manifest.has_tests_in(build):
            finding = in_build(
                build.name, evaluator.findings.of(trials.trial(trials.tests, trials.reference))
            )
        else:
            lockstep = Lockstep(Prover(trials))
            finding = in_build(build.name, lockstep.generated_tests(trials.reference, brief=True))
        yield finding, None if finding.passed else f"the reference fails: {finding.detail}"


def _about_contract(evaluator: Evaluator, instance: Instance, seed: int) -> _Complaints:
    """Promises that contradict each other, or masks that hide too much, would prove anything."""
    for build in instance.manifest.all_builds:
        trials = evaluator.trials(instance, build, seed)
        lockstep, where = Lockstep(prover := Prover(trials)), f" in build {build.name}" if build.name else ""
        if instance.manifest.has_tests_in(build) and prover.contract.assume:
            watched = replace(
                trials.reference, files={**trials.reference.files, **lockstep.terms.watched_files}
            )
            finding = in_build(build.name, trials.run_own(trials.tests, watched))
            yield finding, None if finding.passed else f"the contract promises too much: {finding.detail}"
        if not build.name or instance.manifest.tests_in(build)[0]:
            shown = prover.bug_trace()
            if not shown or (finding := lockstep.replay(instance.design, shown)).passed:
                finding = lockstep.generated_tests(instance.design)
            yield finding, f"the bug is not found under the contract{where}" if finding.passed else None


def _about_evidence(fix: EvidenceFix, evaluator: Evaluator, instance: Instance, seed: int) -> _Complaints:
    try:
        design = patched_design(instance, instance.evidence.edits_of(fix.name))
    except PatchError as error:
        raise SimbenchError(
            f"{instance.folder / 'evidence.toml'}: {fix.name} does not apply: {error}"
        ) from None
    finding = evaluator.examine(instance, design, seed)
    if fix.kind == "alternative":
        yield finding, None if finding.passed else f"the alternative fix fails: {finding.detail}"
    else:
        yield finding, f"the {fix.kind} fix passes, so the testbench is too weak" if finding.passed else None
