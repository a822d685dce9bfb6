"""What the simulators share: the folders of a trial, and cocotb-test's part in launching them."""

import functools
import os
import signal
import sys
from abc import ABC, abstractmethod
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TypeVar

import cocotb_test.simulator
import find_libpython

from simbench.core.model import Design
from simbench.core.trials import Toolchain, Trial

_PATH = os.environ.get("PATH", "")
TIMESCALE = "1ns/1ps"
SIMULATOR_HOME = "../simulator"  # from the design's folder and from the build's

# cocotb-test searches for it again for every run.
find_libpython.find_libpython = functools.cache(find_libpython.find_libpython)

LauncherT = TypeVar("LauncherT", bound=cocotb_test.simulator.Simulator)


class Folders:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.design = root / "design"
        self.testbenches = root / "testbenches"
        self.build = root / "build"
        self.waveform = self.build / "waves.vcd"


class Backend(ABC):
    """Turns a trial into commands, all of which run in the design's folder."""

    def __init__(self, trial: Trial, toolchain: Toolchain, folders: Folders) -> None:
        self.trial = trial
        self.toolchain = toolchain
        self.folders = folders
        # iverilog and make hand this path to a shell unquoted, and the real one may have a space.
        (folders.root / "simulator").symlink_to(toolchain.home)
        self.launcher = self._launcher()
        self.launcher.set_env()
        # cocotb-test points PYTHONHOME at the build-time prefix, which is wrong for a relocated Python.
        self.env: dict[str, str] = self.launcher.env | {
            "PYTHONHOME": sys.base_prefix,
            # Last, as a conda prefix holds its own Python.
            "PATH": _PATH + os.pathsep + toolchain.bin,
            "TMPDIR": str(folders.build),
            "HOME": str(folders.build),
            "PYTHONHASHSEED": "0",
            "COCOTB_ANSI_OUTPUT": "0",
        }

    @staticmethod
    @abstractmethod
    def preprocess_command(design: Design, toolchain: Toolchain) -> list[str]:
        """Prints the text that the build will see, with `line markers."""

    @abstractmethod
    def _launcher(self) -> cocotb_test.simulator.Simulator: ...

    @abstractmethod
    def build_commands(self) -> Iterator[list[str]]:
        """Each command has run before the next is asked for."""

    @abstractmethod
    def run_command(self) -> list[str]: ...

    @abstractmethod
    def run_alone_command(self) -> list[str]:
        """Without cocotb, for a top that drives itself."""

    @property
    def as_library(self) -> Path | None:
        """The simulator as a library, whose `simulate(argc, argv)` does what `run_command` does."""
        return None

    def power_ups(self) -> list[list[str]]:
        """Commands that between them show what depends on registers' values at power-up."""
        return [self.run_command()]  # with four states, it is X

    def _configured(self, kind: type[LauncherT], **options: Any) -> LauncherT:
        design = self.trial.design
        launcher: LauncherT = kind(
            toplevel=design.top,
            module="unused",  # the harness is told which
            verilog_sources=list(design.sources),
            defines=[f"{name}={value}" for name, value in design.defines.items()],
            parameters=dict(design.parameters),
            sim_build=str(self.folders.build),
            seed=self.trial.seed,
            timescale=TIMESCALE,
            force_compile=True,
            waves=False,
            **options,
        )
        signal.signal(signal.SIGINT, launcher.old_sigint_h)
        signal.signal(signal.SIGTERM, launcher.old_sigterm_h)
        # Relative paths keep the scratch folder's name out of messages and out of `__FILE__.
        launcher.verilog_sources = {design.top: list(design.sources)}
        launcher.includes = list(design.search_path)
        return launcher
