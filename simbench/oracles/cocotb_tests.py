"""The oracle that is a cocotb testbench."""

import json
import re
from dataclasses import replace

import cocotb

from simbench.core.files import write_files
from simbench.core.model import Stage, Verdict
from simbench.core.step import Finished, command, forked
from simbench.core.trials import CocotbTests, Finding, Trial
from simbench.oracles import harness, nursery
from simbench.oracles.building import Builder
from simbench.oracles.grade import grade, unopened_file
from simbench.oracles.restarts import run_past_hangs
from simbench.oracles.steps import Steps
from simbench.verilog.text import without_calls

_ENDINGS = re.compile(r"\$(?:fatal|stop|finish)\b")


def examine(steps: Steps, trial: Trial, oracle: CocotbTests) -> Finding:
    simulation = Simulation(steps, trial)
    return steps.with_waveform(simulation.run(oracle, simulation.backend.run_command()))


class Simulation:
    """A design that has been checked and built."""

    def __init__(self, steps: Steps, trial: Trial, *, may_end: bool = True) -> None:
        builder = Builder(steps, trial)
        self._steps, self._trial, self.backend = steps, trial, builder.backend
        self._accepted = builder.check()
        if not may_end and (text := without_calls(builder.expanded, _ENDINGS)) != builder.expanded:
            builder.compile_instead(text)
        builder.build()
        steps.stage = Stage.SIMULATE

    def run(self, oracle: CocotbTests, argv: list[str]) -> Finding:
        steps, trial, testbench = self._steps, self._trial, oracle.testbench
        write_files(steps.folders.testbenches, testbench.files)
        uses_asyncio = any("asyncio" in text for text in testbench.files.values())
        orders = {
            "token": steps.token,
            "testbenches": str(steps.folders.testbenches),
            "cocotb": cocotb.__version__,
            "files": [testbench.path, *testbench.others],
            "python_path": testbench.python_path,
            "chosen": oracle.chosen,
            "left_out": oracle.left_out,
            "tests": oracle.fail_to_pass + oracle.pass_to_pass,
            "parameters": {name: each.bits for name, each in self._accepted.parameters.items() if each.bits},
            "lean": set(testbench.packages) <= {"cocotb"} and not uses_asyncio and not trial.plain,
            "rewrite_assertions": trial.plain,
        }
        env = {**oracle.environment, **self.backend.env} | {"PYGPI_USERS": f"{harness.__name__}:start"}
        argv, library = [*argv, *oracle.plusargs], self.backend.as_library
        # Python and cocotb read variables when they are imported, so a team's own need a cold start.
        is_warm = library and orders["lean"] and not oracle.environment
        start = nursery.start(library, argv, env) if library and is_warm else forked(command(argv, env))

        def run_from(first: int) -> Finished:
            return steps.step(start, trial.limits.cpu_seconds, json.dumps(orders | {"first": first}) + "\n")

        # A patch's verdict is settled by its first hang.
        keep_going = trial.design == trial.original or not orders["tests"]
        done, stop = run_past_hangs(run_from, steps.token, trial.limits.cpu_seconds, keep_going=keep_going)
        finding = unopened_file(trial, done.output) or grade(trial, oracle, done, steps.token)
        if stop and finding.verdict is not Verdict.ERROR:
            finding = replace(stop, tests=finding.tests, reasons=finding.reasons)
        return replace(finding, as_built=self._accepted.as_built)
