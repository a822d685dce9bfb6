"""The records of contracts, synthesis, proofs and lockstep runs."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import ClassVar, TypeAlias

# The top's inputs in each cycle, without the clock.
Trace: TypeAlias = tuple[dict[str, int], ...]

# The wire of the reference's top that holds a contract's conditions: reset, each promise, each comparison.
CONTRACT_WIRE = "simbench_contract"


class Equivalence(StrEnum):
    PROVED = "proved"
    SAME_AS_BUG = "same_as_bug"
    DIFFERS = "differs"
    UNKNOWN = "unknown"


@dataclass(frozen=True)
class Contract:
    reset: str | None = None  # None: the inputs that look like resets
    assume: tuple[str, ...] = ()
    compare: Mapping[str, str] = field(default_factory=dict)
    monitor: str = ""


@dataclass(frozen=True)
class Compared:
    """Bits of an output that count while one bit of the contract's wire is set."""

    output: str
    mask: int
    condition: int


@dataclass(frozen=True)
class Terms:
    """A contract as it applies to one build of the design that carries it."""

    promises: int  # bits 1 to `promises` of the wire
    compared: tuple[Compared, ...]
    files: dict[str, str] = field(repr=False)  # the top's file, with the wire
    watched_files: dict[str, str] = field(repr=False)  # the same, with an $error for a broken promise


@dataclass(frozen=True)
class Netlist:
    """What Yosys made of a design."""

    digest: str  # of `circuit`
    circuit: str = field(repr=False)  # packed; empty if it was not asked for or cannot be made
    gates: int = 0
    clock: str | None = None  # empty if nothing is clocked; None if there is no single clock
    latches: tuple[str, ...] = ()
    loops: int = 0
    driven_twice: tuple[str, ...] = ()
    terms: Terms | None = None


@dataclass(frozen=True)
class Difference:
    """In the last cycle of `trace`. The values are in bits."""

    trace: Trace = field(repr=False)
    output: str
    expected: str
    seen: str

    def __str__(self) -> str:
        cycle = len(self.trace) - 1
        return f"{self.output} is {_shown(self.seen)} in cycle {cycle}, not {_shown(self.expected)}"


def _shown(bits: str) -> str:
    return f"0b{bits}" if bits.strip("01") else f"{int(bits, 2):#x}"


@dataclass(frozen=True)
class Synthesis:
    module: ClassVar[str] = "simbench.oracles.synthesis"

    contract: Contract | None = None
    focus: tuple[str, ...] = ()  # take only the lowest instance that holds these modules, with RAMs whole
    gates: bool = True


@dataclass(frozen=True)
class Proof:
    """Whether `other` agrees with `model`, which carries the contract."""

    module: ClassVar[str] = "simbench.oracles.formal"

    model: Netlist
    other: Netlist
    quick: bool = False  # try only registers matched by name, which can prove but never refute
    ignored: tuple[str, ...] = ()  # outputs
    replayable: bool = False  # seek only a trace that a simulator shows, which can refute but never prove


@dataclass(frozen=True)
class Stimulus:
    """`start`, and then seeded random cycles that keep the contract's promises."""

    module: ClassVar[str] = "simbench.oracles.stimulus"

    model: Netlist
    start: Trace
    cycles: int


@dataclass(frozen=True)
class Recording:
    """Simulate a trace on the RTL, and note these signals in each cycle."""

    module: ClassVar[str] = "simbench.oracles.lockstep"

    clock: str
    trace: Trace
    signals: tuple[str, ...]
