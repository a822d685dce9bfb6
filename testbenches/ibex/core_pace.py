"""Programs that a bug does not concern run no slower than on the release.

The limits are measured there, with two stages and no cache.
"""

import cocotb

from common import riscv as rv
from common.riscv import Csr
from common.rv32_model import BASE, expect_stores, report
from ibex.core_checks import EBREAK_M
from ibex.core_debugging import step_over
from ibex.core_driver import Core

FLUSHING_CSRS = (Csr.MSTATUS, Csr.MIE, Csr.PMPCFG0, Csr.PMPADDR0, Csr.MSECCFG, *range(Csr.DCSR, Csr.DCSR + 4))


def expect_no_slower(cycles, limit, what):
    __tracebackhide__ = True
    assert cycles <= limit, f"{what} takes {cycles} cycles, and took {limit} before the patch"


@cocotb.test()
async def plain_code_is_no_slower(dut):
    """No CSR is accessed, but the immediates look like the numbers of those that flush the pipeline."""
    core, body = Core(dut), [rv.addi(1, 0, 0), report(1)]
    for number in FLUSHING_CSRS:
        body += [rv.addi(1, 1, number), rv.sb(1, BASE, number), rv.lbu(2, BASE, number), rv.add(1, 1, 2)]
        body += [rv.beq(1, 0, 8), rv.bne(1, 0, 8), rv.NOP, report(1)]
    await core.boot(body)
    await core.run_until(lambda: core.memory.stores, 40, "first store")
    cycles = await core.finish()
    expect_stores(core.memory, body)
    expect_no_slower(cycles, 110, "a program without CSR accesses")


@cocotb.test()
async def a_step_over_a_trap_is_no_slower(dut):
    core = Core(dut)
    for word, dcsr in ((rv.EBREAK, 0), (rv.ECALL, EBREAK_M)):
        _, cycles = await step_over(core, word, dcsr)
        expect_no_slower(cycles, 13, f"a step over {word:#x}")
