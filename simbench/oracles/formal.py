"""The oracle that asks ABC whether two netlists agree."""

from dataclasses import replace
from functools import cache, partial

from simbench.core.proofs import Difference, Equivalence, Proof, Terms
from simbench.core.trials import Finding, Trial
from simbench.logic.aig import FALSE, counts
from simbench.logic.circuit import Circuit, UnsupportedError
from simbench.logic.miter import ANY, AS_REPLAYED, ZEROS, Miter, PowerUps, matched_registers
from simbench.oracles.engines import Abc
from simbench.oracles.steps import Steps
from simbench.oracles.yosys_steps import inconclusive, or_unknown
from simbench.tools import yosys

_PROVED = inconclusive("", Equivalence.PROVED)
_UNDECIDED = inconclusive("the budget ran out", Equivalence.UNKNOWN)


def examine(steps: Steps, _: Trial, proof: Proof) -> Finding:
    return or_unknown(steps, partial(_prove, steps, proof))


def _prove(steps: Steps, proof: Proof) -> Finding:
    abc, terms = Abc(steps), proof.model.terms

    def matched() -> bytes | None:
        graph, output = matched_registers(*_circuits(proof), terms)
        return None if output == FALSE else graph.aiger(output)

    if (left := steps.compute(matched)) is None or abc.solve(left, yosys.COMBINATIONAL) is True:
        return _PROVED
    if proof.quick or terms is None or proof.other.gates > yosys.MOST_GATES:
        return _UNDECIDED
    search = _Search(steps, abc, proof, terms)
    found: Difference | bool | None
    if proof.replayable:
        found = search.shallow(AS_REPLAYED) or search.deep(AS_REPLAYED)
    # Most patches that come this far are right, so where that is cheap a proof is sought before a trace.
    elif proof.other.gates < yosys.FEW_GATES and abc.proves(search.reduced(ANY)):
        found = True
    # A trace that needs no particular values at power-up is the one that a simulator can replay.
    elif not (found := search.shallow(ZEROS)):
        found = search.deep(ANY)
        if isinstance(found, Difference) and isinstance(plain := search.deep(ZEROS), Difference):
            found = plain
        found = found or search.in_two_steps()
    if isinstance(found, Difference):
        return replace(inconclusive(str(found), Equivalence.DIFFERS), difference=found)
    return _PROVED if found and not proof.replayable else _UNDECIDED


def _circuits(proof: Proof) -> tuple[Circuit, Circuit]:
    return Circuit.unpacked(proof.model.circuit), Circuit.unpacked(proof.other.circuit)


class _Search:
    """Through time, from reset."""

    def __init__(self, steps: Steps, abc: Abc, proof: Proof, terms: Terms) -> None:
        clocks = {proof.model.clock, proof.other.clock} - {""}
        if None in clocks or len(clocks) > 1:
            raise UnsupportedError("it has several clocks, and its registers do not match by name")
        self._compute, self._abc, self._proof, self._terms = steps.compute, abc, proof, terms
        self._clock = next(iter(clocks), "") or ""
        self._written = cache(self._write)
        self.reduced = cache(lambda power_ups: abc.reduced(self._written(power_ups)))

    def shallow(self, power_ups: PowerUps) -> Difference | None:
        answer = self._abc.first_answer(self._written(power_ups), yosys.SHALLOW)
        return self._difference(power_ups, answer) if isinstance(answer, str) else None

    def deep(self, power_ups: PowerUps) -> Difference | bool | None:
        """True if they never part."""
        answer = self._abc.deep(self.reduced(power_ups))
        return self._difference(power_ups, answer) if isinstance(answer, str) else answer

    def in_two_steps(self) -> Difference | None:
        """To where two registers part, and on from there. In one step, the solver can lose its way."""
        tied = self._compute(
            lambda: (made := self._miter(ZEROS, tied=True)).graph.aiger(made.watch_registers())
        )
        if not isinstance(first := self._abc.solve(tied, yosys.SHORTEST), str):
            return None
        second = self._abc.solve(self._written(ZEROS, after=first), f"zero; {yosys.SHORTEST}")
        return (
            self._difference(ZEROS, first[: -counts(tied).inputs] + second)
            if isinstance(second, str)
            else None
        )

    def _miter(self, power_ups: PowerUps, *, tied: bool = False) -> Miter:
        return Miter(_circuits(self._proof), self._terms, self._clock, power_ups, tied=tied)

    def _write(self, power_ups: PowerUps, after: str = "") -> bytes:
        """It starts in the last cycle of the witness `after`."""

        def write() -> bytes:
            miter = self._miter(power_ups)
            return miter.graph.aiger(
                miter.watch(self._proof.ignored), miter.high_at_end(after) if after else ()
            )

        return self._compute(write)

    def _difference(self, power_ups: PowerUps, witness: str) -> Difference | None:
        def read() -> Difference | None:
            miter = self._miter(power_ups)
            miter.watch(self._proof.ignored)
            return miter.difference(witness)

        return self._compute(read)
