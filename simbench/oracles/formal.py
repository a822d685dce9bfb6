"""The oracle that asks ABC whether two netlists agree."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial

from simbench.core.proofs import Difference, Equivalence, Proof
from simbench.core.trials import Finding, Trial
from simbench.logic.aig import FALSE, Graph
from simbench.logic.circuit import Circuit, UnsupportedError
from simbench.logic.miter import ANY, AS_REPLAYED, ZEROS, Miter, PowerUps, matched_registers
from simbench.oracles.steps import Steps, StoppedError
from simbench.oracles.yosys_steps import inconclusive, or_unknown, require_working
from simbench.tools import yosys

_PROVED = inconclusive("", Equivalence.PROVED)
_UNDECIDED = inconclusive("the budget ran out", Equivalence.UNKNOWN)
_ENGINE_SECONDS = 10  # a backstop, in CPU time


def examine(steps: Steps, _: Trial, proof: Proof) -> Finding:
    return or_unknown(steps, partial(_prove, steps, proof))


def _prove(steps: Steps, proof: Proof) -> Finding:
    circuits = [Circuit.unpacked(each.circuit) for each in (proof.model, proof.other)]
    abc, terms = _Abc(steps), proof.model.terms

    def write_matched() -> bool:
        graph, output = matched_registers(circuits[0], circuits[1], terms)
        abc.write(graph, output)
        return output == FALSE

    if steps.compute(write_matched) or abc.solve(yosys.COMBINATIONAL) is True:
        return _PROVED
    if proof.quick or terms is None or proof.other.gates > yosys.MOST_GATES:
        return _UNDECIDED
    clocks = {proof.model.clock, proof.other.clock} - {""}
    if None in clocks or len(clocks) > 1:
        raise UnsupportedError("it has several clocks, and its registers do not match by name")

    def miter(power_ups: PowerUps) -> tuple[Miter, int]:
        made = Miter(circuits, terms, next(iter(clocks), "") or "", power_ups)
        return made, made.watch(proof.ignored)

    def search(power_ups: PowerUps, *, shallow: bool = False) -> Difference | bool | None:
        steps.compute(lambda: abc.write((made := miter(power_ups))[0].graph, made[1]))
        answer = abc.first_answer(yosys.SHALLOW) if shallow else abc.solve_sequential()
        return (
            answer
            if isinstance(answer, bool)
            else steps.compute(lambda: miter(power_ups)[0].difference(answer))
        )

    # A trace that needs no particular values at power-up is the one that a simulator can replay.
    found = search(AS_REPLAYED if proof.replayable else ZEROS, shallow=True)
    if not isinstance(found, Difference):
        found = search(AS_REPLAYED if proof.replayable else ANY)
        if not isinstance(found, Difference):
            return _PROVED if found and not proof.replayable else _UNDECIDED
        if not proof.replayable and isinstance(plain := search(ZEROS), Difference):
            found = plain
    return replace(inconclusive(str(found), Equivalence.DIFFERS), difference=found)


class _Abc:
    """Answers are True for proved, False for undecided, or the bits of a counterexample."""

    def __init__(self, steps: Steps) -> None:
        self._steps = steps
        self._miter, self._status = (steps.folders.build / name for name in ("miter.aig", "status"))

    def write(self, graph: Graph, output: int) -> None:
        self._miter.write_bytes(graph.aiger(output))

    def _command(self, script: str) -> list[str]:
        self._status.unlink(missing_ok=True)
        whole = f"read_aiger ../build/{self._miter.name}; {script}; write_status ../build/{self._status.name}"
        return yosys.abc_command(self._steps.toolchain, whole)

    def solve(self, script: str) -> bool | str:
        try:
            self._steps.run(self._command(script), {}, _ENGINE_SECONDS)
        except StoppedError as stopped:
            if not stopped.finding.repeatable:
                raise
            return False
        if not self._status.exists():
            graph, miter = Graph(), self._miter.read_bytes()
            self.write(graph, graph.input())
            require_working(self._steps, self._command(yosys.COMBINATIONAL), self._status.name)
            self._miter.write_bytes(miter)
            return False
        status, *rest = self._status.read_text().split("\n")
        latches = int(self._miter.read_bytes().split(maxsplit=4)[3])  # their first values come first
        return "".join(rest)[latches:] if status.startswith("snl_SAT") else status.startswith("snl_UNSAT")

    def solve_sequential(self) -> bool | str:
        self.solve(f"{yosys.REDUCTION}; write_aiger ../build/{self._miter.name}")
        header, first = self._miter.read_bytes().split(b"\n")[:2]
        latches, _, gates = map(int, header.split()[3:6])
        if not latches:
            return first == b"0"
        return self.first_answer(yosys.sequential_engines(gates))

    def first_answer(self, engines: Iterable[str]) -> bool | str:
        return next(filter(None, map(self.solve, engines)), False)
