"""Verilator, built either as cocotb-test does it or against the prebuilt runtime."""

import hashlib
import os
import re
import shlex
from collections.abc import Iterator
from pathlib import Path

import cocotb_test.simulator

from simbench.core.model import Design
from simbench.core.trials import Toolchain, Trial
from simbench.tools import verilator_runtime as runtime
from simbench.tools.backend import SIMULATOR_HOME, TIMESCALE, Backend, Folders

# The flags that decide which text Verilator sees.
VERILATOR_LANGUAGE_FLAGS = ("--timing", "--relative-includes", "-Wno-fatal", "-Wno-lint", "-Wno-style")
_PROGRAM = "verilator_bin"  # without the Perl wrapper
_SEMANTICS = (
    *VERILATOR_LANGUAGE_FLAGS,
    *("--x-assign", "unique", "--x-initial", "unique"),
    # A broken `unique` or `priority` is a warning in the standard and in Icarus.
    *("--assert", "--no-assert-case"),
)
# Verilator gives an explicit X one value for a seed. Like a register, it must change with the power-up.
_X_AS_POWER_UP = {f"VL_SCOPED_RAND_RESET_ASSIGN_{size}": f"VL_SCOPED_RAND_RESET_{size}" for size in "IQW"}
# The latest libraries, by their C++. Each is taken before it has run, and no step can reach this memory.
_compiled: dict[bytes, bytes] = {}
_MOST_COMPILED_BYTES = 16 * 2**20


class PlainVerilator(Backend):
    """cocotb-test's own commands: every signal public, and make."""

    def __init__(self, trial: Trial, toolchain: Toolchain, folders: Folders) -> None:
        super().__init__(trial, toolchain, folders)
        self.env |= {"VERILATOR_ROOT": SIMULATOR_HOME, "COCOTB_TRUST_INERTIAL_WRITES": "1"}

    @staticmethod
    def preprocess_command(design: Design, toolchain: Toolchain) -> list[str]:
        flags = [f"-D{name}={value}" for name, value in {"COCOTB_SIM": "1", **design.defines}.items()]
        flags += [f"-I{folder}" for folder in design.search_path]
        return [f"{toolchain.bin}/{_PROGRAM}", "-E", *VERILATOR_LANGUAGE_FLAGS, *flags, *design.sources]

    def _launcher(self) -> cocotb_test.simulator.Verilator:
        random_start = ["+verilator+rand+reset+2", f"+verilator+seed+{self.trial.seed}"]
        tracing = ["--trace"] if self.trial.waves else []
        return self._configured(
            cocotb_test.simulator.Verilator,
            compile_args=[*_SEMANTICS, *tracing],
            plus_args=random_start,
        )

    def build_commands(self) -> Iterator[list[str]]:
        os.environ["PATH"] = self.env["PATH"]  # cocotb-test looks there; this process serves one toolchain
        (_perl, _script, *arguments), make, _ = self.launcher.build_command()
        yield [
            f"{self.toolchain.bin}/{_PROGRAM}",
            *arguments,
            "-LDFLAGS",
            runtime.own_libraries(self.toolchain),
        ]
        (self.folders.build / runtime.MARKING_HEADER).write_text(runtime.MARKING_ERRORS)
        renames = " ".join(f"-D{old}={new}" for old, new in _X_AS_POWER_UP.items())
        yield [
            *make,
            f"OPT_FAST=-Os {renames}",
            f"OPT_SLOW={renames}",
            f"OPT_GLOBAL=-Os {' '.join(runtime.MARKING_FLAGS)}",
        ]

    def run_alone_command(self) -> list[str]:
        # cocotb's main loop is linked in and must load something, which this leaves idle.
        self.env["GPI_USERS"] = "libc.so.6"
        return self.run_command()

    def power_ups(self) -> list[list[str]]:
        return [[*self.run_command(), f"+verilator+rand+reset+{value}"] for value in (0, 1)]

    def run_command(self) -> list[str]:
        tracing = ["--trace", "--trace-file", str(self.folders.waveform)] if self.trial.waves else []
        return [str(self.folders.build / self.trial.design.top), *self.launcher.plus_args, *tracing]


class TunedVerilator(PlainVerilator):
    """One translation unit, a precompiled header, no make, and only the top's ports and parameters public."""

    def build_commands(self) -> Iterator[list[str]]:
        build, design, launcher = self.folders.build, self.trial.design, self.launcher
        ports = build / "ports.vlt"
        public = (
            f'public_flat_rw -module "{design.top}" -port "*"',
            f'public_flat_rd -module "{design.top}" -param "*"',
        )
        ports.write_text("\n".join(["`verilator_config", *public, ""]))
        yield [
            *(f"{self.toolchain.bin}/{_PROGRAM}", "--cc", "--vpi", "--quiet", "--no-decoration", *_SEMANTICS),
            *("-Mdir", str(build), "--prefix", "Vdesign", "--top-module", design.top),
            *("--timescale", TIMESCALE, "--output-split", "0", "--no-skip-identical", "-DCOCOTB_SIM=1"),
            *launcher.get_define_commands(launcher.defines),
            *launcher.get_include_commands(launcher.includes),
            *launcher.get_parameter_commands(launcher.parameters),
            *(["--trace"] if self.trial.waves else []),
            "--public-flat-rw" if self.trial.expose_internals else str(ports),
            *design.sources,
        ]
        sources, library = sorted(build.glob("Vdesign*.cpp")), build / runtime.LIBRARY
        generated = b"".join(file.read_bytes() for file in (*sources, *sorted(build.glob("Vdesign*.h"))))
        compiling = self._compile_command(sources, generated)
        key = hashlib.sha256(ascii(compiling).encode() + generated).digest()
        if known := _compiled.pop(key, None):
            library.write_bytes(known)
        else:
            yield compiling
        _compiled[key] = known or library.read_bytes()
        while sum(map(len, _compiled.values())) > _MOST_COMPILED_BYTES:
            del _compiled[next(iter(_compiled))]

    def _compile_command(self, sources: list[Path], generated: bytes) -> list[str]:
        build, folder = self.folders.build, Path(self.toolchain.runtime)
        unit = build / "unit.cpp"
        unit.write_text(self._translation_unit(sources, generated))
        source = ["-O1" if self.trial.optimize else "-O0", str(unit)]
        gcc = [
            *runtime.compiler(self.toolchain, folder),
            "-fno-use-linker-plugin",
            "-shared",
            "-nodefaultlibs",
        ]
        gcc += ["-o", str(build / runtime.LIBRARY)]
        if not self.toolchain.clang or b"verilated_timing.h" in generated:
            return [*gcc, *source]
        header = ("-Xclang", "-fno-validate-pch", "-include-pch", str(folder / runtime.CLANG_HEADER))
        # Asked to link too, Clang would load itself twice.
        compiled = str(unit.with_suffix(".o"))
        clang = [*runtime.clang(self.toolchain, folder), *header, "-c", "-o", compiled, *source]
        steps = map(shlex.join, (clang, [*gcc, compiled], [*gcc, *source]))
        # Only what neither can compile is the design's fault.
        return ["/bin/sh", "-c", "{} && {} || {}".format(*steps)]

    def _translation_unit(self, sources: list[Path], generated: bytes) -> str:
        # GCC's header has altered functions on queues, so a design with queues goes without.
        lines = [] if b"VlQueue" in generated else [f'#include "{runtime.HEADER}"']
        if not re.search(rb"VerilatedDpi|\bsv[A-Z]|VL_\w+_SV|VL_SET_SV", generated):
            lines.append("#define VERILATOR_VERILATED_DPI_H_")  # skips a slow header that nothing uses
        if self.trial.waves:
            lines.append("#define SIMBENCH_WAVES")
        lines += [f"#define {old} {new}" for old, new in _X_AS_POWER_UP.items()]
        lines += [f'#include "{source.name}"' for source in sources]
        return "\n".join([*lines, runtime.FORWARDING])

    def run_command(self) -> list[str]:
        folders = [self.launcher.lib_dir, os.environ.get("LD_LIBRARY_PATH")]
        self.env["LD_LIBRARY_PATH"] = os.pathsep.join(filter(None, folders))
        return [str(Path(self.toolchain.runtime, runtime.PROGRAM)), *super().run_command()[1:]]

    @property
    def as_library(self) -> Path:
        return Path(self.toolchain.runtime, runtime.SIMULATOR)
