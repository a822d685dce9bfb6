"""Where a tool is: the pinned one in the cache, or the user's own on PATH."""

import importlib.metadata
import re
import shutil
from functools import partial
from pathlib import Path

import find_libpython

from simbench.core.cache import cache_dir, fill_once, key_of
from simbench.core.model import SimbenchError, Tool
from simbench.core.process import run_program
from simbench.core.settings import Source
from simbench.core.trials import Toolchain
from simbench.tools import verilator_runtime
from simbench.tools.conda import installed_prefix, lock_digest, lock_file

_OLDEST = {"icarus": "12.0", "verilator": "5.038", "yosys": "0.69"}
PROGRAMS = {"icarus": "iverilog", "verilator": "verilator", "yosys": "yosys"}
_CONDA_CXX, _CONDA_CLANG = "x86_64-conda-linux-gnu-c++", "clang-23"
_JEMALLOC = "libjemalloc.so.2"


def pinned_name(tool: Tool) -> str:
    version = re.findall(r"/(?:iverilog|verilator|yosys)-([^-]+)-", lock_file(tool).read_text())[0]
    return f"{tool} {version.replace('_', '.')} (pinned {lock_digest(tool)})"


def pinned_at(tool: Tool, prefix: Path) -> Toolchain:
    name, programs = pinned_name(tool), prefix / "bin"
    if tool == "icarus":
        return Toolchain(tool, name, str(programs), str(prefix / "lib/ivl"))
    if tool == "yosys":
        return Toolchain(tool, name, str(programs), "", allocator=_JEMALLOC)
    home = prefix / "share/verilator"
    cxx, clang = (str(programs / each) for each in (_CONDA_CXX, _CONDA_CLANG))
    return Toolchain(tool, name, str(programs), str(home), cxx, clang=clang, allocator=_JEMALLOC)


def find_toolchain(tool: Tool, source: Source) -> Toolchain:
    """The first use of a pinned tool installs it."""
    require_libpython()
    return pinned_at(tool, installed_prefix(tool)) if source == "pinned" else on_path(tool)


def cached_runtime(toolchain: Toolchain) -> Path:
    recipe = (toolchain, importlib.metadata.version("cocotb"), Path(verilator_runtime.__file__).read_bytes())
    folder = (cache_dir() / "runtime").resolve() / key_of(recipe)[:16]
    return fill_once(folder, partial(verilator_runtime.build_runtime, toolchain))


def require_libpython() -> None:
    if not find_libpython.find_libpython():
        raise SimbenchError(
            "cocotb needs a shared libpython, and this Python has none: install your distribution's "
            "libpython3 package, or use a Python built with --enable-shared"
        )


def on_path(tool: Tool) -> Toolchain:
    program = _which(PROGRAMS[tool])
    banner = _output(program, "-V" if tool == "icarus" else "--version").partition("\n")[0]
    found = re.search(r"\d+\.\d+", banner)
    if not found:
        raise SimbenchError(f"{program} does not say its version: {banner!r}")
    if _numbers(found[0]) < _numbers(_OLDEST[tool]):
        raise SimbenchError(
            f"{program} is version {found[0]}, and simbench needs {_OLDEST[tool]} or newer; "
            "upgrade it, or drop --simbench-toolchain path to use the pinned one"
        )
    if tool == "icarus":
        home = _output(program.with_name("iverilog-vpi"), "--install-dir")
        return Toolchain(tool, f"{banner} (PATH)", str(program.parent), home)
    if tool == "yosys":
        return Toolchain(tool, f"{banner} (PATH)", str(program.parent), "")
    home = _output(program, "--getenv", "VERILATOR_ROOT")
    conda_cxx = program.with_name(_CONDA_CXX)
    cxx = conda_cxx if conda_cxx.exists() else _which("g++")
    name = f"{banner}, g++ {_output(cxx, '-dumpfullversion')} (PATH)"
    return Toolchain(tool, name, str(program.parent), home, str(cxx))


def _numbers(version: str) -> list[int]:
    return [int(part) for part in version.split(".")]


def _which(name: str) -> Path:
    found = shutil.which(name)
    if not found:
        raise SimbenchError(f"{name} is not on PATH; install it, or drop --simbench-toolchain path")
    return Path(found).resolve()


def _output(*command: str | Path) -> str:
    return run_program(*command).stdout.decode(errors="replace").strip()
