"""What a machine has of what simbench uses."""

import os
import platform
import shutil
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Literal, TypeAlias, get_args

from simbench.core.cache import bundled_dir, cache_dir, is_filled
from simbench.core.model import Design, SimbenchError, Tool
from simbench.core.proofs import Contract, Equivalence, Proof, Synthesis
from simbench.core.settings import Settings
from simbench.core.trials import Finding, Oracle
from simbench.run.sandbox import docker, local
from simbench.scoring.evaluate import Evaluator
from simbench.suite import load_suite
from simbench.tools.conda import prefix_of, require_supported_platform
from simbench.tools.toolchain import PROGRAMS, on_path, pinned_name, require_libpython

State: TypeAlias = Literal["ok", "absent", "problem"]


@dataclass(frozen=True)
class Diagnosis:
    state: State  # only a problem stops simbench from working
    subject: str
    text: str


class _BrokenError(SimbenchError):
    """It is there, and does not work."""


def examine(suite: Path | None) -> Iterator[Diagnosis]:
    yield _diagnosis("Python", _python, "problem")
    yield _diagnosis("cache", _cache, "problem")
    yield _diagnosis("suite", partial(_suite, suite), "problem")
    for tool in get_args(Tool):
        yield _diagnosis(f"pinned {tool}", partial(_pinned, tool), "absent")
        yield _diagnosis(f"{tool} on PATH", partial(_on_path, tool), "absent")
    yield _diagnosis("local sandbox", _local_sandbox, "absent")
    yield _diagnosis("Docker sandbox", _docker_sandbox, "absent")


def _diagnosis(subject: str, look: Callable[[], str], otherwise: State) -> Diagnosis:
    try:
        return Diagnosis("ok", subject, look())
    except _BrokenError as error:
        return Diagnosis("problem", subject, str(error))
    except (SimbenchError, OSError) as error:
        return Diagnosis(otherwise, subject, str(error))


def _python() -> str:
    require_libpython()
    return f"{platform.python_version()}, with a shared libpython"


def _cache() -> str:
    existing = next(folder for folder in (cache_dir(), *cache_dir().parents) if folder.exists())
    if not (existing.is_dir() and os.access(existing, os.W_OK)):
        raise SimbenchError(f"cannot write to {cache_dir()}; set SIMBENCH_CACHE to another folder")
    return f"{cache_dir()}, {shutil.disk_usage(existing).free / 1e9:.0f} GB free (a full cache takes about 4)"


def _suite(folder: Path | None) -> str:
    suite = load_suite(folder)
    waiting = sum(not instance.is_downloaded for instance in suite.values())
    return f"{len(suite)} instances in {suite.root}; {waiting} will download their sources on first use"


def _pinned(tool: Tool) -> str:
    require_supported_platform(tool)
    if not is_filled(prefix_of(tool)):
        raise SimbenchError("nothing to do: the first run that needs it installs it from conda-forge")
    _try_out(
        tool, Settings(sandbox="local"), "`simbench cache clear --all` lets the next run install it again"
    )
    return pinned_name(tool)


def _on_path(tool: Tool) -> str:
    if not shutil.which(PROGRAMS[tool]):
        raise SimbenchError("needed only for --simbench-toolchain path")
    name = on_path(tool).name
    try:
        _try_out(
            tool,
            Settings(sandbox="local", toolchain="path"),
            "simbench needs it only for --simbench-toolchain path",
        )
    except _BrokenError as error:
        raise SimbenchError(str(error)) from None
    return f"{name}; use it with --simbench-toolchain path"


def _local_sandbox() -> str:
    if "bubblewrap" not in (layers := local.isolation()):
        raise SimbenchError(f"{layers}; install bubblewrap to hide your files and the network from designs")
    return layers


def _docker_sandbox() -> str:
    docker.current_image()
    _try_out("icarus", Settings(sandbox="docker"), "run `simbench image build` again")
    return f"{docker.image_name()} matches this simbench, and is the default"


def _try_out(tool: Tool, settings: Settings, advice: str) -> None:
    """The example's fix must pass, and must be told from its bug."""
    example = load_suite(bundled_dir())["example-fifo"]
    try:
        with Evaluator(settings) as evaluator:
            trials = evaluator.trials(example)

            def run(oracle: Oracle, design: Design) -> Finding:
                return evaluator.executor.run(trials.trial(oracle, design, tool))  # past the store

            if tool == "yosys":
                fix, bug = (run(Synthesis(Contract()), each) for each in (trials.reference, example.design))
                found = (
                    run(Proof(fix.netlist, bug.netlist), example.design)
                    if fix.netlist and bug.netlist
                    else fix
                )
                works = found.equivalence is Equivalence.DIFFERS
            else:
                works = (found := run(trials.tests, trials.reference)).passed
            if not works:
                raise SimbenchError(found.detail)
    except (SimbenchError, OSError) as error:
        raise _BrokenError(f"it does not work ({error}); {advice}") from None
