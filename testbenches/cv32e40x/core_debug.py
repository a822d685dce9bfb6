"""MRET in and around debug mode, on the whole CV32E40X."""

import itertools
import random

import cocotb

from common import riscv as rv
from common.riscv import Csr
from common.signals import read
from cv32e40x.system import (
    BOOT,
    DATA,
    DEBUG_EXCEPTION,
    END,
    HALT,
    Program,
    System,
    report,
    report_csr,
)

DCSR_STEP, DCSR_STEPIE, DCSR_EBREAKM = 4, 1 << 11, 1 << 15
RETIREMENTS = 2  # as an event of mhpmcounter3
MINTSTATUS = 0x346


def debug_exception(instruction, name, check_count, before=()):
    """Run one instruction in debug mode that must lead to the debug module's exception address."""
    program = Program()
    mepc, mstatus = random.getrandbits(30) << 2, random.choice((0x1880, 0x1808))
    setup = [*rv.li(5, mepc), rv.csrw(Csr.MEPC, 5), *rv.li(5, mstatus), rv.csrw(Csr.MSTATUS, 5)]
    setup += [rv.csrrwi(0, Csr.MCAUSE, 7), rv.csrw(Csr.MCOUNTINHIBIT, 0), rv.WFI, rv.NOP]
    program.memory.load(HALT, [*setup, rv.csrr(5, Csr.MINSTRET), *before, instruction, report(0), *END])
    handler = [rv.csrr(6, Csr.MINSTRET), rv.sub(6, 6, 5)]
    if check_count:
        handler.append(report(6))
        retired = 1 + len(before)
        program.expect(
            retired, f"the growth of minstret over {retired} instructions and {name} in debug mode"
        )
    for csr, value in {Csr.MEPC: mepc, Csr.MSTATUS: mstatus, Csr.MCAUSE: 7, Csr.DPC: BOOT}.items():
        handler += report_csr(csr)
        program.expect(value, f"{csr.name.lower()} after {name} in debug mode")
    program.memory.load(DEBUG_EXCEPTION, [*handler, rv.DRET])
    program.add(rv.addi(5, 0, 0x55))
    program.check(5, 0x55, "the program that dret resumes")
    target = program.here + 24
    program.add(*rv.li(5, target), rv.csrw(Csr.MEPC, 5), rv.csrr(7, Csr.MINSTRET), rv.MRET, report(0))
    program.add(rv.csrr(6, Csr.MINSTRET), rv.sub(6, 6, 7))
    program.check(6, 2, "the growth of minstret over a CSR read and mret, after debug mode")
    return program


@cocotb.test()
async def mret_in_debug_mode_does_not_retire(dut):
    system = System(dut)
    for readiness in (1, 0.5):
        await system.run(debug_exception(rv.MRET, "mret", True), fetch_readiness=readiness, halted=True)
    for before in ([rv.NOP] * 3, [rv.lw(7, 0, DATA)], [rv.jal(0, 4)]):
        await system.run(debug_exception(rv.MRET, "mret", True, before), data_readiness=0.4, halted=True)


@cocotb.test()
async def debug_mode_exceptions_go_to_the_debug_module(dut):
    system = System(dut)
    await system.run(debug_exception(rv.MRET, "mret", False), halted=True)
    await system.run(debug_exception(0xFFFF_FFFF, "an undefined instruction", True), halted=True)


@cocotb.test()
async def mret_outside_debug_mode_retires_even_when_stepped(dut):
    system = System(dut)
    for step, others in itertools.product((0, DCSR_STEP), (0, DCSR_STEPIE | DCSR_EBREAKM)):
        program = Program()
        program.add(rv.MRET, report(0))
        target = program.here
        # The first entry to debug mode sets things up. When stepping, the second one ends the step.
        first = [*rv.li(5, target), rv.csrw(Csr.MEPC, 5), *rv.li(5, 0x1880), rv.csrw(Csr.MSTATUS, 5)]
        first += [rv.csrw(Csr.MCOUNTINHIBIT, 0), rv.csrrsi(0, Csr.DCSR, step), rv.addi(7, 0, 1)]
        first += [*rv.li(5, others), rv.csrrs(0, Csr.DCSR, 5), rv.csrr(5, Csr.MINSTRET), rv.DRET]
        second = [rv.csrr(6, Csr.MINSTRET), *report_csr(Csr.DPC), rv.csrrci(0, Csr.DCSR, step), rv.DRET]
        program.memory.load(HALT, [rv.bne(7, 0, 4 + 4 * len(first)), *first, *second])
        if step:
            program.expect(target, "dpc after stepping over mret")
        else:
            program.add(rv.csrr(6, Csr.MINSTRET))
        program.add(rv.sub(6, 6, 5), rv.csrr(5, Csr.MSTATUS))
        program.check(6, 4 if step else 3, "the growth of minstret over dret and mret")
        program.check(5, 0x1888, "mstatus after mret")
        await system.run(program, halted=True)


def mret_after_entry(dut, entry, before, after):
    """Enter debug mode from the program and run mret, between two looks at all that it must leave alone."""
    program = Program()
    kept = [Csr.MSTATUS, Csr.MEPC, Csr.MCAUSE, Csr.MTVAL, *[MINTSTATUS] * read(dut.SMCLIC)]
    counters = [Csr.MINSTRET, *[Csr.MHPMCOUNTER3] * (read(dut.NUM_MHPMCOUNTERS) > 0)]
    setup = [*rv.li(5, random.getrandbits(32) & ~(1 << 30)), rv.csrw(Csr.MCAUSE, 5)]
    setup += [*rv.li(5, random.choice((0x1800, 0x1808, 0x1880, 0x1888))), rv.csrw(Csr.MSTATUS, 5)]
    setup += [*rv.li(5, random.choice((BOOT + 4, DEBUG_EXCEPTION, HALT))), rv.csrw(Csr.MEPC, 5)]
    setup += [rv.csrrwi(0, Csr.MHPMEVENT3, RETIREMENTS), rv.csrw(Csr.MCOUNTINHIBIT, 0)]
    dcsr = {"a step": DCSR_STEP | random.choice((0, DCSR_STEPIE)), "ebreak": DCSR_EBREAKM, "a trigger": 0}[
        entry
    ]
    setup += [*rv.li(5, dcsr), rv.csrw(Csr.DCSR, 5), rv.addi(7, 0, 1)]
    if entry == "a trigger":
        setup += [*rv.li(5, BOOT + 4), rv.csrw(Csr.TDATA2, 5), rv.csrrwi(0, Csr.TDATA1, 4)]
    program.add(rv.NOP, rv.EBREAK if entry == "ebreak" else rv.MRET, report(0))
    watched = list(enumerate([*kept, Csr.DCSR, Csr.DPC, *counters], 10))
    looks = [rv.csrr(register, csr) for register, csr in watched]
    program.memory.load(
        HALT, [rv.bne(7, 0, 8 + 4 * len(setup)), *setup, rv.DRET, *looks, *before, rv.MRET, after]
    )
    handler = [rv.csrr(register + 10, csr) for register, csr in watched]
    for register, csr in watched:
        handler += [rv.sub(5, register + 10, register), report(5)]
        growth = len(looks) + len(before) if csr in counters else 0
        program.expect(growth, f"the change of CSR {csr:#x} over mret, in debug mode entered by {entry}")
    program.expect(1, "x7, which no instruction after mret may change")
    program.expect(BOOT + 4, f"dpc after {entry}")
    program.memory.load(DEBUG_EXCEPTION, [*handler, report(7), *report_csr(Csr.DPC), *END])
    return program


@cocotb.test()
async def mret_is_illegal_however_debug_mode_was_entered(dut):
    system = System(dut)
    befores = [[], [rv.lw(6, 0, DATA)], [rv.sw(0, 0, DATA)], [rv.mulh(6, 5, 5)], [rv.WFI], [rv.beq(0, 0, 4)]]
    befores += [[rv.bne(0, 0, 8)], [rv.csrw(Csr.MSCRATCH, 5), rv.NOP], [rv.FENCE_I]]
    afters = [
        rv.addi(7, 0, 9),
        report(0),
        rv.DRET,
        rv.MRET,
        rv.EBREAK,
        rv.csrw(Csr.MEPC, 0),
        rv.jal(0, 64),
    ] * 2
    cases = zip(
        ("a step", "ebreak", "a trigger") * 3,
        random.sample(befores, 9),
        random.sample(afters, 9),
        strict=True,
    )
    for case in cases:
        readiness = random.choice((1, 0.6))
        await system.run(
            mret_after_entry(dut, *case), fetch_readiness=readiness, data_readiness=0.5, halted=True
        )


@cocotb.test()
async def mret_at_the_halt_address_does_not_retire(dut):
    program = Program()
    program.add(rv.csrw(Csr.MCOUNTINHIBIT, 0), rv.csrw(Csr.MINSTRET, 0), rv.WFI, rv.jal(0, 0))
    program.memory.load(HALT, [rv.MRET, report(0)])
    program.memory.load(DEBUG_EXCEPTION, [*report_csr(Csr.MINSTRET), *END])
    program.expect(1, "minstret after wfi, and mret in debug mode")
    await System(dut).run(program, halts={40})


@cocotb.test()
async def every_mret_of_a_debug_session_is_illegal(dut):
    """The program runs in debug mode. Both of the debug module's addresses resume it at x8."""
    program = Program()
    program.memory.load(HALT, [rv.bne(8, 0, 12), *rv.li(8, BOOT), rv.jalr(0, 8)])
    program.memory.load(DEBUG_EXCEPTION, [rv.csrr(6, Csr.MINSTRETH), rv.csrr(7, Csr.MINSTRET), rv.jalr(0, 8)])

    def attempt(word, count):
        program.add(rv.csrw(Csr.MINSTRETH, 0), *rv.li(5, count), rv.addi(6, 0, -1))
        program.add(*rv.li(8, program.here + 20), rv.csrw(Csr.MINSTRET, 5), word, report(0))

    attempt(rv.MRET, 5)
    program.check(7, 5, "minstret after mret in debug mode, while it is inhibited")
    program.add(rv.csrw(Csr.MCOUNTINHIBIT, 0))
    for earlier, count in ((rv.MRET, rv.MASK), (rv.EBREAK, 0), (rv.ECALL, 0xFFFF)):
        attempt(earlier, 0)
        attempt(rv.MRET, count)
        context = f"from {count:#x}, over mret in debug mode after {earlier:#x}"
        program.check(6, 0, f"minstreth, {context}")
        program.check(7, count + 1, f"minstret, {context} and a CSR read")
    system = System(dut)
    await system.run(program, halted=True)
    await system.run(program, halted=True, halts=range(10_000))  # the request stays high


@cocotb.test()
async def other_instructions_in_debug_mode_are_as_before(dut):
    system = System(dut)
    await system.run(debug_exception(rv.ECALL, "ecall", True), halted=True)
    program = Program()
    # Neither mret is reached.
    code = [
        rv.csrw(Csr.MCOUNTINHIBIT, 0),
        rv.csrr(5, Csr.MINSTRET),
        rv.beq(0, 0, 8),
        rv.MRET,
        rv.DRET,
        rv.MRET,
    ]
    program.memory.load(HALT, code)
    program.add(rv.csrr(6, Csr.MINSTRET), rv.sub(6, 6, 5))
    program.check(6, 3, "the growth of minstret over a CSR read, a branch and dret")
    await system.run(program, halted=True)


@cocotb.test()
async def halts_leave_mret_outside_debug_mode_alone(dut):
    """Requests meet mret in each stage. The debug code takes itself out of minstret."""
    program = Program()
    program.memory.load(
        HALT, [rv.csrr(30, Csr.MINSTRET), rv.addi(30, 30, -1), rv.csrw(Csr.MINSTRET, 30), rv.DRET]
    )
    program.add(rv.csrw(Csr.MCOUNTINHIBIT, 0))
    for _ in range(20):
        enabled, gap = random.getrandbits(1), random.randrange(3)
        program.add(*rv.li(5, 0x1808 ^ 0x88 * enabled), rv.csrw(Csr.MSTATUS, 5), rv.csrr(7, Csr.MINSTRET))
        program.add(
            *rv.li(5, program.here + 4 * (5 + gap)), rv.csrw(Csr.MEPC, 5), *[rv.NOP] * gap, rv.MRET, report(0)
        )
        program.add(rv.csrr(6, Csr.MINSTRET), rv.sub(6, 6, 7), rv.csrr(5, Csr.MSTATUS))
        program.check(6, 5 + gap, "the growth of minstret over mret, among halts")
        program.check(5, 0x1880 | 8 * enabled, "mstatus after mret, among halts")
    halts = set(itertools.accumulate((random.randint(18, 30) for _ in range(200)), initial=20))
    await System(dut).run(program, halts=halts)
