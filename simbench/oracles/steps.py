"""What an oracle can do in a sandbox."""

import gc
import os
import pickle
import secrets
import signal
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

from simbench.core.model import SimbenchError, Stage, Verdict
from simbench.core.step import CHANNEL, Cell, Finished, Start, command, forked, run_step
from simbench.core.trials import Finding, Survey, Toolchain, Trial
from simbench.tools.backend import Folders

T = TypeVar("T")

# Huge pages, and small blocks that lie together, save Verilator and Yosys a third of their time.
_ALLOCATION = {
    "GLIBC_TUNABLES": "glibc.malloc.hugetlb=1:glibc.malloc.top_pad=0x1000000:glibc.malloc.tcache_count=8192",
    "MALLOC_CONF": "thp:always,metadata_thp:always",
}
_latest: dict[str, tuple[object, Any, str]] = {}  # for each job: its inputs, its result and its log


class StoppedError(Exception):
    """Ends a trial early, with this finding."""

    def __init__(self, finding: Finding, run: Finished | None = None) -> None:
        self.finding = finding
        self.run = run  # as far as it got


class Steps:
    """Each step runs in the design's folder, under limits. One that exceeds a limit raises StoppedError."""

    def __init__(self, trial: Trial, toolchain: Toolchain, scratch: Path) -> None:
        self._limits, self._waves = trial.limits, trial.waves
        self.folders = Folders(scratch)
        self.toolchain = toolchain
        self.token = secrets.token_hex(16)  # a secret that no design can print
        self.stage = Stage.CHECK
        self.log = ""
        self.survey: Survey | None = None

    def run(
        self,
        argv: Sequence[str],
        env: Mapping[str, str],
        cpu_seconds: float,
        *,
        prompt: str = "",
        answers: bool = False,
    ) -> Finished:
        """`prompt` waits on the channel. With `answers`, standard output is the channel."""
        env = {**env, **_ALLOCATION}
        if self.toolchain.allocator and Path(argv[0]).parent == Path(self.toolchain.bin):
            env["LD_PRELOAD"] = self.toolchain.allocator
        return self.step(forked(command(argv, env, answers=answers)), cpu_seconds, prompt)

    def unless_repeated(self, job: Callable[..., T], *inputs: object) -> T:
        """For what a patch's builds share. `job` may depend on nothing but `inputs`, and leaves no file."""
        key, logged = (inputs, self.toolchain, self._limits), len(self.log)
        if (name := job.__qualname__) not in _latest or _latest[name][0] != key:
            _latest[name] = key, job(*inputs), self.log[logged:]
        self.log = self.log[:logged] + _latest[name][2]
        result: T = _latest[name][1]
        return result

    def compute(self, function: Callable[[], T]) -> T:
        """Call pyslang in a child, as it can crash or hang on hostile text."""

        def answer() -> None:
            gc.disable()  # the child ends before its garbage matters
            with os.fdopen(CHANNEL, "wb") as channel:
                try:
                    result: object = function()
                except SimbenchError as error:
                    result = error
                except RuntimeError:  # pyslang's limit on recursion, or Python's
                    os._exit(1)
                pickle.dump(result, channel)  # safe, as only simbench's own code runs in this child

        done = self.step(forked(answer), self._limits.check_cpu_seconds)
        if code := done.exit_code:
            how = signal.Signals(-code).name if code < 0 else f"exit code {code}"
            detail = f"the design is too large or too deeply nested to be checked ({how})"
            raise StoppedError(Finding(Verdict.OVER_LIMIT, self.stage, detail, doubtful=True))
        result: T = pickle.loads(done.answer)
        if isinstance(result, SimbenchError):
            raise result
        return result

    def step(self, start: Start, cpu_seconds: float, prompt: str = "") -> Finished:
        limits = self._limits
        done = run_step(
            start, Cell(self.folders.root, self.folders.design, cpu_seconds, limits), prompt.encode()
        )
        self.log += done.output
        if not done.exceeded:
            return done
        most = {
            "CPU time": f"{cpu_seconds:g} s",
            "wall time": f"{cpu_seconds * limits.wall_factor:g} s",
            "memory": f"{limits.memory_mb} MB",
            "disk": f"{limits.disk_mb} MB",
            "output": f"{limits.output_mb} MB",
            "process": str(limits.processes),
        }[done.exceeded]
        verdict = Verdict.TIMEOUT if done.exceeded.endswith("time") else Verdict.OVER_LIMIT
        detail = f"the {self.stage} stage exceeded the {done.exceeded} limit of {most}"
        repeatable = done.exceeded != "wall time"
        raise StoppedError(Finding(verdict, self.stage, detail, doubtful=True, repeatable=repeatable), done)

    def with_waveform(self, finding: Finding) -> Finding:
        waves = self.folders.waveform
        if self._waves and waves.is_file() and waves.stat().st_size <= self._limits.output_mb * 2**21:
            return replace(finding, waveform=waves.read_text(errors="replace"))
        return finding

    def tidied(self, text: str) -> str:
        return text.replace(self.token, "").replace(f"{self.folders.root}/", "")


def last_line(output: str) -> str:
    return output.strip().rpartition("\n")[2].strip()
