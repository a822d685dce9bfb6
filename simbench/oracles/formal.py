"""The oracle that asks ABC whether two netlists agree."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cache, partial

from simbench.core.proofs import Difference, Equivalence, Proof
from simbench.core.trials import Finding, Trial
from simbench.logic.aig import FALSE, Graph, counts, is_false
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
    abc, terms = _Abc(steps), proof.model.terms

    def circuits() -> tuple[Circuit, Circuit]:
        return Circuit.unpacked(proof.model.circuit), Circuit.unpacked(proof.other.circuit)

    def matched() -> bytes | None:
        graph, output = matched_registers(*circuits(), terms)
        return None if output == FALSE else graph.aiger(output)

    if (left := steps.compute(matched)) is None or abc.solve(left, yosys.COMBINATIONAL) is True:
        return _PROVED
    if proof.quick or terms is None or proof.other.gates > yosys.MOST_GATES:
        return _UNDECIDED
    clocks = {proof.model.clock, proof.other.clock} - {""}
    if None in clocks or len(clocks) > 1:
        raise UnsupportedError("it has several clocks, and its registers do not match by name")

    def miter(power_ups: PowerUps) -> tuple[Miter, int]:
        made = Miter(circuits(), terms, next(iter(clocks), "") or "", power_ups)
        return made, made.watch(proof.ignored)

    @cache
    def written(power_ups: PowerUps) -> bytes:
        return steps.compute(lambda: (made := miter(power_ups))[0].graph.aiger(made[1]))

    @cache
    def reduced(power_ups: PowerUps) -> bytes:
        return abc.reduced(written(power_ups))

    def search(power_ups: PowerUps, *, shallow: bool = False) -> Difference | bool | None:
        answer = (
            abc.first_answer(written(power_ups), yosys.SHALLOW) if shallow else abc.deep(reduced(power_ups))
        )
        return (
            answer
            if isinstance(answer, bool)
            else steps.compute(lambda: miter(power_ups)[0].difference(answer))
        )

    # Most patches that come this far are right, so where that is cheap a proof is sought before a trace.
    if not proof.replayable and proof.other.gates < yosys.FEW_GATES and abc.proves(reduced(ANY)):
        return _PROVED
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
        self.solve = cache(self._solve)

    def _command(self, miter: bytes, script: str) -> list[str]:
        self._miter.write_bytes(miter)
        self._status.unlink(missing_ok=True)
        whole = f"read_aiger ../build/{self._miter.name}; {script}; write_status ../build/{self._status.name}"
        return yosys.abc_command(self._steps.toolchain, whole)

    def _finishes(self, miter: bytes, script: str) -> bool:
        try:
            self._steps.run(self._command(miter, script), {}, _ENGINE_SECONDS)
        except StoppedError as stopped:
            if not stopped.finding.repeatable:
                raise
            return False
        if self._status.exists():
            return True
        graph = Graph()
        trivial = self._command(graph.aiger(graph.input()), yosys.COMBINATIONAL)
        require_working(self._steps, trivial, self._status.name)
        return False

    def _solve(self, miter: bytes, script: str) -> bool | str:
        if not self._finishes(miter, script):
            return False
        status, *rest = self._status.read_text().split("\n")
        latches = counts(miter).latches  # their first values come first
        return "".join(rest)[latches:] if status.startswith("snl_SAT") else status.startswith("snl_UNSAT")

    def reduced(self, miter: bytes) -> bytes:
        is_written = self._finishes(miter, f"{yosys.REDUCTION}; write_aiger ../build/{self._miter.name}")
        return self._miter.read_bytes() if is_written else miter

    def proves(self, miter: bytes) -> bool:
        size = counts(miter)
        return self.solve(miter, yosys.induction(size.gates)) is True if size.latches else is_false(miter)

    def deep(self, miter: bytes) -> bool | str:
        if not (size := counts(miter)).latches:
            return is_false(miter)
        return self.first_answer(miter, yosys.sequential_engines(size.gates))

    def first_answer(self, miter: bytes, engines: Iterable[str]) -> bool | str:
        return next(filter(None, (self.solve(miter, each) for each in engines)), False)
