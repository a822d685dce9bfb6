"""From a trial to a finding that can be trusted: the stored one, or else a run and its control."""

import functools
import json
import posixpath
from collections.abc import Callable, Collection
from dataclasses import asdict, replace
from typing import NamedTuple

from simbench.core.cache import key_of
from simbench.core.model import Design, SimbenchError, Stage, Verdict
from simbench.core.store import Store
from simbench.core.trials import Finding, Trial
from simbench.run.executor import FINDING, Executor
from simbench.run.sandbox.identity import oracle_digest
from simbench.suite.manifest import is_verilog
from simbench.verilog.layout import without_layout


class _Keys(NamedTuple):
    survey: str
    exact: str
    any_layout: str  # of the changed files
    changed: tuple[str, ...]  # their names


class Findings:
    def __init__(self, executor: Executor, *, fresh: bool) -> None:
        self._executor, self._fresh = executor, fresh
        self._store = Store()

    def of(self, trial: Trial, sound: Callable[[], Design] | None = None, *, reuse: bool = False) -> Finding:
        """`sound` gives the design that tells a fault of this one from a fault of the tools or the tests.

        With `reuse`, the trial is about the instance, so even a fresh run takes it from the store.
        """
        tools = oracle_digest(trial.oracle.module), self._executor.identity(trial.tool)
        survey_key = key_of(tools, _content(trial.original))
        changed = [
            path for path, text in trial.design.files.items() if text != trial.original.files.get(path)
        ]
        question = key_of(survey_key, trial)
        exact, any_layout = (key_of(question, _content(trial.design, each)) for each in ((), changed))
        keys = _Keys(survey_key, exact, any_layout, tuple(map(posixpath.basename, changed)))
        if self._fresh and not reuse:
            return self._run(trial, keys, sound)
        if (stored := self._stored(any_layout) or self._stored(exact)) is None:
            with self._store.working_on(any_layout):
                if (stored := self._stored(any_layout) or self._stored(exact)) is None:
                    return self._run(trial, keys, sound)
        return replace(stored, cached=True)

    def _run(self, trial: Trial, keys: _Keys, sound: Callable[[], Design] | None) -> Finding:
        surveyed = self._stored(keys.survey)
        finding = self._executor.run(replace(trial, survey=surveyed.survey if surveyed else None))
        if finding.survey and not finding.doubtful and finding.verdict is not Verdict.ERROR:
            self._keep(keys.survey, Finding(finding.verdict, finding.stage, "", survey=finding.survey))
        finding = replace(finding, survey=None)
        if finding.doubtful and sound:
            # Never a stored one: the tools may have been damaged since.
            control = replace(trial, design=sound())
            _require_design_at_fault(finding, self._executor.run(control), control.design != trial.original)
        if finding.repeatable and finding.verdict is not Verdict.ERROR and (sound or not finding.doubtful):
            self._keep(keys.exact if _depends_on_layout(finding, keys.changed) else keys.any_layout, finding)
        return finding

    def _keep(self, key: str, finding: Finding) -> None:
        text = json.dumps(asdict(finding))
        self._store.put(key, [text, key_of(key, text)])

    def _stored(self, key: str) -> Finding | None:
        """An entry that is damaged in any way is as good as none."""
        match self._store.get(key):
            case [str(text), seal] if seal == key_of(key, text):
                return FINDING.validate_python(json.loads(text))
        return None


def _require_design_at_fault(finding: Finding, control: Finding, is_fixed: bool) -> None:
    if control.verdict is Verdict.ERROR or (control.rejected and control.stage is not Stage.SIMULATE):
        fails = "fails" if control.stage is Stage.SIMULATE else "does not build"
        raise SimbenchError(f"the design {fails} even without this patch: {control.detail}")
    if is_fixed and not control.passed and finding.stage is Stage.SIMULATE:
        raise SimbenchError(f"even the reference fix fails: {control.detail}")


def _depends_on_layout(finding: Finding, changed: Collection[str]) -> bool:
    """A refusal may be due to it, and wherever a file is named, a line's number may follow."""
    said = " ".join([finding.detail, finding.log, *finding.warnings, *finding.reasons.values()])
    has_source = finding.as_built or (finding.netlist and finding.netlist.terms)
    return bool(finding.rejected or has_source or any(name in said for name in changed))


def _content(design: Design, by_tokens: Collection[str] = ()) -> object:
    files = sorted(
        (path, _digest(text, path in by_tokens and is_verilog(path))) for path, text in design.files.items()
    )
    return {**vars(design), "files": files, "read_only": sorted(design.read_only)}


@functools.lru_cache(maxsize=1024)
def _digest(text: str, by_tokens: bool) -> str:
    """Cached, so that a look-up costs only what the patch changed."""
    return key_of(without_layout(text) if by_tokens else text)
