"""The three questions that are asked of a candidate in one build."""

from dataclasses import replace

from simbench.core.model import Design, Stage, Verdict
from simbench.core.proofs import Equivalence
from simbench.core.trials import Finding
from simbench.scoring.hardware import blame_construct, built_design, check_netlist
from simbench.scoring.lockstep import COUNTEREXAMPLE, Lockstep
from simbench.scoring.proofs import Prover
from simbench.scoring.traces import table
from simbench.scoring.trials import Trials


class Examination:
    def __init__(self, trials: Trials, candidate: Design) -> None:
        self.trials, self.prover = trials, Prover(trials)
        self._manifest, self._prove = trials.instance.manifest, trials.settings.prove
        self._tested = Finding(Verdict.NOT_SIMULATED, Stage.APPLY, "")
        self._candidate, self._has_tests = candidate, self._manifest.has_tests_in(trials.build)

    @property
    def wants_proof(self) -> bool:
        by_default = self._manifest.contract or not self._manifest.testbench
        asked = self._prove == "always" or (self._prove == "auto" and by_default)
        return bool(asked) and self.trials.instance.has_reference

    def test(self) -> Finding:
        """Does it pass the tests: the testbench's, or else those that the contract generates?"""
        self._tested = self._run_tests()
        return self._tested

    def _run_tests(self) -> Finding:
        if self._has_tests:
            return self.trials.run_tests(self._candidate)
        if not self._manifest.contract:
            return self.trials.check_statically(self._candidate)
        if self._manifest.testbench and self.wants_proof:
            # The testbench has run in another build. This one is simulated later, unless it is proved.
            checked = self.trials.check_statically(self._candidate)
            if not checked.as_built:
                return checked
        return Lockstep(self.prover).generated_tests(self._candidate, brief=self.wants_proof)

    @property
    def built(self) -> Design:
        return built_design(self._candidate, self._tested.as_built)

    def as_hardware(self) -> list[Finding]:
        """Does it still pass as synthesis would build it?"""
        found, trials = [], self.trials
        if as_built := self._tested.as_built:
            without = self._tested
            if self._has_tests:
                without = trials.run_own(trials.tests, self.built, reuse=False)
            elif self._manifest.contract:
                without = Lockstep(self.prover).generated_tests(self.built, own=True, brief=self.wants_proof)
            found.append(blame_construct(trials, as_built, without))
        if self._prove != "never" and self.prover.is_available:
            found.append(check_netlist(self.prover, self.built, for_proof=self.wants_proof))
        return found

    def compared(self, *, may_fail: bool) -> Finding:
        """Does it agree with the reference? It can fail only under a contract, and in simulation."""
        proof = self.prover.against_reference(self.built)
        if proof.difference:
            proof = replace(proof, log=table(proof.difference.trace))
        if (
            not (may_fail and self._manifest.contract and self.prover.is_available)
            or proof.equivalence is Equivalence.PROVED
        ):
            return proof
        lockstep = Lockstep(self.prover)
        if proof.difference:
            replayed = lockstep.replay(self._candidate, proof.difference.trace)
            if replayed.passed and (second := self.prover.replayable_difference(self.built)):
                replayed = lockstep.replay(self._candidate, second.trace)
            if not replayed.passed:
                return replace(replayed, equivalence=proof.equivalence, tests={COUNTEREXAMPLE: "failed"})
            proof = replace(
                proof, warnings=(f"a counterexample does not replay in simulation: {proof.difference}",)
            )
        # Without an answer from the proof, random cycles are the next best thing.
        if not (random := lockstep.generated_tests(self._candidate)).passed:
            equivalence = Equivalence.DIFFERS if random.failed else proof.equivalence
            return replace(random, equivalence=equivalence, tests={COUNTEREXAMPLE: "failed"})
        return proof
