"""And-inverter graphs, and the AIGER format in which Yosys and ABC exchange them.

A literal is twice a variable's number, plus one if it is negated. Variable 0 is false.
"""

import re
from collections.abc import Container, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import reduce
from typing import NamedTuple

FALSE, TRUE = 0, 1


@dataclass(frozen=True)
class Combinational:
    """As Yosys writes it: the inputs are variables 1 to `inputs`, and each gate is the next."""

    inputs: int
    gates: list[tuple[int, int]]
    ports: dict[str, int]  # the literal of each named input and output bit


class Counts(NamedTuple):
    inputs: int
    latches: int
    outputs: int
    gates: int


def counts(data: bytes) -> Counts:
    return Counts(*map(int, data.split(maxsplit=6)[2:6]))


def is_false(data: bytes) -> bool:
    """Whether nothing is left of a graph but its one output, tied low."""
    return not counts(data).latches and data.split(b"\n", 2)[1] == b"0"


def read_aiger(data: bytes) -> Combinational:
    inputs, _, outputs, count = counts(data)
    _, *lines, rest = data.split(b"\n", outputs + 1)
    stream = iter(rest)
    gates = []
    for variable in range(inputs + 1, inputs + count + 1):
        first = 2 * variable - _number(stream)
        gates.append((first, first - _number(stream)))
    symbols = re.findall(r"^([io])(\d+) (.+)", bytes(stream).decode(errors="replace"), re.MULTILINE)
    ports = {name: 2 * int(at) + 2 if side == "i" else int(lines[int(at)]) for side, at, name in symbols}
    return Combinational(inputs, gates, ports)


def _number(stream: Iterator[int]) -> int:
    value = shift = 0
    while (byte := next(stream)) & 128:
        value, shift = value | (byte & 127) << shift, shift + 7
    return value | byte << shift


def _encoded(number: int) -> Iterator[int]:
    while number > 127:
        yield number & 127 | 128
        number >>= 7
    yield number


class Graph:
    """Under construction. Equal gates are made once, so what two designs share cancels out."""

    def __init__(self) -> None:
        self.inputs: list[int] = []
        self.latches: dict[int, int] = {}  # each starts false, and takes this literal's value
        self.gates: dict[tuple[int, int], int] = {}
        self._last = 0

    def _fresh(self) -> int:
        self._last += 2
        return self._last

    def input(self) -> int:
        self.inputs.append(self._fresh())
        return self._last

    def latch(self) -> int:
        self.latches[self._fresh()] = FALSE
        return self._last

    def both(self, first: int, second: int) -> int:
        low, high = (first, second) if first < second else (second, first)
        if low == FALSE or low ^ 1 == high:
            return FALSE
        if low in (TRUE, high):
            return high
        return self.gates.get((low, high)) or self.gates.setdefault((low, high), self._fresh())

    def all(self, literals: Iterable[int]) -> int:
        return reduce(self.both, literals, TRUE)

    def any(self, literals: Iterable[int]) -> int:
        return self.all(each ^ 1 for each in literals) ^ 1

    def choose(self, condition: int, then: int, otherwise: int) -> int:
        if then == otherwise:
            return then
        return self.both(self.both(condition, then) ^ 1, self.both(condition ^ 1, otherwise) ^ 1) ^ 1

    def differ(self, first: int, second: int) -> int:
        return self.choose(first, second ^ 1, second)

    def aiger(self, output: int, high: Container[int] = ()) -> bytes:
        """The latches in `high` start true."""
        order = (FALSE, *self.inputs, *self.latches, *self.gates.values())
        numbers = {literal: 2 * index for index, literal in enumerate(order)}

        def renumbered(literal: int) -> int:
            return numbers[literal & ~1] | literal & 1

        lines = [f"aig {len(order) - 1} {len(self.inputs)} {len(self.latches)} 1 {len(self.gates)}"]
        lines += [f"{renumbered(each)}{' 1' * (latch in high)}" for latch, each in self.latches.items()]
        data = bytearray("\n".join([*lines, str(renumbered(output)), ""]).encode())
        for operands, gate in self.gates.items():
            first, second = sorted(map(renumbered, operands))
            data += bytes((*_encoded(numbers[gate] - second), *_encoded(second - first)))
        return bytes(data)

    def evaluate(self, given: Mapping[int, int]) -> list[int]:
        """The value of each literal. A value has one bit for each of many runs side by side."""
        values = [0, -1] * (self._last // 2 + 1)
        for literal, value in given.items():
            values[literal], values[literal + 1] = value, ~value
        for (low, high), gate in self.gates.items():
            values[gate] = value = values[low] & values[high]
            values[gate + 1] = ~value
        return values
