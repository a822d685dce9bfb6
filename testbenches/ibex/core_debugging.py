"""What a debugger does with the whole core, which any fix must leave working."""

import cocotb

from common import riscv as rv
from common.riscv import Csr
from common.rv32_model import BASE, EPILOGUE, PROLOGUE, report
from common.signals import drive, settle
from ibex.core_checks import BY_EBREAK, BY_STEP, EBREAK_M, expect_reports, halt, report_csrs, write_csr
from ibex.core_driver import BOOT, Core

STEP = 4
STEPPED = 0x400  # the address of the instruction that is stepped over


async def step_over(core, word, dcsr):
    """Return dpc and dcsr.cause after the step, and the cycles from the debugger's last store to its next."""
    await core.boot([rv.jal(0, 0)])
    resume = [*write_csr(Csr.DPC, STEPPED), *rv.li(1, dcsr | STEP), rv.csrrs(0, Csr.DCSR, 1)]
    core.memory.load(core.halt, [rv.jal(0, 0x100)])
    core.memory.load(core.halt + 0x100, [*PROLOGUE, *resume, report(0), rv.DRET])
    core.memory.load(STEPPED, [word, rv.NOP, rv.NOP])
    await halt(core)
    await core.run_until(lambda: core.memory.stores, 80, "store from the code that sets dcsr")
    core.memory.load(core.halt, [*report_csrs(Csr.DPC, Csr.DCSR), rv.jal(0, 0)])
    cycles = await core.run_until(lambda: len(core.memory.stores) == 3, 100, f"halt after {word:#x}")
    _, dpc, status = (store.data for store in core.memory.stores)
    return (dpc, rv.bits(status, 8, 6)), cycles


@cocotb.test()
async def a_step_yields_only_to_an_ebreak_that_halts(dut):
    core = Core(dut)
    for word, dcsr, wanted in (
        (rv.EBREAK, EBREAK_M, (STEPPED, BY_EBREAK)),
        (rv.ECALL, EBREAK_M, (BOOT, BY_STEP)),
        (rv.WFI, EBREAK_M, (STEPPED + 4, BY_STEP)),
    ):
        seen, _ = await step_over(core, word, dcsr)
        assert seen == wanted, f"dpc and dcsr.cause are {seen} after {word:#x}, expected {wanted}"
    (dpc, _), _ = await step_over(core, rv.EBREAK, 0)  # releases differ in the cause that they give here
    assert dpc == BOOT, f"dpc is {dpc:#x} after an EBREAK that traps, expected {BOOT:#x}"


@cocotb.test()
async def csr_access_waits_for_a_loaded_operand(dut):
    """A flush must neither drop an access that still waits, nor run it twice."""
    core, code, wanted = Core(dut), [*PROLOGUE], []
    for number, value in (
        (Csr.DPC, 0x1234),
        (Csr.DSCRATCH0, 0x567),
        (Csr.DSCRATCH1, 0x89A),
        (Csr.MIE, 0x888),
        (Csr.MSCRATCH, 0xBCD),
    ):
        code += [rv.csrw(number, 0), *rv.li(1, value), rv.sw(1, BASE, 0)]
        for access, old in ((rv.csrrw, 0), (rv.csrrc, value), (rv.csrrs, 0)):
            code += [rv.lw(2, BASE, 0), access(2, number, 2), report(2)]
            wanted.append(old)
        code += report_csrs(number)
        wanted.append(value)
    code += [rv.csrrsi(0, Csr.DCSR, STEP), rv.addi(1, 0, STEP), rv.sw(1, BASE, 0)]
    code += [
        rv.lw(2, BASE, 0),
        rv.csrrc(0, Csr.DCSR, 2),
        rv.csrr(2, Csr.DCSR),
        rv.andi(2, 2, STEP),
        report(2),
    ]
    await core.boot([rv.jal(0, 0)], data_stalls=0.3)
    core.memory.load(core.halt, [*code, *EPILOGUE])
    await halt(core)
    await core.finish()
    expect_reports(core, [*wanted, 0])


@cocotb.test()
async def request_between_clock_edges_is_ignored(dut):
    core = Core(dut)
    await core.boot([rv.jal(0, 0)], fetch_stalls=1.0)  # an empty decoder would halt at once
    for _ in range(12):
        for level in (1, 0):
            drive(dut, debug_req_i=level)
            await settle()
        await core.cycle()
    core.instructions.stalls = 0.0
    await core.run(12)
    assert core.halt not in core.fetched, "the core halts for a request that no clock edge saw"
