"""Programs on the whole core that any fix must leave working."""

from itertools import product

import cocotb

from common import riscv as rv
from common.riscv import Csr
from common.rv32_model import expect_stores, random_body
from common.signals import drive, read
from ibex.core_checks import (
    CACHE_ON,
    check_exceptions,
    check_interruptions,
    check_steps,
    expect_reports,
    next_address,
)
from ibex.core_driver import Core


@cocotb.test()
async def random_program_matches_the_model(dut):
    core, body = Core(dut), random_body(range(1, 6))
    await core.boot(body, fetch_stalls=0.2, data_stalls=0.2)
    await core.finish()
    expect_stores(core.memory, body)


@cocotb.test()
async def briefly_enabled_interrupt_is_taken(dut):
    core = Core(dut)
    for (first, last), enable in product(
        [(Csr.MIE, Csr.MSTATUS), (Csr.MSTATUS, Csr.MIE)], (rv.csrrw, rv.csrrs, rv.csrrwi, rv.csrrsi)
    ):
        operand = 8 if enable in (rv.csrrwi, rv.csrrsi) else 1
        body = [rv.addi(1, 0, 8), rv.csrw(first, 1), rv.NOP, rv.NOP, enable(0, last, operand)]
        await core.boot([*body, rv.csrrc(0, last, 1)])
        drive(dut, irq_software_i=1)
        await core.finish(100)
        expect_reports(core, [0x8000_0003, next_address(body), 0])


@cocotb.test()
async def each_briefly_enabled_line_is_taken(dut):
    core = Core(dut)
    for (port, level, cause), enable in product(
        (("irq_timer_i", 1, 7), ("irq_external_i", 1, 11), ("irq_fast_i", 1 << 9, 25)), (rv.csrrw, rv.csrrs)
    ):
        body = [rv.csrrsi(0, Csr.MSTATUS, 8), *rv.li(1, 1 << cause), enable(2, Csr.MIE, 1)]
        await core.boot([*body, rv.csrrc(0, Csr.MIE, 1)])
        drive(dut, **{port: level})
        await core.finish(100)
        expect_reports(core, [0x8000_0000 | cause, next_address(body), 0])


@cocotb.test()
async def interrupts_and_halts_leave_the_program_alone(dut):
    await check_interruptions(dut, setup=[CACHE_ON])


@cocotb.test()
async def exceptions_report_their_cause(dut):
    await check_exceptions(dut)


@cocotb.test()
async def a_step_runs_one_instruction(dut):
    more = [rv.csrw(number, 0) for number in (Csr.PMPCFG0, Csr.PMPADDR0, Csr.MSECCFG)]
    await check_steps(dut, more if read(dut.PMPEnable) else ())
