"""Compares two designs by proof, in one build. What it finds is never by itself a verdict."""

import shutil
from collections.abc import Iterator
from dataclasses import replace

from simbench.core.model import Design, SimbenchError, Stage, Verdict
from simbench.core.proofs import Contract, Difference, Equivalence, Netlist, Proof, Synthesis, Trace
from simbench.core.trials import Finding, Limits, Oracle, Trial
from simbench.scoring.trials import Trials
from simbench.verilog.outline import outline

_LARGE = 60_000  # gates
_LIMITS = Limits(check_cpu_seconds=60, memory_mb=1800)
_NO_DESIGN = Design("", {}, ())


class Prover:
    def __init__(self, trials: Trials, contract: Contract | None = None) -> None:
        self.trials = trials
        self.contract = contract or trials.instance.manifest.contract_in(trials.build)
        self._made: list[tuple[Design, Synthesis, Finding]] = []

    @property
    def is_available(self) -> bool:
        """Someone who brings their own tools need not bring Yosys."""
        settings = self.trials.settings
        return settings.toolchain == "pinned" or bool(settings.cluster or shutil.which("yosys"))

    def ask(self, oracle: Oracle, design: Design = _NO_DESIGN, *, reuse: bool = False) -> Finding:
        trials = self.trials
        original = _NO_DESIGN if design is _NO_DESIGN else trials.build.of(trials.instance.design)
        design = design if design is _NO_DESIGN else trials.build.of(design)
        trial = Trial(oracle, "yosys", design, original, _LIMITS, trials.instance.seed)
        finding = trials.findings.of(trial, reuse=reuse)
        if finding.verdict is Verdict.ERROR:
            raise SimbenchError(finding.detail)
        return finding

    def synthesise(self, design: Design, how: Synthesis, *, reuse: bool = False) -> Finding:
        for earlier, earlier_how, finding in self._made:
            if (earlier, earlier_how) == (design, how):
                return finding
        self._made.append((design, how, finding := self.ask(how, design, reuse=reuse)))
        return finding

    def model(self, design: Design | None = None, contract: Contract | None = None) -> Finding:
        """The netlist that others are held to: by default the reference's, with the contract."""
        return self.synthesise(
            design or self.trials.reference, Synthesis(contract or self.contract), reuse=True
        )

    def is_small(self) -> bool:
        netlist = None if self.trials.instance.manifest.whole_core else self.model().netlist
        return bool(netlist and netlist.circuit and netlist.gates < _LARGE)

    def against_reference(self, candidate: Design) -> Finding:
        if not self.is_available:
            return _unknown("yosys is not on PATH")
        reference = self.trials.reference
        if not self.is_small() and (focus := _changed_modules(reference, candidate)):
            old = _circuit(self.synthesise(reference, Synthesis(focus=focus), reuse=True))
            new = old and _circuit(self.synthesise(candidate, Synthesis(focus=focus)))
            if (
                old
                and new
                and (part := self.ask(Proof(old, new, quick=True))).equivalence is Equivalence.PROVED
            ):
                return part
        return self._compare(self.model(), candidate)

    def replayable_difference(self, candidate: Design) -> Difference | None:
        """One that does not rest on what the reference leaves to power-up. The search costs twice as much."""
        old, new = _circuit(self.model()), _circuit(self.synthesise(candidate, Synthesis()))
        return self.ask(Proof(old, new, replayable=True)).difference if old and new else None

    def bug_trace(self) -> Trace:
        """Inputs on which the unpatched design parts from the reference; empty if none is found."""
        model, bug = (
            _circuit(self.model()),
            _circuit(self.synthesise(self.trials.instance.design, Synthesis(), reuse=True)),
        )
        found = self.ask(Proof(model, bug), reuse=True).difference if model and bug else None
        return found.trace if found else ()

    def is_as_bug(self, candidate: Design) -> bool:
        bug = self.model(self.trials.instance.design, Contract(self.contract.reset))
        return self._compare(bug, candidate).equivalence is Equivalence.PROVED

    def changed_outputs(
        self, before: Design, after: Design
    ) -> Iterator[tuple[str, Equivalence, Difference | None]]:
        """Each output of the top, on any inputs: proved untouched, changed by this trace, or unknown.

        Yields nothing if Yosys cannot read `before`; `model(before, Contract()).detail` says why.
        """
        model = self.model(before, Contract()) if self.is_available else _unknown("")
        if not (model.netlist and model.netlist.terms):
            return
        outputs = dict.fromkeys(each.output for each in model.netlist.terms.compared)
        changed: tuple[str, ...] = ()
        while found := (finding := self._compare(model, after, changed)).difference:
            changed += (found.output,)
            yield found.output, Equivalence.DIFFERS, found
        yield from (
            (name, finding.equivalence or Equivalence.UNKNOWN, None)
            for name in outputs
            if name not in changed
        )

    def _compare(self, model: Finding, other: Design, ignored: tuple[str, ...] = ()) -> Finding:
        if not (old := _circuit(model)):
            return _unknown(f"even without this patch, {model.detail}", cached=model.cached)
        if not (new := _circuit(made := self.synthesise(other, Synthesis()))):
            return _unknown(made.detail, cached=made.cached)
        finding = self.ask(Proof(old, new, ignored=ignored))
        if finding.equivalence is Equivalence.UNKNOWN:
            return _unknown(finding.detail, cached=finding.cached)
        return replace(finding, log="")


def _circuit(finding: Finding) -> Netlist | None:
    return finding.netlist if finding.netlist and finding.netlist.circuit else None


def _unknown(why: str, *, cached: bool = True) -> Finding:
    warnings = (f"no proof: {why}",)
    return Finding(
        Verdict.NOT_SIMULATED,
        Stage.CHECK,
        "",
        warnings=warnings,
        equivalence=Equivalence.UNKNOWN,
        cached=cached,
    )


def _changed_modules(old: Design, new: Design) -> tuple[str, ...]:
    """Empty if the change could reach further: through a package, a macro, or a name in another module."""
    modules: set[str] = set()
    for path in old.files.keys() | new.files.keys():
        texts = [design.files.get(path, "") for design in (old, new)]
        if texts[0] != texts[1]:
            before, after = map(outline, texts)
            units = [*before.units.values(), *after.units.values()]
            if (
                not units
                or before.defined_macros
                or after.defined_macros
                or before.includes != after.includes
            ):
                return ()
            if any(unit.kind != "module" or unit.words & {"defparam", "bind"} for unit in units):
                return ()
            modules |= {unit.name for unit in units}
    return tuple(sorted(modules)) or (new.top,)
