"""Two circuits side by side under a contract, as one graph whose output says that they part."""

import sys
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple, TypeAlias

from simbench.core.proofs import CONTRACT_WIRE, Compared, Difference, Terms
from simbench.logic.aig import FALSE, TRUE, Graph
from simbench.logic.circuit import DEEPEST_LOGIC, Circuit, Copy, Frame, UnsupportedError

# What registers with no initial value start at, and what an X reads as. None is any value, which both share.
PowerUps: TypeAlias = tuple[int | None, ...]
ZEROS: PowerUps = (FALSE,)
ANY: PowerUps = (None,)
AS_REPLAYED: PowerUps = (FALSE, TRUE)


class _Parting(NamedTuple):
    literal: int
    output: str
    sides: tuple[Sequence[int], Sequence[int]]


def _shared_inputs(graph: Graph, circuits: Iterable[Circuit]) -> dict[str, list[int]]:
    sys.setrecursionlimit(DEEPEST_LOGIC)
    inputs: dict[str, list[int]] = {}
    for circuit in circuits:
        for name, bits in circuit.inputs.items():
            if name not in inputs:
                inputs[name] = [graph.input() for _ in bits]
            if len(inputs[name]) != len(bits):
                raise UnsupportedError(f"the input {name} has two widths")
    return inputs


def _partners(model: Circuit, other: Circuit) -> dict[int, int]:
    """For the storage of `other`, that of `model` with one of its names and of the same kind."""
    named = {
        (name, each.kind, each.initial): n for n, each in enumerate(model.storage) for name in each.names
    }
    found = {}
    for index, each in enumerate(other.storage):
        if keys := [key for name in each.names if (key := (name, each.kind, each.initial)) in named]:
            found[index] = named[keys[0]]
    return found


def _parts(models: Sequence[Copy], other: Copy, compared: Compared) -> int:
    """On a bit that counts in every one of the models, which therefore agree on it."""
    graph, name, wires = other.graph, compared.output, models[0].circuit.outputs[compared.output]
    if len(other.circuit.outputs.get(name, ())) != len(wires):
        raise UnsupportedError(f"the output {name} has two widths")
    bits = (
        graph.all(graph.differ(model[first], other[second]) for model in models)
        for n, (first, second) in enumerate(zip(wires, other.circuit.outputs[name], strict=True))
        if compared.mask >> n & 1
    )
    counts = graph.all(model.output(CONTRACT_WIRE)[compared.condition] for model in models)
    return graph.both(counts, graph.any(bits))


def matched_registers(model: Circuit, other: Circuit, terms: Terms | None) -> tuple[Graph, int]:
    """Namesakes are taken to be equal. If their inputs are then equal, they stay so, whatever the clocks."""
    graph = Graph()
    inputs, partners = _shared_inputs(graph, (model, other)), _partners(model, other)
    stored: dict[int, int] = defaultdict(graph.input)
    same = {
        mine >> 1: theirs >> 1
        for index, partner in partners.items()
        for mine, theirs in zip(other.storage[index].outputs, model.storage[partner].outputs, strict=True)
    }
    undefined = graph.input()
    left = Copy(graph, model, inputs, stored.__getitem__, undefined)
    right = Copy(graph, other, inputs, lambda variable: stored[same.get(variable, -variable)], undefined)
    parts = [
        graph.differ(right[mine], left[theirs])
        for index, partner in partners.items()
        for mine, theirs in zip(other.storage[index].pins, model.storage[partner].pins, strict=True)
    ]
    if terms:
        parts += [_parts([left], right, each) for each in terms.compared]
        return graph, graph.all([graph.any(parts), *left.output(CONTRACT_WIRE)[1 : terms.promises + 1]])
    if {name: len(bits) for name, bits in model.outputs.items()} != {
        n: len(b) for n, b in other.outputs.items()
    }:
        return graph, TRUE
    for name in model.outputs:
        parts += map(graph.differ, left.output(name), right.output(name))
    return graph, graph.any(parts)


class Miter:
    """Cycle by cycle from reset. A cycle that breaks a promise starts everything again.

    So registers that agree on legal inputs agree always, which is what induction needs.
    """

    def __init__(
        self,
        circuits: Sequence[Circuit],
        terms: Terms,
        clock: str,
        power_ups: PowerUps,
        *,
        tied: bool = False,
    ) -> None:
        """The first circuit is the model. Each is run once for each power-up.

        If `tied`, the other reads the model's registers, which is far easier and the same until they part.
        """
        self.graph = graph = Graph()
        self.inputs = _shared_inputs(graph, circuits)
        self.inputs.pop(clock, None)
        self.started = graph.latch()
        self._terms, self._tied = terms, tied
        self._namesakes: list[tuple[int, int]] = []
        runs = [list(self._frames(circuits, clock, each)) for each in power_ups]
        self._models, self._others = [run[0] for run in runs], [each for run in runs for each in run[1:]]
        self.reset = self._models[0].output(CONTRACT_WIRE)[0]
        kept = [graph.all(each.output(CONTRACT_WIRE)[1 : terms.promises + 1]) for each in self._models]
        # Until the reset has acted, a promise about the outputs depends on the power-up.
        later = (graph.any([self.started ^ 1, each]) for each in kept[1:])
        self.legal = graph.all([kept[0], graph.any([self.started, self.reset]), *later])
        for latch, value in graph.latches.items():
            graph.latches[latch] = graph.both(self.legal, TRUE if latch == self.started else value)

    def _frames(self, circuits: Sequence[Circuit], clock: str, level: int | None) -> Iterator[Frame]:
        graph = self.graph
        power_up: dict[int, int] = defaultdict(graph.input if level is None else lambda: level)
        undefined = graph.input() if level is None else level
        models: list[int] = []
        for is_other, circuit in enumerate(circuits):
            partners = _partners(circuits[0], circuit) if is_other else {}
            latches = [graph.latch() for _ in circuit.storage]
            models = models if is_other else latches
            self._namesakes += [(latches[mine], models[theirs]) for mine, theirs in partners.items()]
            state = []
            for index, (each, latch) in enumerate(zip(circuit.storage, latches, strict=True)):
                owner = partners.get(index, ~index) if is_other else index
                first = power_up[owner] if each.initial == "x" else int(each.initial)
                read = models[owner] if self._tied and owner >= 0 else latch
                state.append(graph.choose(self.started, read, first))
            yield (frame := Frame(graph, circuit, self.inputs | {clock: [FALSE]}, state, undefined))
            following = frame.after_edge(clock, TRUE).after_edge(clock, FALSE).state()
            graph.latches.update(zip(latches, following, strict=True))

    def watch(self, ignored: Sequence[str]) -> int:
        """The output for ABC. It is a cycle late, as its engines refuse a graph with no latch."""
        graph, models = self.graph, self._models
        counts = graph.both(self.legal, self.started)
        watched = [each for each in self._terms.compared if each.output not in ignored]
        self._partings = [
            _Parting(
                graph.both(counts, _parts(models, other, each)),
                each.output,
                (model.output(each.output), other.output(each.output)),
            )
            for each in watched
            for model, other in zip(models, self._others, strict=True)
        ]
        late = graph.latch()
        graph.latches[late] = graph.any(each.literal for each in self._partings)
        return late

    def watch_registers(self) -> int:
        """An output for ABC that says that two namesakes part, whether or not it shows."""
        return self.graph.any(self.graph.differ(*pair) for pair in self._namesakes)

    def high_at_end(self, witness: str) -> set[int]:
        """The latches that are true in the last cycle."""
        (values,) = deque(self.run(self._cycles(witness)), maxlen=1)
        return {latch for latch in self.graph.latches if values[latch]}

    def difference(self, witness: str) -> Difference | None:
        """From ABC's bits for all of the graph's inputs, cycle after cycle."""
        trace: list[dict[str, int]] = []
        for values in self.run(self._cycles(witness)):
            trace = trace if values[self.started] else []
            trace.append({name: int(self._bits(values, bits), 2) for name, bits in self.inputs.items()})
            for literal, output, sides in self._partings:
                if values[literal]:
                    expected, seen = (self._bits(values, bits) for bits in sides)
                    return Difference(tuple(trace), output, expected, seen)
        return None

    def _cycles(self, witness: str) -> Iterator[dict[int, int]]:
        width = len(self.graph.inputs)
        for start in range(0, len(witness), width):
            yield dict(zip(self.graph.inputs, (-int(bit) for bit in witness[start:][:width]), strict=False))

    def run(self, cycles: Iterable[Mapping[int, int]]) -> Iterator[list[int]]:
        state: dict[int, int] = {}
        for inputs in cycles:
            yield (values := self.graph.evaluate({**inputs, **state}))
            state = {latch: values[literal] for latch, literal in self.graph.latches.items()}

    @staticmethod
    def _bits(values: list[int], literals: Sequence[int]) -> str:
        return "".join(str(values[each] & 1) for each in reversed(literals))
