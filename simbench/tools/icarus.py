"""Icarus Verilog."""

import re
from collections.abc import Iterator
from pathlib import Path

import cocotb_test.simulator

from simbench.core.model import Design
from simbench.core.trials import ERROR_MARK, Toolchain
from simbench.tools.backend import SIMULATOR_HOME, Backend

_DUMPER = "simbench_waves"
# In the compiled program, where a failed assertion is a call of $error too.
_ERROR_CALL = re.compile(rb'^(?= +%vpi_call(?:/\w)? (\d+ \d+) "\$(?:error|fatal)")', re.MULTILINE)
_MARKING_CALL = rb'    %%vpi_call \1 "$display", "%s" {0 0 0};\n' % ERROR_MARK.encode()


class Icarus(Backend):
    @staticmethod
    def preprocess_command(design: Design, toolchain: Toolchain) -> list[str]:
        # `iverilog -E` leaves out the `line markers, so this calls the preprocessor as iverilog does.
        defines = {"__ICARUS__": "1", "COCOTB_SIM": "1", **design.defines}
        orders = [f"D:{name}={value}" for name, value in defines.items()]
        orders += [f"I:{folder}" for folder in (*design.search_path, f"{toolchain.home}/include")]
        orders.append("relative include:true")
        feed = 'printf "%s\\n" "$0" | "$@"'
        ivlpp = [f"{toolchain.home}/ivlpp", "-L", "-F/dev/stdin", *design.sources]
        return ["/bin/sh", "-c", feed, "\n".join(orders), *ivlpp]

    def _launcher(self) -> cocotb_test.simulator.Icarus:
        flags = ["-B", SIMULATOR_HOME, "-grelative-include", "-gsupported-assertions"]
        # -N makes $stop end the run with an error; without it vvp carries on.
        return self._configured(cocotb_test.simulator.Icarus, compile_args=flags, sim_args=["-N"])

    def build_commands(self) -> Iterator[list[str]]:
        (_, *arguments), self._run = self.launcher.build_command()
        if self.trial.waves:
            dumper = self.folders.build / f"{_DUMPER}.v"
            dump = f'$dumpfile("{self.folders.waveform}"); $dumpvars(0, {self.trial.design.top});'
            dumper.write_text(f"module {_DUMPER}; initial begin {dump} end endmodule\n")
            arguments = ["-s", _DUMPER, *arguments, str(dumper)]
        yield [f"{self.toolchain.bin}/iverilog", *arguments]
        program = Path(self.launcher.sim_file)
        program.write_bytes(_ERROR_CALL.sub(_MARKING_CALL, program.read_bytes()))

    def run_command(self) -> list[str]:
        return [f"{self.toolchain.bin}/vvp", *self._run[1:]]

    def run_alone_command(self) -> list[str]:
        # Unbuffered, or a run that is stopped at a limit loses what it printed.
        return [f"{self.toolchain.bin}/vvp", "-N", "-i", self.launcher.sim_file]
