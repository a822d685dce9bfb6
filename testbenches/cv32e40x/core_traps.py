"""Exceptions, bus errors and interrupts among the jumps of the whole CV32E40X."""

import itertools
import random

import cocotb

from common import riscv as rv
from common.riscv import Csr
from common.signals import read
from cv32e40x.system import (
    ACKNOWLEDGE,
    DATA,
    END,
    INTERRUPT,
    SCRATCH,
    TRAP,
    Program,
    System,
    report,
    report_csr,
)

FETCH_BUS_ERROR = 0x30
MSTATUS_MIE = 8
MTVT = 0x307
NOT_EXECUTABLE = 0xF000_0000  # in a build with a PMA region
ELSEWHERE = 0x3000


def interruptible(dut, handler):
    program = Program()
    program.memory.load(TRAP if read(dut.SMCLIC) else TRAP + 4 * INTERRUPT, handler)
    if not read(dut.SMCLIC):
        program.add(*rv.li(5, 1 << INTERRUPT), rv.csrw(Csr.MIE, 5))
    program.add(rv.csrrsi(0, Csr.MSTATUS, MSTATUS_MIE))
    return program


@cocotb.test()
async def exceptions_discard_what_follows_them(dut):
    """The handler resumes at x9. What it skips stays in the pipeline's registers, and must not act."""
    program = Program()
    program.memory.load(TRAP, [rv.addi(6, 5, 0), rv.jalr(0, 9)])
    shadows = (rv.jal(0, -64), rv.jalr(0, 0), rv.beq(0, 0, -64), rv.MRET, rv.addi(5, 0, 0))
    for count, (gap, shadow) in enumerate(itertools.product(range(3), shadows), 1):
        program.add(rv.addi(5, 0, count), *rv.li(9, program.here + 4 * (gap + 6)))
        program.add(rv.ECALL, *[rv.NOP] * gap, shadow, report(0))
        program.check(6, count, f"x5 in the handler, with {shadow:#x} {gap + 1} instructions after ecall")
    await System(dut).run(program)


@cocotb.test()
async def jumps_with_a_bus_error_go_nowhere(dut):
    program = Program()
    program.unfetched.add(ELSEWHERE)
    program.add(*rv.li(5, ELSEWHERE), rv.addi(1, 0, 0x55))
    for name in ("jal", "jalr", "a branch", "mret"):
        program.add(rv.csrw(Csr.MEPC, 5), *[rv.NOP] * 3)
        word = {
            "jal": rv.jal(1, ELSEWHERE - program.here),
            "jalr": rv.jalr(1, 5),
            "a branch": rv.beq(0, 0, -64),
            "mret": rv.MRET,
        }[name]
        program.faulty.add(program.here)
        program.add_trapping(word, FETCH_BUS_ERROR, f"{name} with a bus error")
        program.check(1, 0x55, f"ra after {name} with a bus error")
    await System(dut).run(program)


@cocotb.test()
async def interrupts_leave_jumps_and_results_alone(dut):
    """Requests meet each instruction in each stage. The handler counts them in x30."""
    program = interruptible(
        dut, [rv.sw(0, 0, ACKNOWLEDGE), rv.addi(30, 30, 1), rv.lw(SCRATCH, 0, DATA), rv.MRET]
    )
    program.add(rv.addi(5, 0, 0), rv.addi(30, 0, 0))
    for count in range(1, 25):
        jump = random.choice((rv.jal(0, 8), rv.jalr(0, 6, 16), rv.beq(0, 0, 8)))
        program.add(rv.auipc(6, 0), rv.addi(5, 5, 1), jump, report(0))
        program.check(5, count, f"the count of landings after {jump:#x}, among interrupts")
    program.add(rv.sltu(30, 0, 30))
    program.check(30, 1, "whether any interrupt was taken")
    interrupts = set(itertools.accumulate((random.randint(14, 22) for _ in range(40)), initial=20))
    await System(dut).run(program, interrupts=interrupts)


@cocotb.test()
async def wfi_sleeps_until_an_interrupt(dut):
    program = interruptible(dut, [*report_csr(Csr.MEPC), *END])
    program.add(rv.WFI)
    program.expect(program.here, "mepc of the interrupt that ends wfi")
    program.add(rv.jal(0, 0))
    await System(dut).run(program, wakes=True)


@cocotb.test()
async def vectored_interrupts_follow_only_a_sound_pointer(dut):
    """For a build with a CLIC and a PMA region. The release gives a failed fetch no cause to rely on."""
    system, handler, stay = System(dut), [rv.auipc(6, 0), report(6), *END], rv.jal(0, 0)
    for table, faulty in ((0x8000, False), (0x8000, True), (NOT_EXECUTABLE, False)):
        program, entry = interruptible(dut, handler), table + 4 * INTERRUPT
        program.add(*rv.li(5, table), rv.csrw(MTVT, 5), rv.WFI, *[stay] * 8)
        program.memory.load(entry, [ELSEWHERE])
        program.memory.load(ELSEWHERE, handler)
        if faulty:
            program.faulty.add(entry)
        if faulty or table == NOT_EXECUTABLE:
            # A fetch that the PMA refuses leaves the last instruction on the bus, which is no pointer.
            program.unfetched |= {ELSEWHERE, stay & ~3}
            program.expect(TRAP, f"the handler after a failed fetch of the pointer at {entry:#x}")
        else:
            program.expect(ELSEWHERE, "the handler of a vectored interrupt")
        await system.run(program, wakes=True, vectored=True)
