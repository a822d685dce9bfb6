"""A trial is one question about one design, and a finding is its answer. Both are plain data."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import ClassVar, Protocol

from simbench.core.model import Design, Simulator, Stage, Tool, Verdict
from simbench.core.proofs import Difference, Equivalence, Netlist, Trace

# What both simulators are made to print for each $error, $fatal and failed assertion.
ERROR_MARK = "[simbench: the design reported an error]"


@dataclass(frozen=True)
class Limits:
    cpu_seconds: float = 60  # for the simulation
    check_cpu_seconds: float = 30  # for the preprocessor, and for pyslang
    build_cpu_seconds: float = 600  # for each build command
    wall_factor: float = 30  # a step's wall limit is this many times its CPU limit
    memory_mb: int = 4096
    disk_mb: int = 1024
    output_mb: int = 32
    processes: int = 64


@dataclass(frozen=True)
class Toolchain:
    tool: Tool
    name: str  # tells apart any two toolchains that could give different verdicts
    bin: str  # the folder of iverilog and vvp, of verilator and verilator_bin, or of yosys
    home: str  # Icarus's library folder, or VERILATOR_ROOT
    cxx: str = ""
    runtime: str = ""  # the folder of Verilator's prebuilt runtime
    clang: str = ""  # beside a conda `cxx`, whose headers and linker it borrows
    allocator: str = ""  # a library that the programs in `bin` find by this name


@dataclass(frozen=True)
class Port:
    name: str
    direction: str  # input, output, inout or interface
    width: int  # of all elements together; 0 if it cannot be told
    unpacked: tuple[int, ...] = ()  # the size of each unpacked dimension


@dataclass(frozen=True)
class Survey:
    """What the static checks need to know of the unpatched design."""

    ports: tuple[Port, ...]
    top_file: str | None
    parses: bool
    errors: tuple[tuple[str, str], ...]  # pyslang's code and message, as for `drivers`
    drivers: tuple[tuple[str, str], ...]
    constructs: tuple[list[str], ...]
    support_files: dict[str, str]
    outside_files: tuple[str, ...]
    parameters: tuple[str, ...]  # those of the top that can be set
    simulation_only: tuple[tuple[str, str], ...]  # each module and kind of construct that synthesis lacks


@dataclass(frozen=True)
class AsBuilt:
    """A patch that adds what only a simulator can do, and the design's text without that."""

    cause: str
    text: str = field(repr=False)


@dataclass(frozen=True)
class Testbench:
    __test__ = False

    path: str
    files: Mapping[str, str] = field(repr=False)  # it and all that it imports, by path under testbenches/
    packages: tuple[str, ...]  # the installed top-level modules that these import
    digest: str  # of the files, and of the packages' versions
    others: tuple[str, ...] = ()  # more files with tests
    python_path: tuple[str, ...] = ()


class Oracle(Protocol):
    """A frozen record of what to ask. Its repr is part of the trial's key."""

    module: ClassVar[str]  # whose `examine(steps, trial, oracle)` answers it, in the sandbox


@dataclass(frozen=True)
class CocotbTests:
    module: ClassVar[str] = "simbench.oracles.cocotb_tests"

    testbench: Testbench
    fail_to_pass: tuple[str, ...]
    pass_to_pass: tuple[str, ...]  # with no test listed at all, every test runs
    environment: Mapping[str, str] = field(default_factory=dict)
    plusargs: tuple[str, ...] = ()
    # Patterns that narrow "every test".
    chosen: tuple[str, ...] = ()
    left_out: tuple[str, ...] = ()


@dataclass(frozen=True)
class VerilogBench:
    """The design's top is the bench, in read-only files."""

    module: ClassVar[str] = "simbench.oracles.verilog_bench"

    shows_bug: bool
    pass_text: str | None
    fail_text: str | None
    plusargs: tuple[str, ...]


@dataclass(frozen=True)
class Syntax:
    module: ClassVar[str] = "simbench.oracles.syntax"


@dataclass(frozen=True)
class StaticChecks:
    module: ClassVar[str] = "simbench.oracles.building"


@dataclass(frozen=True)
class Trial:
    """All that is needed to examine one design in one build, on any machine."""

    oracle: Oracle
    tool: Tool
    design: Design = field(repr=False)
    original: Design = field(repr=False)  # unpatched, in the same build
    limits: Limits
    seed: int
    survey: Survey | None = field(default=None, repr=False)  # of `original`, once that is known
    policy: bool = True
    plain: bool = False  # build as cocotb-test does by itself
    optimize: bool = False
    expose_internals: bool = False
    waves: bool = False


@dataclass(frozen=True)
class Finding:
    verdict: Verdict  # as if this were the only trial; `not_simulated` if it is inconclusive
    stage: Stage
    detail: str
    tests: Mapping[str, str] = field(default_factory=dict)
    log: str = field(default="", repr=False)
    failed_at_ns: float | None = None
    waveform: str = field(default="", repr=False)
    survey: Survey | None = field(default=None, repr=False)
    warnings: tuple[str, ...] = ()
    as_built: AsBuilt | None = None
    netlist: Netlist | None = None
    equivalence: Equivalence | None = None
    difference: Difference | None = None
    stimulus: Trace = field(default=(), repr=False)
    recorded: tuple[tuple[dict[str, str], ...], ...] = field(default=(), repr=False)  # for each power-up
    reasons: Mapping[str, str] = field(default_factory=dict, repr=False)  # for each test that did not pass
    doubtful: bool = False  # a broken tool or testbench would give the same
    repeatable: bool = True  # false when the machine had a say, as with the wall limit
    simulator: Simulator | None = None
    sandbox: str | None = None
    isolation: str | None = None
    toolchain: str | None = None
    cached: bool = False

    @property
    def passed(self) -> bool:
        return self.verdict is Verdict.RESOLVED

    @property
    def failed(self) -> bool:
        """A simulation showed wrong behaviour."""
        return self.verdict in (Verdict.UNRESOLVED, Verdict.REGRESSED)

    @property
    def rejected(self) -> bool:
        """The design was refused, or exceeded a limit, short of a test result."""
        return not (self.passed or self.failed or self.verdict in (Verdict.NOT_SIMULATED, Verdict.ERROR))
