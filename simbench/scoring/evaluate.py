"""The scoring path: reply -> candidate -> trials -> findings -> fold -> result."""

import time
from dataclasses import replace
from functools import partial
from typing import Any, Self

from simbench.core.model import Design, SimbenchError, Simulator, Stage, Verdict
from simbench.core.proofs import Equivalence
from simbench.core.results import Prediction, Result, unscored
from simbench.core.settings import Settings
from simbench.core.trials import Finding, Trial
from simbench.patch import PatchError
from simbench.run.cluster import executor_for
from simbench.run.executor import Executor
from simbench.scoring.candidate import as_text, candidate_from, fixed_design, require_assertions_kept
from simbench.scoring.controls import read_control
from simbench.scoring.examination import Examination
from simbench.scoring.findings import Findings
from simbench.scoring.fold import fold, in_build, is_open, is_settled
from simbench.scoring.other_bugs import credit_other_bugs
from simbench.scoring.spread import spread
from simbench.scoring.trials import Trials
from simbench.suite import Instance
from simbench.suite.manifest import OWN_BUILD, Build


class Evaluator:
    """Safe to share between threads."""

    def __init__(self, settings: Settings, executor: Executor | None = None) -> None:
        self.settings = settings
        self.executor = executor or executor_for(settings)
        self.findings = Findings(self.executor, fresh=settings.fresh)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.executor.close()

    def score(self, instance: Instance, prediction: Prediction) -> Result:
        started = time.monotonic()
        result = unscored(prediction, "")
        try:
            result = self._score(instance, prediction, result)
            if prediction.task == 3 and not prediction.control:
                result = credit_other_bugs(instance, result, self.score)
        except PatchError as error:
            result = replace(result, verdict=error.verdict, stage=Stage.APPLY, detail=str(error))
            result = replace(result, log=error.log, ignored_files=error.ignored_files)
        except (SimbenchError, OSError) as error:
            result = replace(result, detail=" ".join(str(error).split()))
        if prediction.control:
            result = read_control(instance, result)
        return replace(result, seconds=round(time.monotonic() - started, 3))

    def _score(self, instance: Instance, prediction: Prediction, result: Result) -> Result:
        def not_simulated(detail: str) -> Result:
            return replace(result, verdict=Verdict.NOT_SIMULATED, detail=detail)

        if prediction.task == 1:
            return not_simulated("Task 1 asks for a bug report, which only the judge can score")
        base = fixed_design(instance) if prediction.control else instance.design
        reply = as_text(base, prediction.patch)
        if prediction.cut_off:
            raise PatchError("the reply was cut off, as at the endpoint's token limit")
        candidate, applied = candidate_from(base, reply, repair=not self.settings.no_repair)
        result = replace(result, stage=Stage.APPLY, reply=reply, diff=applied.diff)
        result = replace(result, repairs=applied.repairs, ignored_files=applied.ignored_files)
        if prediction.control:
            return not_simulated("a false alarm: the reply changes a design that is already fixed")
        require_assertions_kept(instance, candidate)
        if instance.manifest.can_be_simulated and not self.simulator_for(instance):
            return not_simulated(f"the instance does not run on {self.settings.sim}")
        finding = self.examine(instance, candidate)
        shared = {name: value for name, value in vars(finding).items() if name in vars(result)}
        result = replace(result, **shared, seed=instance.seed)
        if finding.verdict is Verdict.NOT_SIMULATED:
            parts = f"; {finding.detail} as in the reference" if finding.difference else ""
            return not_simulated(f"the instance has no testbench or contract, so no strict verdict{parts}")
        return result

    def examine(self, instance: Instance, candidate: Design, seed: int | None = None) -> Finding:
        """Each question is asked in every build before the next, and none once the verdict is settled."""
        builds = {
            build.name: Examination(self.trials(instance, build, seed), candidate)
            for build in instance.manifest.all_builds
        }
        first, *others = every = list(builds.values())

        # 1. The tests. Most wrong patches fail the first build, so no other is started before it ends.
        findings = [first.test()]
        with spread(Examination.test, [] if is_settled(findings) else others) as tested:
            for name, each in list(builds.items())[1:]:
                skipped = Finding(Verdict.NOT_SIMULATED, Stage.APPLY, "", each.trials.not_run, cached=True)
                findings.append(in_build(name, skipped if is_settled(findings) else next(tested)))

        # 2. Is it hardware?
        with spread(Examination.as_hardware, every if is_open(findings) else []) as built:
            for name in builds:
                findings += [in_build(name, each) for each in next(built)] if is_open(findings) else []

        # 3. The proof, and the replay of its counterexample.
        is_wanted_anyway = self.settings.prove == "always" or not instance.manifest.testbench
        may_fail = is_open(findings)
        if first.wants_proof and (may_fail or (is_wanted_anyway and fold(findings).failed)):
            with spread(partial(Examination.compared, may_fail=may_fail), every) as compared:
                for name, finding in zip(builds, compared, strict=True):
                    findings.append(in_build(name, finding))
                    if finding.failed:
                        break
            so_far = fold(findings)
            may_be_bug = is_wanted_anyway and so_far.equivalence is Equivalence.DIFFERS and not so_far.passed
            if may_be_bug and all(each.prover.is_as_bug(each.built) for each in every):
                findings[-1] = replace(findings[-1], equivalence=Equivalence.SAME_AS_BUG)
        return fold(findings)

    def simulator_for(self, instance: Instance) -> Simulator | None:
        """None if the instance cannot be simulated with these settings."""
        manifest = instance.manifest
        simulator = self.settings.sim or manifest.simulators[0]
        return simulator if manifest.can_be_simulated and simulator in manifest.simulators else None

    def trials(self, instance: Instance, build: Build = OWN_BUILD, seed: int | None = None) -> Trials:
        return Trials(self.findings, self.settings, instance, build, seed or instance.seed)

    def trial(
        self, instance: Instance, design: Design, build: Build = OWN_BUILD, seed: int | None = None
    ) -> Trial:
        """The instance's tests on `design`, in one build."""
        trials = self.trials(instance, build, seed)
        return trials.trial(trials.tests, design)

    def but(self, **changes: Any) -> "Evaluator":
        """An evaluator with other settings, which shares this one's sandboxes."""
        return Evaluator(replace(self.settings, **changes), self.executor)
