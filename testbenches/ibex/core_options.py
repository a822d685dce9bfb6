"""The whole core's optional features, which any fix must leave working. Each test needs a suitable build."""

import random

import cocotb

from common import riscv as rv
from common.pmp import NA4, READ, Entry
from common.riscv import Csr, Opcode
from common.rv32_model import BASE, DATA, EPILOGUE, expect_stores, random_body, report, reported
from common.signals import drive, expect
from ibex.core_checks import CPUCTRL, STORE_FAULT, expect_reports, next_address, report_csrs, write_csr
from ibex.core_driver import Core

FETCH_WAITS, JUMPS, TAKEN_BRANCHES = (Csr.MHPMCOUNTER3 + n for n in (1, 4, 6))
CACHE_AND_HARDENING = 0x3F  # bits of the CPU control register


@cocotb.test()
async def upper_registers_are_their_own(dut):
    core, body = Core(dut), random_body((1, 2, 17, 18, 31))
    body += [word for register in (1, 17) for word in rv.li(register, register)]
    body += [rv.sub(2, 17, 1), report(2), rv.sub(2, 1, 17), report(2)]
    await core.boot(body)
    await core.finish()
    expect_stores(core.memory, body)


@cocotb.test()
async def absent_features_read_as_zero(dut):
    core = Core(dut)
    await core.boot([*write_csr(CPUCTRL, CACHE_AND_HARDENING), *report_csrs(CPUCTRL)])
    await core.finish(60)
    expect_reports(core, [0])
    expect(dut.alert_major_internal_o, 0, "no fault was injected")


@cocotb.test()
async def rotation_uses_both_of_its_cycles(dut):
    core, value, amount = Core(dut), random.getrandbits(30) << 2 | 1, random.randrange(1, 16)
    rotate_left = rv.r_type(Opcode.OP, 1, 0x30, 3, 1, 2)
    await core.boot([*rv.li(1, value), rv.addi(2, 0, amount), rotate_left, report(3)])
    await core.finish(60)
    expect_reports(core, [(value << amount | value >> 32 - amount) & rv.MASK])


@cocotb.test()
async def mispredicted_branch_falls_through(dut):
    """A backward branch is predicted taken. It lies high in memory, so that every address bit counts."""
    core, code = Core(dut), 0xFEDC_B000
    await core.boot([*rv.li(2, code), rv.addi(1, 0, 2), rv.jalr(0, 2, 0)])
    core.memory.load(code, [rv.addi(1, 1, -1), report(1), rv.bne(1, 0, -8), report(2), *EPILOGUE])
    await core.finish(100)
    expect_reports(core, [1, 0, code])


@cocotb.test()
async def locked_rule_guards_only_its_own_word(dut):
    """The second rule differs from the next word's address only in a bit that no access can set."""
    core = Core(dut)
    body = [*write_csr(Csr.PMPADDR0, DATA >> 2), *write_csr(Csr.PMPADDR0 + 1, 1 << 31 | DATA + 4 >> 2)]
    body += [*write_csr(Csr.PMPCFG0, Entry(NA4, READ, locked=True).config * 0x101), rv.NOP, rv.NOP]
    await core.boot([*body, rv.sw(0, BASE, 0), rv.sw(BASE, BASE, 4), rv.lw(1, BASE, 4), report(1)])
    await core.finish(200)
    expect_reports(core, [STORE_FAULT, next_address(body), DATA, DATA])


@cocotb.test()
async def jumps_and_taken_branches_are_counted(dut):
    core, clear = Core(dut), [rv.csrw(JUMPS, 0), rv.csrw(TAKEN_BRANCHES, 0)]
    jumps, branches = [rv.jal(0, 4), rv.NOP] * 2, [rv.beq(0, 0, 4), rv.bne(0, 0, 4)] * 3
    await core.boot([*clear, *jumps, *branches, rv.NOP, *report_csrs(JUMPS, TAKEN_BRANCHES)])
    await core.finish(100)
    expect_reports(core, [2, 3])


@cocotb.test()
async def only_waits_for_a_fetch_are_counted_as_such(dut):
    core, wait = Core(dut), 20
    # With a masked interrupt pending, each WFI empties the decoder for some cycles. The release counts one.
    busy = [rv.csrw(FETCH_WAITS, 0), *[rv.NOP] * 10, *[rv.WFI] * 4, *report_csrs(FETCH_WAITS)]
    await core.boot([rv.csrrsi(0, Csr.MIE, 8), *busy, *[rv.NOP] * 16, *report_csrs(FETCH_WAITS)])
    drive(dut, irq_software_i=1)
    await core.run_until(lambda: core.memory.stores, 100, "first count")
    core.instructions.stalls = 1.0
    await core.run(wait + 10)  # what was prefetched runs first
    core.instructions.stalls = 0.0
    await core.finish(100)
    before, after = reported(core.memory)
    assert before <= 4, f"{before} waits are counted for four WFIs, with a prompt memory"
    assert after - before >= wait, f"{after - before} waits are counted in a stall of over {wait} cycles"
