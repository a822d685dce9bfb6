"""Simulates a trace on a candidate and on the reference. This, never a proof, is what fails a patch."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from simbench.core.model import Design, SimbenchError, Stage, Verdict
from simbench.core.proofs import CONTRACT_WIRE, Difference, Recording, Stimulus, Terms, Trace
from simbench.core.trials import Finding
from simbench.scoring.proofs import Prover
from simbench.scoring.traces import CYCLE_NS, SAMPLED_NS, table, vcd

SHOWS_BUG, RANDOM, COUNTEREXAMPLE = "shows_the_bug", "lockstep", "counterexample"

_BRIEF, _LONG = 200, 2000  # cycles: before a proof, and without one

_Runs = Sequence[Sequence[Mapping[str, str]]]  # the signals in each cycle, for each power-up


class _Parting(NamedTuple):
    run: int
    cycle: int
    output: str
    expected: str  # with x where a bit does not count


class Lockstep:
    def __init__(self, prover: Prover) -> None:
        self._prover, self._trials = prover, prover.trials
        model = prover.model()
        if not (model.netlist and model.netlist.terms and model.netlist.clock is not None):
            cause = model.detail or "it has several clocks"
            raise SimbenchError(
                f"contract: the reference fix of {self._trials.instance.id} cannot carry one: {cause}"
            )
        self._model, self._clock, self.terms = model.netlist, model.netlist.clock, model.netlist.terms
        self._outputs = tuple(dict.fromkeys(each.output for each in self.terms.compared))

    def generated_tests(self, candidate: Design, *, own: bool = False, brief: bool = False) -> Finding:
        """A trace that shows the bug, if a proof finds one, and then random cycles."""
        shown = self._prover.bug_trace()
        trace = self._prover.ask(
            Stimulus(self._model, shown, _BRIEF if brief else _LONG), reuse=True
        ).stimulus
        if len(trace) < 2:
            raise SimbenchError("contract.assume: no inputs were found that keep the promises after reset")
        finding = self.replay(candidate, trace, own=own)
        # The cycle in which it went wrong; the bug shows in the last of its trace.
        cycles = len(finding.difference.trace) if finding.difference else len(trace) if finding.passed else 0
        is_bug = finding.failed and (
            cycles == len(shown) or (cycles < len(shown) and finding.verdict is Verdict.UNRESOLVED)
        )
        if shown and is_bug:
            return replace(
                finding, verdict=Verdict.UNRESOLVED, tests={SHOWS_BUG: "failed", RANDOM: "not_run"}
            )
        tests = {SHOWS_BUG: "passed" if cycles >= len(shown) else "not_run"} if shown else {}
        return replace(
            finding,
            tests=tests | {RANDOM: "passed" if finding.passed else "failed" if finding.failed else "not_run"},
        )

    def replay(self, candidate: Design, trace: Trace, *, own: bool = False) -> Finding:
        """With `own`, the candidate is one that simbench made."""
        trials, recording = self._trials, Recording(self._clock, trace, self._outputs)
        finding = (
            trials.run_own(recording, candidate, reuse=False)
            if own
            else trials.simulate(recording, candidate)
        )
        if not finding.recorded:
            return finding
        carrier = replace(trials.reference, files={**trials.reference.files, **self.terms.files})
        wanted = trials.run_own(replace(recording, signals=(*self._outputs, CONTRACT_WIRE)), carrier)
        if not wanted.passed:
            raise SimbenchError(f"contract: the reference fix cannot be simulated with it: {wanted.detail}")
        parting = next(_partings(self.terms, wanted.recorded, finding.recorded), None)
        if parting is None:
            return replace(finding, recorded=())
        run, cycle, output, expected = parting
        seen = finding.recorded[run][cycle][output]
        bug = trials.run_own(recording, trials.instance.design).recorded
        as_bug = any(
            _agree(expected, seen, each[cycle][output]) for each in bug[run : run + 1] if cycle < len(each)
        )
        difference = Difference(trace[: cycle + 1], output, wanted.recorded[run][cycle][output], seen)
        return replace(
            finding,
            verdict=Verdict.UNRESOLVED if as_bug else Verdict.REGRESSED,
            stage=Stage.SIMULATE,
            detail=f"{difference} as in the reference" + ", and the bug does the same" * as_bug,
            log=table(difference.trace),
            difference=difference,
            failed_at_ns=cycle * CYCLE_NS + SAMPLED_NS,
            waveform=vcd(
                trials.build.of(candidate).top,
                self._clock,
                difference.trace,
                finding.recorded[run],
                wanted.recorded[run],
            ),
            recorded=(),
        )


def _partings(terms: Terms, wanted: _Runs, seen: _Runs) -> Iterator[_Parting]:
    """A bit counts only if the reference has the same known value there, however it powered up."""
    for cycle, views in enumerate(zip(*wanted, strict=True)):
        conditions = [view[CONTRACT_WIRE] for view in views]
        promises = [set(each[-terms.promises - 1 : -1]) for each in conditions]
        # Until the reset has acted, a promise about the outputs depends on the power-up.
        if any(each - {"1"} for each in promises) if cycle else all("0" in each for each in promises):
            return
        for output in [name for name in views[0] if name != CONTRACT_WIRE] if cycle else ():
            if all(cycle >= len(run) or run[cycle][output] == views[0][output] for run in seen):
                continue
            masks = [_mask_of(terms, output, each) for each in conditions]
            columns = enumerate(zip(*(reversed(view[output]) for view in views), strict=True))
            expected = "".join(
                bits[0] if set(bits) in ({"0"}, {"1"}) and all(mask >> n & 1 for mask in masks) else "x"
                for n, bits in columns
            )[::-1]
            for index, run in enumerate(seen):
                if cycle < len(run) and not _agree(expected, expected, run[cycle][output]):
                    yield _Parting(index, cycle, output, expected)


def _agree(counted: str, first: str, second: str) -> bool:
    return all(a == b for bit, a, b in zip(counted, first, second, strict=True) if bit != "x")


def _mask_of(terms: Terms, output: str, conditions: str) -> int:
    """The bits of an output that count, given the contract's wire in bits."""
    return sum(
        each.mask for each in terms.compared if each.output == output and conditions[~each.condition] == "1"
    )
