"""A design's files, preprocessed and parsed by pyslang from memory.

This runs in the calling process, so it is for a user's own RTL and references, never for a candidate patch.
"""

import posixpath
import re
from functools import cached_property
from typing import Any

import pyslang
from pyslang import ast, parsing, syntax

from simbench.hdl.elaborate import parse_options
from simbench.model import Design, Simulator

# Absolute, so that pyslang takes included files from memory and not from the current folder.
_ROOT = "/simbench-design/"
_SIMULATOR_MACROS = {
    "icarus": ("__ICARUS__", "COCOTB_SIM"),
    "verilator": ("VERILATOR", "verilator", "verilator3", "SYSTEMVERILOG", "COCOTB_SIM"),
}
_NOT_ASCII = re.compile(r"[^\x01-\x7f]")


class Parsed:
    def __init__(self, design: Design, simulator: Simulator) -> None:
        self.design = design
        self.sources = pyslang.SourceManager()
        # pyslang counts bytes, so in ASCII its offsets are also offsets in the original text.
        buffers = {
            path: self.sources.assignText(_ROOT + path, _NOT_ASCII.sub(" ", text))
            for path, text in design.files.items()
        }
        options = parsing.PreprocessorOptions()
        defines = {**dict.fromkeys(_SIMULATOR_MACROS[simulator], "1"), **design.defines}
        options.predefines = [f"{name}={value}" for name, value in defines.items()]
        options.additionalIncludePaths = [_ROOT + folder for folder in design.search_path]
        compiled = [buffers[path] for path in design.sources]
        self.tree: Any = syntax.SyntaxTree.fromBuffers(compiled, self.sources, parse_options(options))

    @cached_property
    def _compilation(self) -> ast.Compilation:
        options = ast.CompilationOptions()
        options.topModules = {self.design.top}
        options.paramOverrides = [f"{name}={value}" for name, value in self.design.parameters.items()]
        options.flags = (
            ast.CompilationFlags.AllowUseBeforeDeclare
            | ast.CompilationFlags.AllowTopLevelIfacePorts
            | ast.CompilationFlags.RelaxEnumConversions
        )
        compilation = ast.Compilation(pyslang.Bag([options]))
        compilation.addSyntaxTree(self.tree)
        return compilation

    @property
    def root(self) -> Any:
        """The elaborated design, which is valid as long as this object lives."""
        return self._compilation.getRoot()

    def path(self, buffer: pyslang.BufferID) -> str | None:
        """The design's name for a buffer's file."""
        path = posixpath.normpath(self.sources.getFullPath(buffer))
        return path.removeprefix(_ROOT) if path.startswith(_ROOT) else None

    def source_of(self, location: pyslang.SourceLocation) -> str:
        """The source file that was being compiled at `location`, through macros and includes."""
        location = self.sources.getFullyExpandedLoc(location)
        while self.sources.isIncludedFileLoc(location):
            location = self.sources.getFullyExpandedLoc(self.sources.getIncludedFrom(location.buffer))
        return self.path(location.buffer) or self.design.sources[0]
