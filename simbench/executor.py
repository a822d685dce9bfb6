"""Runs jobs on this machine: finds the tools, and keeps sandboxes warm between jobs."""

import threading
from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from typing import Literal, Protocol, TypeAlias

from simbench.model import InputError, Job, Limits, Outcome, SimbenchError, Simulator
from simbench.sandbox import local
from simbench.sandbox.identity import WORKER_MODULE
from simbench.sandbox.wire import Sandbox
from simbench.sim.runtime import cached_runtime
from simbench.toolchain import Source, Toolchain, find_toolchain, on_path, pinned_at, pinned_name

SandboxChoice: TypeAlias = Literal["auto", "docker", "local"]


class Executor(Protocol):
    width: int  # how many jobs one process should keep under way

    @property
    def summary(self) -> str:
        """For the header: where jobs run."""

    def identity(self, simulator: Simulator) -> str:
        """Stored verdicts are reused only under the same identity."""

    def prepare(self, simulator: Simulator) -> object:
        """Do the slow first-use work now, where its progress can be seen."""

    def run(self, job: Job) -> Outcome: ...

    def close(self) -> None: ...


class MachineExecutor:
    """Safe to share between threads; each job that is under way has a sandbox to itself."""

    width = 1

    def __init__(self, sandbox: SandboxChoice, source: Source, limits: Limits) -> None:
        if sandbox == "docker" and source == "path":
            raise InputError("the Docker sandbox has its own simulators; drop --simbench-toolchain path")
        self._source = source
        self._limits = limits
        self._image: str | None = None
        self._note = ""
        if sandbox != "local" and source == "pinned":
            self._choose_image(required=sandbox == "docker")
        self.sandbox = "docker" if self._image else "local"
        self.isolation = "container" if self._image else local.isolation()
        self._names: dict[Simulator, str] = {}
        self._tools: dict[Simulator, tuple[Toolchain, str]] = {}
        self._idle: defaultdict[Simulator, list[Sandbox]] = defaultdict(list)
        self._lock = threading.Lock()

    def _choose_image(self, *, required: bool) -> None:
        from simbench.sandbox import docker

        try:
            self._image = docker.current_image()
        except docker.StaleImageError as error:
            if required:
                raise
            self._note = f"; not Docker, because {error}"
        except SimbenchError:
            if required:
                raise

    @property
    def summary(self) -> str:
        return f"sandbox {self.sandbox} ({self.isolation}){self._note}"

    def identity(self, simulator: Simulator) -> str:
        if simulator not in self._names:
            name = pinned_name(simulator) if self._source == "pinned" else on_path(simulator).name
            self._names[simulator] = f"{name} in {self._image or self.isolation}"
        return self._names[simulator]

    def prepare(self, simulator: Simulator) -> tuple[Toolchain, str]:
        with self._lock:
            if simulator not in self._tools:
                self._tools[simulator] = self._find_tools(simulator)
            return self._tools[simulator]

    def _find_tools(self, simulator: Simulator) -> tuple[Toolchain, str]:
        if self._image:
            from simbench.sandbox.docker import IMAGE_ROOT

            return pinned_at(simulator, IMAGE_ROOT / simulator), str(IMAGE_ROOT / "runtime")
        toolchain = find_toolchain(simulator, self._source)
        return toolchain, str(cached_runtime(toolchain)) if simulator == "verilator" else ""

    def start_sandbox(self, simulator: Simulator, module: str = WORKER_MODULE) -> Sandbox:
        if self._image:
            from simbench.sandbox.docker import DockerSandbox

            return DockerSandbox(self._image, module, self._limits)
        toolchain, runtime = self.prepare(simulator)
        prefixes = [str(Path(toolchain.bin).parent), str(Path(toolchain.cxx).parent.parent)]
        return local.LocalSandbox(module, [*prefixes, toolchain.home, runtime])

    def run(self, job: Job) -> Outcome:
        toolchain, runtime = self.prepare(job.simulator)
        with self._lock:
            idle = self._idle[job.simulator]
            sandbox = idle.pop() if idle else None
        sandbox = sandbox or self.start_sandbox(job.simulator)
        outcome = Outcome.from_json(sandbox.ask((job, toolchain, runtime)))
        idle.append(sandbox)
        return replace(outcome, sandbox=self.sandbox, isolation=self.isolation, toolchain=toolchain.name)

    def close(self) -> None:
        for idle in self._idle.values():
            while idle:
                idle.pop().close()
