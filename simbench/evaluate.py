"""(instance, prediction) -> result: apply, look for a stored verdict, else check, simulate and grade."""

import atexit
import functools
import importlib.metadata
import os
import re
import time
from dataclasses import dataclass, field, replace
from typing import Self
from weakref import WeakKeyDictionary

from simbench.cache import cache_dir
from simbench.executor import Executor, MachineExecutor, SandboxChoice
from simbench.model import (
    Design,
    Job,
    Limits,
    Outcome,
    Patch,
    Prediction,
    Result,
    SimbenchError,
    Simulator,
    Stage,
    Verdict,
)
from simbench.patch import Applied, PatchError, apply_patch, render_edits
from simbench.sandbox.identity import worker_digest
from simbench.store import Store, key_of
from simbench.suite import Instance
from simbench.toolchain import Source

_PAST_A_LIMIT = (Verdict.TIMEOUT, Verdict.OVER_LIMIT)
# A syntax error counts, because pyslang has parsed the design by then.
_ICARUS_LACKS_IT = re.compile(
    r"\bsorry:|syntax error|internal error|not (?:yet |currently )?supported|Assertion"
)
_VERSION = importlib.metadata.version("simbench")


@dataclass(frozen=True)
class Settings:
    simulator: Simulator | None = None
    sandbox: SandboxChoice = "auto"
    toolchain: Source = "pinned"
    fresh: bool = False
    plain: bool = False
    repair: bool = True
    waves: bool = False
    cpu_seconds: float | None = None  # overrides the instance's own
    limits: Limits = field(default_factory=Limits)
    policy: bool = True


def patched_design(instance: Instance, patch: Patch, *, repair: bool = True) -> tuple[Design, Applied]:
    return _apply(instance.design, patch, repair=repair)


def fixed_design(instance: Instance) -> Design:
    if instance.reference is None:
        raise SimbenchError(f"{instance.id} has no reference fix")
    try:
        return patched_design(instance, instance.reference)[0]
    except PatchError as error:
        raise SimbenchError(f"the reference fix of {instance.id} does not apply: {error}") from None


def _apply(design: Design, patch: Patch, *, repair: bool) -> tuple[Design, Applied]:
    editable = design.editable
    applied = apply_patch(editable, _as_text(design, patch), repair=repair)
    if clash := applied.files.keys() & design.read_only:
        raise PatchError(f"{min(clash)} is a support file, which a patch cannot change", Verdict.FORBIDDEN)
    files = applied.files | {path: design.files[path] for path in sorted(design.read_only)}
    # A new file is compiled unless it is included; a package must come before its users.
    new = [path for path in files if path not in design.files and not _is_included(path, files)]
    first = [path for path in new if re.search(r"^\s*package\b", files[path], re.MULTILINE)]
    kept = [path for path in design.sources if path in files]
    sources = tuple(dict.fromkeys([*first, *kept, *new]))
    return replace(design, files=files, sources=sources), applied


def _as_text(design: Design, patch: Patch) -> str:
    return patch if isinstance(patch, str) else render_edits(design.editable, patch)


def _is_included(path: str, files: dict[str, str]) -> bool:
    include = re.compile(rf'`include\s*"(?:[^"\n]*/)?{re.escape(path.rpartition("/")[2])}"')
    return any(include.search(text) for text in files.values())


class Evaluator:
    """Safe to share between threads."""

    def __init__(self, settings: Settings, executor: Executor | None = None) -> None:
        self.settings = settings
        self.executor = executor or MachineExecutor(settings.sandbox, settings.toolchain, settings.limits)
        self._store = Store()
        self._keys: WeakKeyDictionary[Instance, tuple[str, str]] = WeakKeyDictionary()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.executor.close()

    def simulator_for(self, instance: Instance) -> Simulator | None:
        """None if the instance cannot be simulated with these settings."""
        simulator = self.settings.simulator or instance.manifest.simulators[0]
        return (
            simulator if instance.manifest.testbench and simulator in instance.manifest.simulators else None
        )

    def score(self, instance: Instance, prediction: Prediction, seed: int | None = None) -> Result:
        started = time.monotonic()
        result = unscored(prediction, "")
        try:
            result = self._score(instance, prediction, seed or instance.seed, result)
        except PatchError as error:
            result = replace(
                result,
                verdict=error.verdict,
                stage=Stage.APPLY,
                detail=str(error),
                log=error.log,
                ignored_files=error.ignored_files,
            )
        except (SimbenchError, OSError) as error:
            result = replace(result, detail=" ".join(str(error).split()))
        return replace(result, seconds=round(time.monotonic() - started, 3))

    def _score(self, instance: Instance, prediction: Prediction, seed: int, result: Result) -> Result:
        def not_simulated(detail: str) -> Result:
            return replace(result, verdict=Verdict.NOT_SIMULATED, detail=detail)

        if prediction.task == 1:
            return not_simulated("Task 1 asks for a bug report, which only the judge can score")
        base = fixed_design(instance) if prediction.control else instance.design
        reply = _as_text(base, prediction.patch)
        if prediction.cut_off:
            raise PatchError("the reply was cut off at the endpoint's token limit")
        design, applied = _apply(base, reply, repair=self.settings.repair)
        result = replace(
            result,
            stage=Stage.APPLY,
            reply=reply,
            diff=applied.diff,
            repairs=applied.repairs,
            ignored_files=applied.ignored_files,
        )
        if prediction.control:
            return not_simulated("a false alarm: the reply changes a design that is already fixed")
        if not instance.manifest.testbench:
            return not_simulated("the instance has no testbench, so only the judge can score it")
        simulator = self.simulator_for(instance)
        if simulator is None:
            return not_simulated(f"the instance does not run on {self.settings.simulator}")
        outcome = self.run(instance, design, simulator, seed)
        if simulator == "icarus" and self._needs_verilator(instance, outcome):
            simulator = "verilator"
            outcome = self.run(instance, design, simulator, seed)
        self._require_patch_at_fault(instance, simulator, outcome)
        waveform = ""
        if self.settings.waves and outcome.verdict in (Verdict.UNRESOLVED, Verdict.REGRESSED):
            waveform = self.run(instance, design, simulator, seed, waves=True).waveform
        shared = {name: value for name, value in vars(outcome).items() if name in vars(result)}
        return replace(replace(result, **shared), simulator=simulator, seed=seed, waveform=waveform)

    def _needs_verilator(self, instance: Instance, outcome: Outcome) -> bool:
        """Legal SystemVerilog that Icarus lacks is no fault of the patch, unless Icarus was asked for."""
        return (
            self.settings.simulator is None
            and "verilator" in instance.manifest.simulators
            and (outcome.stage, outcome.verdict) == (Stage.BUILD, Verdict.COMPILE_ERROR)
            and _ICARUS_LACKS_IT.search(outcome.log) is not None
        )

    def _require_patch_at_fault(self, instance: Instance, simulator: Simulator, outcome: Outcome) -> None:
        """A failed build or a passed limit is the patch's fault only if a sound design gets further."""
        if outcome.stage is Stage.BUILD and outcome.verdict is not Verdict.ERROR:
            sound = fixed_design(instance) if instance.has_reference else instance.design
            if (other := self.run(instance, sound, simulator)).stage is not Stage.SIMULATE:
                raise SimbenchError(f"{instance.id} does not build even without this patch: {other.detail}")
        elif outcome.verdict in _PAST_A_LIMIT and instance.has_reference:
            other = self.run(instance, fixed_design(instance), simulator)
            if other.verdict in _PAST_A_LIMIT:
                raise SimbenchError(f"even the reference fix of {instance.id} fails: {other.detail}")

    def run(
        self,
        instance: Instance,
        design: Design,
        simulator: Simulator | None = None,
        seed: int | None = None,
        *,
        all_tests: bool = False,
        waves: bool = False,
    ) -> Outcome:
        """Simulate `design` in the instance's place, unless the store already knows the outcome."""
        settings, manifest, original = self.settings, instance.manifest, instance.design
        simulator = simulator or settings.simulator or manifest.simulators[0]
        assert instance.testbench
        cpu_seconds = settings.cpu_seconds or manifest.cpu_seconds or settings.limits.cpu_seconds
        job = Job(
            design=design,
            original=original,
            survey=None,
            simulator=simulator,
            testbench=instance.testbench,
            fail_to_pass=() if all_tests else manifest.fail_to_pass,
            pass_to_pass=() if all_tests else manifest.pass_to_pass,
            seed=seed or instance.seed,
            limits=replace(settings.limits, cpu_seconds=float(cpu_seconds)),
            plain=settings.plain,
            optimize=manifest.optimize,
            expose_internals=manifest.expose_internals,
            waves=waves,
            policy=settings.policy,
        )
        design_key, testbench_key = self._instance_keys(instance)
        survey_key = key_of(_VERSION, worker_digest(), self.executor.identity(simulator), design_key)
        # What the instance's own keys cover is left out, so that a look-up costs what the patch changed.
        changed = {path: text for path, text in design.files.items() if original.files.get(path) != text}
        rest = {**vars(job), "design": replace(design, files=changed, read_only=frozenset())}
        del rest["original"], rest["testbench"]
        key = key_of(survey_key, testbench_key, sorted(design.files), rest)
        if settings.fresh:
            return self._simulate(job, key, survey_key)
        if (stored := self._store.get(key)) is None:
            with self._store.working_on(key):
                if (stored := self._store.get(key)) is None:
                    return self._simulate(job, key, survey_key)
        return replace(Outcome.from_json(stored), cached=True)

    def _simulate(self, job: Job, key: str, survey_key: str) -> Outcome:
        outcome = self.executor.run(replace(job, survey=self._store.get(survey_key)))
        if outcome.survey:
            self._store.put(survey_key, outcome.survey)
        outcome = replace(outcome, survey=None)
        if outcome.repeatable and outcome.verdict is not Verdict.ERROR:
            self._store.put(key, vars(outcome))
        return outcome

    def _instance_keys(self, instance: Instance) -> tuple[str, str]:
        if instance not in self._keys:
            design, testbench = instance.design, instance.testbench
            assert testbench
            self._keys[instance] = (
                key_of(
                    {
                        **vars(design),
                        "files": sorted(design.files.items()),
                        "read_only": sorted(design.read_only),
                    }
                ),
                key_of(testbench, [_versions(name) for name in testbench.packages if name != "cocotb"]),
            )
        return self._keys[instance]


@functools.cache
def _versions(module: str) -> list[str]:
    return sorted(
        map(importlib.metadata.version, importlib.metadata.packages_distributions().get(module, []))
    )


def unscored(prediction: Prediction, why: str) -> Result:
    """The row of a prediction until it has a verdict."""
    return Result(
        instance_id=prediction.instance_id,
        model=prediction.model,
        method=prediction.method,
        task=prediction.task,
        sample=prediction.sample,
        control=prediction.control,
        closed_book=prediction.closed_book,
        cut_off=prediction.cut_off,
        verdict=Verdict.ERROR,
        stage=Stage.LOAD,
        detail=why,
        reply=prediction.patch if isinstance(prediction.patch, str) else "",
    )


@functools.cache
def _shared_evaluator(settings: Settings, *_environment: object) -> Evaluator:
    evaluator = Evaluator(settings)
    atexit.register(evaluator.executor.close)
    return evaluator


def evaluate(
    instance: Instance,
    reply: str | None,
    *,
    simulator: Simulator | None = None,
    sandbox: SandboxChoice = "auto",
    toolchain: Source = "pinned",
    fresh: bool = False,
    repair: bool = True,
) -> Result:
    """Score one reply, a diff or a model's whole answer. Sandboxes stay warm between calls."""
    settings = Settings(simulator=simulator, sandbox=sandbox, toolchain=toolchain, fresh=fresh, repair=repair)
    # A forked child must not share its parent's sandboxes.
    evaluator = _shared_evaluator(settings, os.getpid(), cache_dir())
    return evaluator.score(instance, Prediction(instance.id, reply or ""))
