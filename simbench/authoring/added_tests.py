"""The check of tests that were added to a testbench after its instance was made."""

from collections.abc import Iterator

from simbench.authoring.validate import Check
from simbench.core.model import Verdict
from simbench.core.trials import Finding
from simbench.scoring.candidate import fixed_design
from simbench.scoring.evaluate import Evaluator
from simbench.scoring.tests import run_every_test
from simbench.suite import Instance


def added_test_checks(instance: Instance) -> list[Check]:
    manifest = instance.manifest
    return [Check("added-tests", manifest.simulators[0], _about_added_tests)] * bool(manifest.tests)


def _about_added_tests(
    evaluator: Evaluator, instance: Instance, _: int
) -> Iterator[tuple[Finding, str | None]]:
    manifest = instance.manifest
    listed = {name for build in manifest.all_builds for names in manifest.tests_in(build) for name in names}
    design = fixed_design(instance) if instance.has_reference else instance.design
    for build in manifest.tested_builds:
        finding = run_every_test(evaluator, instance, design, build)
        failing = (name for name, status in finding.tests.items() if status not in ("passed", "skipped"))
        name = next((each for each in failing if not {each, each.partition("/")[0]} & listed), None)
        complaint = f"{name} is not listed in instance.toml, and fails: {finding.reasons.get(name or '')}"
        verdict = (
            Verdict.NOT_SIMULATED if finding.tests else finding.verdict
        )  # a skipped test is no fault here
        yield Finding(verdict, finding.stage, finding.detail, log=finding.log), complaint if name else None
