"""The process inside a sandbox: check, build, simulate and grade one job after another."""

import gc
import json
import os
import re
import secrets
import shutil
import signal
import traceback
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import cocotb

from simbench.hdl import checks
from simbench.model import Design, Job, Outcome, Rejection, SimbenchError, Stage, Verdict
from simbench.sandbox.step import CHANNEL, Finished, command, run_step
from simbench.sandbox.wire import serve
from simbench.sim.backend import Backend, Folders, write_files
from simbench.sim.grade import grade, last_line
from simbench.sim.icarus import Icarus
from simbench.sim.preprocess import preprocess_command
from simbench.sim.verilator import PlainVerilator, TunedVerilator
from simbench.toolchain import Toolchain

_LOG_CHARACTERS = 200_000
_BUILD_ERROR = re.compile(r"^(?:%Error.*|.*\b(?:error|sorry)\b.*)$", re.MULTILINE)


class _StoppedError(Exception):
    def __init__(self, outcome: Outcome) -> None:
        self.outcome = outcome


class _Run:
    def __init__(self, job: Job, toolchain: Toolchain, runtime: str, scratch: Path) -> None:
        self.job = job
        self.toolchain = toolchain
        self.folders = Folders(scratch)
        self.survey = job.survey
        self.stage = Stage.CHECK
        self.log = ""
        self.token = secrets.token_hex(16)
        kind: type[Backend] = PlainVerilator if job.plain else TunedVerilator
        self.backend = (Icarus if job.simulator == "icarus" else kind)(job, toolchain, runtime, self.folders)

    def outcome(self) -> Outcome:
        try:
            self.survey = self.survey or self._survey()
            self._check()
            self._build()
            outcome = self._simulate()
        except _StoppedError as stopped:
            outcome = stopped.outcome
        log = self._tidy(self.log)
        if len(log) > _LOG_CHARACTERS:
            log = f"{log[: _LOG_CHARACTERS // 2]}\n[... cut ...]\n{log[-_LOG_CHARACTERS // 2 :]}"
        listed = dict.fromkeys(self.job.fail_to_pass + self.job.pass_to_pass, "not_run")
        return replace(
            outcome,
            detail=" ".join(self._tidy(outcome.detail).split())[:1000],
            tests=outcome.tests or listed,
            log=log,
            survey=None if self.job.survey else self.survey,
        )

    def _survey(self) -> dict[str, Any]:
        original = self.job.original
        write_files(self.folders.design, original.files)
        try:
            expanded, log = self._expand(original)
            if expanded is None:
                raise SimbenchError(f"the unpatched design cannot be preprocessed: {_first_error(log)}")
            survey: dict[str, Any] = self._in_child(
                lambda: checks.survey(original, self.job.simulator, expanded)
            )
        except _StoppedError as stopped:
            raise SimbenchError(f"the unpatched design cannot be checked: {stopped.outcome.detail}") from None
        shutil.rmtree(self.folders.design)
        return survey

    def _check(self) -> None:
        job, survey = self.job, dict(self.survey or {})
        write_files(self.folders.design, job.design.files)
        self._reject_if(lambda: checks.check_source(job.design, job.original, policy=job.policy))
        expanded, log = self._expand(job.design)
        self._reject_if(
            lambda: checks.check_expanded(
                job.design, job.original, survey, job.simulator, expanded, log, policy=job.policy
            )
        )
        if expanded is None:
            raise self._stop(Verdict.SYNTAX_ERROR, _first_error(log))

    def _build(self) -> None:
        self.stage = Stage.BUILD
        for argv in self.backend.build_commands():
            done = self._step(command(argv, self.backend.env), self.job.limits.build_cpu_seconds)
            if done.exit_code:
                cause = _first_error(done.output.decode(errors="replace")) or f"exit code {done.exit_code}"
                raise self._stop(Verdict.COMPILE_ERROR, f"{self.job.simulator} cannot build it: {cause}")

    def _simulate(self) -> Outcome:
        self.stage = Stage.SIMULATE
        job, root = self.job, self.folders.testbenches
        write_files(root, job.testbench.files)
        module = Path(job.testbench.path).with_suffix("")
        uses_only_cocotb = set(job.testbench.packages) <= {"cocotb"} and not any(
            "asyncio" in text for text in job.testbench.files.values()
        )
        orders = {
            "token": self.token,
            "testbenches": str(root),
            "cocotb": cocotb.__version__,
            "module": ".".join(module.parts),
            "tests": job.fail_to_pass + job.pass_to_pass,
            "lean": uses_only_cocotb and not job.plain,
            "rewrite_assertions": job.plain,
        }
        argv = self.backend.run_command()
        done = self._step(command(argv, self.backend.env), job.limits.cpu_seconds, f"{json.dumps(orders)}\n")
        outcome = grade(job, done, self.token)
        waves = self.folders.waveform
        if job.waves and waves.is_file() and waves.stat().st_size <= job.limits.output_mb * 2**21:
            outcome = replace(outcome, waveform=waves.read_text(errors="replace"))
        return outcome

    def _expand(self, design: Design) -> tuple[str | None, str]:
        action = command(preprocess_command(design, self.toolchain), self.backend.env, answers=True)
        done = self._step(action, self.job.limits.check_cpu_seconds)
        text = None if done.exit_code else done.answer.decode("utf-8", "surrogateescape")
        return text, done.output.decode(errors="replace")

    def _reject_if(self, check: Callable[[], Rejection | None]) -> None:
        if found := self._in_child(lambda: (rejection := check()) and vars(rejection)):
            self.log = found["log"] or self.log
            raise self._stop(Verdict(found["verdict"]), found["detail"])

    def _in_child(self, compute: Callable[[], object]) -> Any:
        """pyslang can crash or hang on hostile text, which must cost only this job."""

        def answer() -> None:
            with os.fdopen(CHANNEL, "w") as channel:
                json.dump(compute(), channel)

        done = self._step(answer, self.job.limits.check_cpu_seconds)
        if done.exit_code:
            how = (
                signal.Signals(-done.exit_code).name if done.exit_code < 0 else f"exit code {done.exit_code}"
            )
            raise self._stop(
                Verdict.OVER_LIMIT, f"the design is too large or too deeply nested for pyslang ({how})"
            )
        return json.loads(done.answer)

    def _step(self, action: Callable[[], None], cpu_seconds: float, prompt: str = "") -> Finished:
        limits = self.job.limits
        done = run_step(action, self.folders.root, self.folders.design, cpu_seconds, limits, prompt.encode())
        self.log += done.output.decode(errors="replace")
        if done.exceeded:
            most = {
                "CPU time": f"{cpu_seconds:g} s",
                "wall time": f"{cpu_seconds * limits.wall_factor:g} s",
                "memory": f"{limits.memory_mb} MB",
                "disk": f"{limits.disk_mb} MB",
                "output": f"{limits.output_mb} MB",
                "process": str(limits.processes),
            }[done.exceeded]
            verdict = Verdict.TIMEOUT if done.exceeded.endswith("time") else Verdict.OVER_LIMIT
            detail = f"the {self.stage} stage passed the {done.exceeded} limit of {most}"
            raise _StoppedError(Outcome(verdict, self.stage, detail, repeatable=done.exceeded != "wall time"))
        return done

    def _stop(self, verdict: Verdict, detail: str) -> _StoppedError:
        return _StoppedError(Outcome(verdict, self.stage, detail))

    def _tidy(self, text: str) -> str:
        return text.replace(self.token, "").replace(f"{self.folders.root}/", "")


def _first_error(log: str) -> str:
    found = _BUILD_ERROR.search(log)
    return found[0] if found else last_line(log)


def answer(request: tuple[Job, Toolchain, str], scratch: Path) -> dict[str, Any]:
    try:
        outcome = _Run(*request, scratch).outcome()
    except (SimbenchError, OSError) as error:
        outcome = Outcome(Verdict.ERROR, Stage.BUILD, str(error), log=traceback.format_exc())
    return vars(outcome)


if __name__ == "__main__":
    gc.freeze()  # or a collection in a forked step copies every page
    serve(answer)
