"""Where a simulator is: the pinned one in the cache, or the user's own on PATH."""

import re
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, TypeAlias

import find_libpython

from simbench.model import SimbenchError, Simulator
from simbench.toolchain.conda import installed_prefix, lock_digest, lock_file

Source: TypeAlias = Literal["pinned", "path"]

_OLDEST = {"icarus": "12.0", "verilator": "5.038"}
_CONDA_CXX = "x86_64-conda-linux-gnu-c++"


@dataclass(frozen=True)
class Toolchain:
    simulator: Simulator
    name: str  # tells apart any two toolchains that could give different verdicts
    bin: str  # the folder of iverilog and vvp, or of verilator and verilator_bin
    home: str  # Icarus's library folder, or VERILATOR_ROOT
    cxx: str = ""


def pinned_name(simulator: Simulator) -> str:
    version = re.findall(r"/(?:iverilog|verilator)-([^-]+)-", lock_file(simulator).read_text())[0]
    return f"{simulator} {version.replace('_', '.')} (pinned {lock_digest(simulator)})"


def pinned_at(simulator: Simulator, prefix: Path) -> Toolchain:
    name, programs = pinned_name(simulator), prefix / "bin"
    if simulator == "icarus":
        return Toolchain(simulator, name, str(programs), str(prefix / "lib/ivl"))
    home = prefix / "share/verilator"
    return Toolchain(simulator, name, str(programs), str(home), str(programs / _CONDA_CXX))


def find_toolchain(simulator: Simulator, source: Source) -> Toolchain:
    """The first use of a pinned simulator installs it."""
    require_libpython()
    return pinned_at(simulator, installed_prefix(simulator)) if source == "pinned" else on_path(simulator)


def require_libpython() -> None:
    if not find_libpython.find_libpython():
        raise SimbenchError(
            "cocotb needs a shared libpython, and this Python has none: install your distribution's "
            "libpython3 package, or use a Python built with --enable-shared"
        )


def on_path(simulator: Simulator) -> Toolchain:
    program = _which("iverilog" if simulator == "icarus" else "verilator")
    banner = _output(program, "-V" if simulator == "icarus" else "--version").partition("\n")[0]
    found = re.search(r"\d+\.\d+", banner)
    if not found:
        raise SimbenchError(f"{program} does not say its version: {banner!r}")
    if _numbers(found[0]) < _numbers(_OLDEST[simulator]):
        raise SimbenchError(
            f"{program} is version {found[0]}, and simbench needs {_OLDEST[simulator]} or newer; "
            "upgrade it, or drop --simbench-toolchain path to use the pinned one"
        )
    if simulator == "icarus":
        home = _output(program.with_name("iverilog-vpi"), "--install-dir")
        return Toolchain(simulator, f"{banner} (PATH)", str(program.parent), home)
    home = _output(program, "--getenv", "VERILATOR_ROOT")
    conda_cxx = program.with_name(_CONDA_CXX)
    cxx = conda_cxx if conda_cxx.exists() else _which("g++")
    name = f"{banner}, g++ {_output(cxx, '-dumpfullversion')} (PATH)"
    return Toolchain(simulator, name, str(program.parent), home, str(cxx))


def _numbers(version: str) -> list[int]:
    return [int(part) for part in version.split(".")]


def _which(name: str) -> Path:
    found = shutil.which(name)
    if not found:
        raise SimbenchError(f"{name} is not on PATH; install it, or drop --simbench-toolchain path")
    return Path(found).resolve()


def _output(*command: str | Path) -> str:
    try:
        return subprocess.run(command, capture_output=True, text=True, check=False).stdout.strip()
    except OSError as error:
        raise SimbenchError(f"cannot run {command[0]}: {error.strerror}") from None
