"""A synthesised design: gates between its ports and its storage, and what it does in one clock cycle."""

import base64
import json
import re
import zlib
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Self

from simbench.core.model import SimbenchError
from simbench.logic.aig import FALSE, TRUE, Combinational, Graph

STORAGE_PREFIX = "simbench_storage_"
DEEPEST_LOGIC = 1_000_000  # a recursion limit, as gates are copied depth first
FLIP_FLOP, LATCH = "flip-flop", "latch"
_PORT = re.compile(r"^(?:input|output) \[(-?\d+):(-?\d+)\] \\?(.+)", re.MULTILINE)


class UnsupportedError(SimbenchError):
    """The design is beyond this model of a cycle."""


class Storage(NamedTuple):
    """One bit of a register, or a whole RAM. Pins and outputs are literals of the circuit."""

    names: Sequence[str]
    kind: str  # for a RAM, its parameters
    initial: str  # 0, 1 or x
    pins: Sequence[int]  # of a bit: data, clock or enable, asynchronous load, the value that it loads
    outputs: Sequence[int]


@dataclass(frozen=True)
class Circuit:
    first_gate: int
    gates: Sequence[Sequence[int]]
    inputs: Mapping[str, Sequence[int]]  # lowest bit first
    outputs: Mapping[str, Sequence[int]]
    storage: Sequence[Storage]

    def packed(self) -> str:
        return base64.b64encode(zlib.compress(json.dumps(list(vars(self).values())[:5]).encode(), 1)).decode()

    @classmethod
    def unpacked(cls, text: str) -> Self:
        first_gate, gates, inputs, outputs, storage = json.loads(zlib.decompress(base64.b64decode(text)))
        return cls(first_gate, gates, inputs, outputs, [Storage(*each) for each in storage])

    @classmethod
    def read(cls, module: Mapping[str, Any], logic: Combinational, port_list: str) -> Self:
        """From Yosys's JSON of a module, and its gates and ports once the storage cells have become ports."""
        ranges = {name: (int(left), int(right)) for left, right, name in _PORT.findall(port_list)}

        def bits(name: str) -> list[int]:
            """Not for a pin with no bits, such as a ROM's write port, which is listed as [-1:0]."""
            left, right = ranges[name]
            step = 1 if left >= right else -1
            names_of_bits = [f"{name}[{n}]" for n in range(right, left + step, step)]
            return [logic.ports[each] for each in ([name] if left == right else names_of_bits)]

        ports: dict[str, dict[str, list[int]]] = {"input": {}, "output": {}}
        for name, port in module["ports"].items():
            if port["direction"] == "inout":
                raise UnsupportedError(f"{name} is an inout port")
            ports[port["direction"]][name] = bits(name)
        names, initial = wire_names(module), _initial_values(module)
        storage: list[Storage] = []
        for name, cell in module["cells"].items():
            if name.startswith(STORAGE_PREFIX):
                pins = {
                    pin: bits(f"{name}.{pin}") for pin, nets in sorted(cell["connections"].items()) if nets
                }
                storage += _storage(cell, pins, names, initial)
        return cls(logic.inputs + 1, logic.gates, ports["input"], ports["output"], storage)

    @cached_property
    def sources(self) -> dict[int, int]:
        """The index in `storage` of each variable that is a stored bit."""
        return {literal >> 1: index for index, each in enumerate(self.storage) for literal in each.outputs}

    @cached_property
    def undefined(self) -> set[int]:
        """The variables that stand for an X, a wire with no driver or a bit out of range."""
        inputs = {literal >> 1 for bits in self.inputs.values() for literal in bits}
        return set(range(1, self.first_gate)) - inputs - self.sources.keys()

    def find_clock(self) -> str | None:
        """The one input that clocks every flip-flop, through clock gates or not; empty if none is clocked."""
        pins = {each.pins[1] for each in self.storage if each.kind == FLIP_FLOP} - {FALSE, TRUE}
        graph = Graph()
        free = {name: [graph.input() for _ in bits] for name, bits in self.inputs.items()}
        state = [graph.input() for _ in self.storage]
        candidates = [name for name, bits in self.inputs.items() if len(bits) == 1]
        for name in sorted(candidates, key=lambda name: "clk" not in name.lower()) if pins else ():
            low, high = (Frame(graph, self, free | {name: [level]}, state) for level in (FALSE, TRUE))
            if all(min(low[pin], high[pin]) <= TRUE for pin in pins):
                return name
        return None if pins else ""


def wire_names(module: Mapping[str, Any]) -> dict[int, list[str]]:
    """Each net's names, the innermost first."""
    names = defaultdict(list)
    for name, wire in sorted(module["netnames"].items(), key=lambda pair: -pair[0].count(".")):
        for index, net in enumerate(() if wire["hide_name"] else wire["bits"]):
            names[net].append(f"{name} {index}")
    return names


def driven_twice(module: Mapping[str, Any]) -> set[int]:
    """Drivers that can be switched off, as on a three-state bus, do not count."""
    drivers = Counter(
        net
        for cell in module["cells"].values()
        if not any("z" in nets for nets in cell["connections"].values())
        for pin, nets in cell["connections"].items()
        if cell.get("port_directions", {}).get(pin) == "output"
        for net in nets
    )
    return {net for net, count in drivers.items() if count > 1}


def _initial_values(module: Mapping[str, Any]) -> dict[int, str]:
    return {
        net: value
        for wire in module["netnames"].values()
        for net, value in zip(wire["bits"], reversed(wire["attributes"].get("init", "")), strict=False)
        if value in "01"
    }


def _storage(
    cell: Mapping[str, Any], pins: dict[str, list[int]], names: dict[int, list[str]], initial: dict[int, str]
) -> Iterator[Storage]:
    parameters = cell["parameters"]
    if cell["type"] == "$mem_v2":
        read = pins.pop("RD_DATA", [])
        inputs = [literal for each in pins.values() for literal in each]
        yield Storage([parameters["MEMID"]], repr(sorted(parameters.items())), "x", inputs, read)
        return
    if cell["type"] not in ("$dff", "$adff", "$aldff", "$dlatch", "$adlatch"):
        raise UnsupportedError(f"it has a {cell['type']} cell")

    def active(*choices: str) -> int:
        pin = next(filter(pins.__contains__, choices), None)
        return pins[pin][0] ^ (not int(parameters[f"{pin}_POLARITY"], 2)) if pin else FALSE

    kind = FLIP_FLOP if "CLK" in pins else LATCH
    loaded = pins.get("AD") or [int(each == "1") for each in reversed(parameters.get("ARST_VALUE", ""))]
    for index, net in enumerate(cell["connections"]["Q"]):
        controls = active("CLK", "EN"), active("ALOAD", "ARST"), loaded[index] if loaded else FALSE
        yield Storage(
            names[net], kind, initial.get(net, "x"), (pins["D"][index], *controls), [pins["Q"][index]]
        )


class Copy:
    """A circuit's gates, copied into a graph as they are asked for.

    `source` gives each stored bit, and `undefined` is what every X reads as.
    """

    def __init__(
        self,
        graph: Graph,
        circuit: Circuit,
        inputs: Mapping[str, Sequence[int]],
        source: Callable[[int], int],
        undefined: int,
    ) -> None:
        self.graph, self.circuit, self._source = graph, circuit, source
        self._copied = {0: FALSE} | dict.fromkeys(circuit.undefined, undefined)
        for name, bits in circuit.inputs.items():
            self._copied |= {own >> 1: given for own, given in zip(bits, inputs[name], strict=True)}

    def __getitem__(self, literal: int) -> int:
        variable = literal >> 1
        if (copied := self._copied.get(variable)) is None:
            if variable < self.circuit.first_gate:
                copied = self._source(variable)
            else:
                first, second = self.circuit.gates[variable - self.circuit.first_gate]
                copied = self.graph.both(self[first], self[second])
            self._copied[variable] = copied
        return copied ^ literal & 1

    def output(self, name: str) -> list[int]:
        return [self[each] for each in self.circuit.outputs[name]]


class Frame(Copy):
    """A moment at which all has settled: open latches and asynchronous resets show through `state`."""

    def __init__(
        self,
        graph: Graph,
        circuit: Circuit,
        inputs: Mapping[str, Sequence[int]],
        state: Sequence[int],
        undefined: int = FALSE,
    ) -> None:
        super().__init__(graph, circuit, inputs, self._stored, undefined)
        self._inputs, self._state, self._undefined = inputs, state, undefined
        self._entered: set[int] = set()

    def _stored(self, variable: int) -> int:
        index = self.circuit.sources[variable]
        if index in self._entered:
            raise UnsupportedError("it has a loop through a latch or an asynchronous reset")
        self._entered.add(index)
        storage, value = self.circuit.storage[index], self._state[index]
        data, enable, load, loaded = storage.pins
        if storage.kind == LATCH and self[enable]:
            value = self.graph.choose(self[enable], self[data], value)
        return self.graph.choose(self[load], self[loaded], value)

    def after_edge(self, clock: str, level: int) -> "Frame":
        inputs = {**self._inputs, clock: [level]}
        state = self.state()
        moved = Frame(self.graph, self.circuit, inputs, list(state), self._undefined)
        for index, storage in enumerate(self.circuit.storage):
            data, pin = storage.pins[:2]
            if storage.kind == FLIP_FLOP and (edge := self.graph.both(self[pin] ^ 1, moved[pin])):
                state[index] = self.graph.choose(edge, self[data], state[index])
        return Frame(self.graph, self.circuit, inputs, state, self._undefined)

    def state(self) -> list[int]:
        return [self[each.outputs[0]] for each in self.circuit.storage]
