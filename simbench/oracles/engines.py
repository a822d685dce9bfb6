"""Runs ABC's engines on a miter, which is in AIGER."""

from collections.abc import Iterable
from functools import cache

from simbench.logic.aig import Graph, counts, is_false
from simbench.oracles.steps import Steps, StoppedError
from simbench.oracles.yosys_steps import require_working
from simbench.tools import yosys

_ENGINE_SECONDS = 10  # a backstop, in CPU time


class Abc:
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
        if (is_proved := self.proves(miter)) or not (size := counts(miter)).latches:
            return is_proved
        return self.first_answer(miter, yosys.sequential_engines(size.gates))

    def first_answer(self, miter: bytes, engines: Iterable[str]) -> bool | str:
        return next(filter(None, (self.solve(miter, each) for each in engines)), False)
