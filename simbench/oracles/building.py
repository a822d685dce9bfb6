"""What comes before any simulation: the static checks, and the build."""

import re
import shutil
from collections import deque
from dataclasses import replace

from simbench.core.files import write_files
from simbench.core.model import Design, Rejection, SimbenchError, Simulator, Stage, Verdict
from simbench.core.trials import Finding, StaticChecks, Survey, Trial
from simbench.oracles.steps import Steps, StoppedError, last_line
from simbench.tools.backend import Backend
from simbench.tools.icarus import Icarus
from simbench.tools.verilator import PlainVerilator, TunedVerilator
from simbench.verilog import checks
from simbench.verilog.keywords import with_escaped_names

_BUILD_ERROR = re.compile(r"^(?:%Error.*|.*\b(?:[eE]rror|sorry)\b.*)$", re.MULTILINE)
# The latest sources that kept the policy. The slowest check of it is the same for all parameters.
_portable: deque[tuple[Design, ...]] = deque(maxlen=1)


class Builder:
    def __init__(self, steps: Steps, trial: Trial) -> None:
        self._steps, self._trial = steps, trial
        self._simulator: Simulator = "icarus" if trial.tool == "icarus" else "verilator"
        verilator = PlainVerilator if trial.plain else TunedVerilator
        kind = Icarus if trial.tool == "icarus" else verilator
        self.backend: Backend = kind(trial, steps.toolchain, steps.folders)

    def check(self) -> checks.Accepted:
        steps, trial, policy = self._steps, self._trial, self._trial.policy
        design, original, simulator = trial.design, trial.original, self._simulator
        steps.survey = survey = trial.survey or self._survey()
        write_files(steps.folders.design, design.files)
        sources = tuple(replace(each, parameters={}) for each in (design, original))
        text, log = steps.unless_repeated(self._expand_if_allowed, *sources, policy)
        found = steps.compute(
            lambda: checks.check_expanded(
                design,
                original,
                survey,
                simulator,
                text,
                log,
                policy=policy,
                is_portable=sources in _portable,
            )
        )
        if isinstance(found, Rejection):
            raise self._stopped(found, doubtful=text is None)
        if policy:
            _portable.append(sources)
        self.backend.launcher.parameters = {name: each.literal for name, each in found.parameters.items()}
        self.expanded = text or ""
        if trial.design.language:
            self.compile_instead(self.expanded)
        return found

    def compile_instead(self, expanded: str) -> None:
        """Build this preprocessed text, whose `line markers name the real files."""
        first, *others = self._trial.design.sources
        write_files(self._steps.folders.design, {first: expanded, **dict.fromkeys(others, "")})

    def build(self) -> None:
        self._steps.stage = Stage.BUILD
        for argv in self.backend.build_commands():
            done = self._steps.run(argv, self.backend.env, self._trial.limits.build_cpu_seconds)
            if done.exit_code:
                cause = first_error(done.output) or f"exit code {done.exit_code}"
                detail = f"{self._trial.tool} cannot build it: {cause}"
                raise StoppedError(Finding(Verdict.COMPILE_ERROR, Stage.BUILD, detail, doubtful=True))

    def _survey(self) -> Survey:
        original, folder = self._trial.original, self._steps.folders.design
        write_files(folder, original.files)
        try:
            text, log = self._expand(original)
            if text is None:
                raise SimbenchError(f"the unpatched design cannot be preprocessed: {first_error(log)}")
            survey = self._steps.compute(lambda: checks.survey(original, self._simulator, text))
        except StoppedError as stopped:
            raise SimbenchError(f"the unpatched design cannot be checked: {stopped.finding.detail}") from None
        shutil.rmtree(folder)
        return survey

    def _expand_if_allowed(self, design: Design, original: Design, policy: bool) -> tuple[str | None, str]:
        if rejection := self._steps.compute(lambda: checks.check_source(design, original, policy=policy)):
            raise self._stopped(rejection)
        return self._expand(design)

    def _expand(self, design: Design) -> tuple[str | None, str]:
        argv = self.backend.preprocess_command(design, self._steps.toolchain)
        done = self._steps.run(argv, self.backend.env, self._trial.limits.check_cpu_seconds, answers=True)
        text = with_escaped_names(design, done.answer.decode("utf-8", "surrogateescape"))
        return None if done.exit_code else text, done.output

    def _stopped(self, rejection: Rejection, *, doubtful: bool = False) -> StoppedError:
        self._steps.log = rejection.log or self._steps.log
        return StoppedError(Finding(rejection.verdict, Stage.CHECK, rejection.detail, doubtful=doubtful))


def examine(steps: Steps, trial: Trial, _: StaticChecks) -> Finding:
    as_built = Builder(steps, trial).check().as_built
    return Finding(Verdict.NOT_SIMULATED, Stage.CHECK, "it passes the static checks", as_built=as_built)


def first_error(log: str) -> str:
    found = _BUILD_ERROR.search(log)
    return found[0] if found else last_line(log)
