"""Traps, interrupts and sleep on the whole core, which any fix must leave working."""

import cocotb

from common import riscv as rv
from common.riscv import Csr
from common.rv32_model import EPILOGUE, report, reported
from common.signals import Struct, drive, expect, read, tick
from ibex.core_checks import (
    FETCH_FAULT,
    ILLEGAL,
    LOAD_FAULT,
    STORE_FAULT,
    expect_reports,
    halt,
    next_address,
    report_csrs,
    to_user_mode,
    write_csr,
)
from ibex.core_driver import BOOT, Core

USER_CALL, NMI = 8, 0x8000_001F
MIE, MPP_MACHINE, TIMEOUT_WAIT = 1 << 3, 3 << 11, 1 << 21
CRASH_DUMP = Struct(current_pc=32, next_pc=32, last_data_addr=32, exception_pc=32, exception_addr=32)


def skip_instruction(saved_pc):
    return [rv.csrr(1, saved_pc), rv.addi(1, 1, 4), rv.csrw(saved_pc, 1)]


async def run_until_asleep(core):
    # core_sleep_o is also high just after reset, before the first fetch.
    await core.run_until(lambda: core.fetched and read(core.dut.core_sleep_o), 80, "sleep")


@cocotb.test()
async def traps_keep_every_address_bit(dut):
    """The code, its handler and the data that faults all lie near the top of memory."""
    core, code, vector, nowhere = Core(dut), 0xFEDC_B000, 0xFFFF_F700, 0xFFED_CBA8
    hole, spin = code + 12, code + 20
    body = [*rv.li(2, nowhere), *write_csr(Csr.MTVEC, vector), *write_csr(Csr.MEPC, code)]
    await core.boot([*body, *write_csr(Csr.MSTATUS, MPP_MACHINE), rv.MRET], faulty={nowhere, hole})
    jump_to_x0 = 0x8002  # a reserved compressed instruction with its top bit set
    faults = [rv.lw(3, 2, 0), rv.sw(3, 2, 0), 0x0001_0000 | jump_to_x0, rv.NOP]
    core.memory.load(code, [*faults, report(2), rv.jal(0, 0), *EPILOGUE])
    handler = [*report_csrs(Csr.MCAUSE, Csr.MEPC, Csr.MTVAL), *skip_instruction(Csr.MEPC), rv.MRET]
    core.memory.load(vector, handler)
    core.memory.load(core.halt, [*report_csrs(Csr.DPC), *skip_instruction(Csr.DPC), rv.DRET])
    wanted = [LOAD_FAULT, code, nowhere, STORE_FAULT, code + 4, nowhere, ILLEGAL, code + 8, jump_to_x0]
    wanted += [FETCH_FAULT, hole, hole, nowhere]
    await core.run_until(lambda: len(reported(core.memory)) == len(wanted), 400, "end of the faults")
    await core.run(8)
    await halt(core)
    await core.finish(100)
    expect_reports(core, [*wanted, spin])
    dump = CRASH_DUMP.unpack(read(dut.crash_dump_o))
    seen = dump["exception_pc"], dump["exception_addr"]
    assert seen == (hole + 4, hole), f"crash_dump_o gives mepc and mtval as {[*map(hex, seen)]}"


@cocotb.test()
async def only_a_return_from_an_nmi_restores_the_earlier_trap(dut):
    core, state = Core(dut), report_csrs(Csr.MEPC, Csr.MCAUSE)
    setup = [*write_csr(Csr.MSTATUS, MPP_MACHINE), rv.csrrwi(0, Csr.MCAUSE, ILLEGAL)]
    resume = next_address(setup) + 16
    body = [*setup, *write_csr(Csr.MEPC, resume), rv.MRET, *state, rv.WFI, *state, rv.WFI, *state]
    for nmis in (1, 2):  # the first run ends with a reset inside the handler
        await core.boot(body)
        core.memory.load(BOOT + 0x100, [*report_csrs(Csr.MCAUSE), *[rv.NOP] * 4, rv.MRET])
        for count in range(nmis):
            await run_until_asleep(core)
            drive(dut, irq_nm_i=1)
            await core.run_until(lambda count=count: len(core.memory.stores) == 3 * count + 3, 40, "NMI")
            drive(dut, irq_nm_i=0)
    await core.finish(60)
    expect_reports(core, [resume, ILLEGAL, *[NMI, resume, ILLEGAL] * 2])


@cocotb.test()
async def each_fast_interrupt_has_its_own_cause(dut):
    core = Core(dut)
    await core.boot([*write_csr(Csr.MIE, rv.MASK), rv.csrrsi(0, Csr.MSTATUS, MIE), rv.jal(0, 0)])
    core.memory.load(BOOT + 0x100, [*report_csrs(Csr.MCAUSE), rv.NOP, rv.MRET])
    for line in range(15):
        drive(dut, irq_fast_i=1 << line)
        await core.run_until(lambda line=line: len(core.memory.stores) > line, 60, f"fast interrupt {line}")
    expect_reports(core, [0x8000_0010 + line for line in range(15)])


@cocotb.test()
async def user_wfi_traps_only_with_timeout_wait(dut):
    core, code = Core(dut), 0x400
    for status, wanted in ((TIMEOUT_WAIT, [ILLEGAL, code, rv.WFI]), (0, [USER_CALL, code + 4, 0])):
        await core.boot(to_user_mode(core, code, status))
        core.memory.load(code, [rv.WFI, rv.ECALL, rv.jal(0, 0)])
        if not status:
            await run_until_asleep(core)
            core.memory.load(core.halt, [rv.DRET])
            await halt(core)  # ends the WFI
        await core.run_until(lambda: len(core.memory.stores) == 3, 80, "trap from user mode")
        expect_reports(core, wanted)


@cocotb.test()
async def core_rests_only_in_reset_and_sleep(dut):
    core = Core(dut)
    # Both buses fall idle during a division.
    divide = [rv.addi(1, 0, 100), rv.div(1, 1, 1), report(1)]
    await core.boot([rv.csrrsi(0, Csr.MIE, 8), rv.WFI, *divide, *divide])
    await run_until_asleep(core)
    for _ in range(5):
        await core.cycle()
        expect(dut.instr_req_o, 0, "asleep")
    drive(dut, irq_software_i=1)
    await core.run_until(lambda: core.memory.stores, 80, "store after waking")
    drive(dut, irq_software_i=0)
    for _ in range(50):
        await core.cycle()
        expect(dut.core_sleep_o, 0, "running")
    expect_reports(core, [1, 1])
    drive(dut, rst_ni=0)
    await tick(dut.clk_i, 2)
    expect(dut.instr_req_o, 0, "in reset")
    drive(dut, rst_ni=1)
    await tick(dut.clk_i)
