"""The frozen records that pass between the stages, and the verdicts."""

import posixpath
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from enum import StrEnum
from typing import Any, Literal, Self, TypeAlias

RESULTS_FORMAT = 1

Simulator: TypeAlias = Literal["icarus", "verilator"]


class SimbenchError(Exception):
    """A fault with a message that is complete without a traceback."""


class InputError(SimbenchError):
    """A mistake in a file or an option that the user wrote."""


class Verdict(StrEnum):
    RESOLVED = "resolved"
    UNRESOLVED = "unresolved"
    REGRESSED = "regressed"
    NO_PATCH = "no_patch"
    APPLY_FAILED = "apply_failed"
    SYNTAX_ERROR = "syntax_error"
    COMPILE_ERROR = "compile_error"
    FORBIDDEN = "forbidden"
    TIMEOUT = "timeout"
    OVER_LIMIT = "over_limit"
    NOT_SIMULATED = "not_simulated"
    ERROR = "error"


class Stage(StrEnum):
    """The stage at which a verdict was reached."""

    LOAD = "load"
    APPLY = "apply"
    CHECK = "check"
    BUILD = "build"
    SIMULATE = "simulate"


@dataclass(frozen=True)
class Edit:
    """Replace lines `start` to `end` (from 1, inclusive) by `text`; `end = start - 1` inserts."""

    file: str
    start: int
    end: int
    text: str


# A model's reply or a diff, or else line-range edits.
Patch: TypeAlias = str | tuple[Edit, ...]


@dataclass(frozen=True)
class Design:
    """RTL and how to compile it. Text is UTF-8 with `surrogateescape`, line endings untouched."""

    top: str
    files: Mapping[str, str]  # sources and headers, by relative POSIX path
    sources: tuple[str, ...]  # in compile order
    include_dirs: tuple[str, ...] = ()
    defines: Mapping[str, str] = field(default_factory=dict)
    parameters: Mapping[str, str] = field(default_factory=dict)  # values are Verilog literals
    read_only: frozenset[str] = frozenset()  # support and data files, which no patch can change

    @property
    def editable(self) -> dict[str, str]:
        return {path: text for path, text in self.files.items() if path not in self.read_only}

    @property
    def search_path(self) -> tuple[str, ...]:
        """Where an `include is looked for, on both simulators."""
        beside_sources = (posixpath.dirname(path) or "." for path in self.sources)
        return tuple(dict.fromkeys([*self.include_dirs, *beside_sources, "."]))


@dataclass(frozen=True)
class Rejection:
    """Why a candidate stopped short of a test result."""

    verdict: Verdict
    detail: str  # one line, starting with "file:line: " where a place is known
    log: str = ""


@dataclass(frozen=True)
class Testbench:
    __test__ = False

    path: str
    files: Mapping[str, str]  # the testbench and all that it imports, by path under testbenches/
    packages: tuple[str, ...]  # the installed top-level modules that these import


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
class Job:
    """All that is needed to check, build and simulate one design, on any machine."""

    design: Design
    original: Design
    survey: Mapping[str, Any] | None  # what pyslang found in `original`, once that is known
    simulator: Simulator
    testbench: Testbench
    fail_to_pass: tuple[str, ...]
    pass_to_pass: tuple[str, ...]  # with no test listed at all, every test runs
    seed: int
    limits: Limits
    plain: bool = False  # build as cocotb-test does by itself
    optimize: bool = False
    expose_internals: bool = False
    waves: bool = False
    policy: bool = True


@dataclass(frozen=True)
class Outcome:
    """What became of a job."""

    verdict: Verdict
    stage: Stage
    detail: str
    tests: Mapping[str, str] = field(default_factory=dict)
    log: str = field(default="", repr=False)
    failed_at_ns: float | None = None
    waveform: str = field(default="", repr=False)
    survey: Mapping[str, Any] | None = field(default=None, repr=False)
    repeatable: bool = True  # false when the machine had a say, as with the wall limit
    sandbox: str | None = None
    isolation: str | None = None
    toolchain: str | None = None
    cached: bool = False

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> Self:
        return cls(**{**stored, "verdict": Verdict(stored["verdict"]), "stage": Stage(stored["stage"])})


@dataclass(frozen=True)
class Prediction:
    instance_id: str
    patch: Patch
    model: str = "unknown"
    method: str = "plain"
    task: int = 2
    sample: int = 0
    control: bool = False  # Task 3 on the already fixed design, where no change is the right answer
    closed_book: bool = True  # false when the model saw compiler or simulator feedback
    cut_off: bool = False  # the endpoint ended the reply at its token limit


@dataclass(frozen=True)
class Judgement:
    matched: bool | None  # None is unscored: an outage or an unreadable answer
    reason: str
    model: str


@dataclass(frozen=True)
class Result:
    """One row of `results.jsonl`."""

    instance_id: str
    model: str
    method: str
    task: int
    sample: int
    verdict: Verdict
    detail: str
    stage: Stage
    tests: Mapping[str, str] = field(default_factory=dict)
    repairs: tuple[str, ...] = ()
    ignored_files: tuple[str, ...] = ()
    judge: Judgement | None = None
    simulator: str | None = None
    sandbox: str | None = None
    isolation: str | None = None
    toolchain: str | None = None
    seed: int | None = None
    seconds: float = 0.0
    cached: bool = False
    control: bool = False
    closed_book: bool = True
    cut_off: bool = False
    failed_at_ns: float | None = None  # simulation time of the failure that `detail` names
    artifacts: str | None = None  # the folder of the reply, diff and log, relative to the results
    # Too long for a row; written to the artifacts folder.
    reply: str = field(default="", repr=False, metadata={"file": "reply.txt"})
    diff: str = field(default="", repr=False, metadata={"file": "applied.diff"})
    log: str = field(default="", repr=False, metadata={"file": "log.txt"})
    waveform: str = field(default="", repr=False, metadata={"file": "waves.vcd"})

    @property
    def resolved(self) -> bool:
        return self.verdict is Verdict.RESOLVED

    def to_row(self) -> dict[str, Any]:
        """The row as JSON primitives."""
        row: dict[str, Any] = {"format": RESULTS_FORMAT}
        row |= {each.name: getattr(self, each.name) for each in fields(self) if not each.metadata}
        return row | {
            "verdict": self.verdict.value,
            "resolved": self.resolved,
            "stage": self.stage.value,
            "tests": dict(self.tests),
            "repairs": list(self.repairs),
            "ignored_files": list(self.ignored_files),
            "judge": dict(vars(self.judge)) if self.judge else None,
        }

    @classmethod
    def from_row(cls, row: Mapping[str, Any]) -> Self:
        known = {each.name: row[each.name] for each in fields(cls) if each.name in row}
        known |= {
            "verdict": Verdict(row["verdict"]),
            "stage": Stage(row["stage"]),
            "repairs": tuple(row.get("repairs", ())),
            "ignored_files": tuple(row.get("ignored_files", ())),
            "judge": Judgement(**row["judge"]) if row.get("judge") else None,
        }
        return cls(**known)
