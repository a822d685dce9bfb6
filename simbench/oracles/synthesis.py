"""The oracle that asks Yosys for a design's netlist."""

import hashlib
import json
import re
import sys
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path

from simbench.core.files import write_files
from simbench.core.model import Design, InputError
from simbench.core.proofs import Netlist, Synthesis
from simbench.core.trials import Finding, Trial
from simbench.logic.aig import read_aiger
from simbench.logic.circuit import DEEPEST_LOGIC, Circuit, UnsupportedError, driven_twice, wire_names
from simbench.oracles.steps import Steps
from simbench.oracles.yosys_steps import CPU_SECONDS, inconclusive, or_unknown, require_working
from simbench.tools import yosys
from simbench.verilog import synthesis
from simbench.verilog.contracts import for_synthesis, terms_of

_SOURCE_ERROR = re.compile(r"^(.+:\d+):\d+: error: (.*)", re.MULTILINE)
_OWN_ERROR = re.compile(r"^ERROR: .*", re.MULTILINE)  # not always last, as other output is buffered
_TRIVIAL = Design(
    "t", {"t.sv": "module t (input a, b, output [1:0] y); assign y = a + b; endmodule"}, ("t.sv",)
)


def examine(steps: Steps, trial: Trial, oracle: Synthesis) -> Finding:
    return or_unknown(steps, partial(_examine, steps, trial, oracle))


def _examine(steps: Steps, trial: Trial, oracle: Synthesis) -> Finding:
    design, contract = trial.design, oracle.contract
    instance = steps.compute(lambda: synthesis.lowest_holder(design, oracle.focus)) if oracle.focus else None
    finding = _synthesise(steps, design, instance, gates=oracle.gates)
    if oracle.gates and (facts := finding.netlist) and facts.loops and not facts.circuit:
        # Yosys makes a loop of a latch in always_comb, and a loop would spare the patch its proof.
        design = steps.compute(partial(synthesis.with_latches_allowed, design))
        if (made := _synthesise(steps, design, instance).netlist) and made.circuit:
            made = replace(made, latches=facts.latches, loops=facts.loops, driven_twice=facts.driven_twice)
            finding = replace(finding, detail="", netlist=made)
    if not (contract and finding.netlist and finding.netlist.circuit):
        return finding
    clock = finding.netlist.clock or ""
    terms = steps.compute(lambda: terms_of(contract, design, for_synthesis(trial.original).ports(), clock))
    try:
        finding = _synthesise(steps, replace(design, files={**design.files, **terms.files}), contract=True)
    except UnsupportedError as error:
        raise InputError(f"contract: {error}") from None
    return replace(finding, netlist=finding.netlist and replace(finding.netlist, terms=terms))


def _synthesise(
    steps: Steps, design: Design, instance: str | None = None, *, gates: bool = True, contract: bool = False
) -> Finding:
    out = steps.folders.build

    def command(design: Design, instance: str | None, *, gates: bool, contract: bool) -> list[str]:
        for name in (yosys.MODULE, yosys.GATES):
            (out / name).unlink(missing_ok=True)
        write_files(steps.folders.design, design.files)
        return yosys.synthesis_command(
            design, steps.toolchain, out, instance=instance, gates=gates, contract=contract
        )

    def quiet_files(sources: Design) -> Mapping[str, str]:
        return steps.compute(partial(synthesis.without_messages, sources)).files

    design = replace(design, files=steps.unless_repeated(quiet_files, replace(design, parameters={})))
    done = steps.run(command(design, instance, gates=gates, contract=contract), {}, CPU_SECONDS)
    if not (out / yosys.MODULE).exists():
        other = steps.compute(partial(synthesis.without_unknown_initialisers, design))
        if other != design:
            done = steps.run(command(other, instance, gates=gates, contract=contract), {}, CPU_SECONDS)
    steps.log = ""  # long, and the cause of a refusal is all that matters in it
    cause = _cause(done.output) or f"exit code {done.exit_code}"
    refusal = f"Yosys cannot read it: {cause}" if done.exit_code else ""
    found = steps.compute(partial(_read, out, refusal)) if (out / yosys.MODULE).exists() else None
    if refusal:
        require_working(steps, command(_TRIVIAL, None, gates=True, contract=False), yosys.GATES)
    if found is None:
        raise UnsupportedError(refusal)
    return found


def _cause(output: str) -> str:
    if said := _SOURCE_ERROR.search(output):
        return f"{said[1]}: {said[2]}"
    return said[0][:200] if (said := _OWN_ERROR.search(output)) else ""


def _read(out: Path, refusal: str) -> Finding:
    """A design with a loop has facts to tell, though it has no circuit."""
    sys.setrecursionlimit(DEEPEST_LOGIC)
    modules = json.loads((out / yosys.MODULE).read_bytes())["modules"].values()
    module = next(each for each in modules if "blackbox" not in each["attributes"])
    names = wire_names(module)

    def named(nets: set[int]) -> tuple[str, ...]:
        return tuple(sorted({(names[net] or ["a signal "])[0].rpartition(" ")[0] for net in nets}))

    latches = {
        net
        for cell in module["cells"].values()
        if "latch" in cell["type"]
        for net in cell["connections"]["Q"]
    }
    loops = (out / yosys.CHECK).read_text(errors="replace").count("found logic loop")
    netlist = Netlist("", "", latches=named(latches), loops=loops, driven_twice=named(driven_twice(module)))
    if loops and refusal:
        refusal = "it has a combinational loop"
    if not refusal and (out / yosys.GATES).exists():
        try:
            circuit = Circuit.read(
                module, read_aiger((out / yosys.GATES).read_bytes()), (out / yosys.PORTS).read_text()
            )
            packed, clock = circuit.packed(), circuit.find_clock()
            digest = hashlib.sha256(packed.encode()).hexdigest()
            netlist = replace(netlist, digest=digest, circuit=packed, gates=len(circuit.gates), clock=clock)
        except UnsupportedError as error:
            refusal = str(error)
    return replace(inconclusive(refusal), netlist=netlist)
