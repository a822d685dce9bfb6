"""Programs on the whole CV32E40X that any fix must leave working."""

import itertools
import operator
import random

import cocotb

from common import riscv as rv
from common.riscv import Csr, Opcode
from common.signals import read
from cv32e40x.system import (
    DATA,
    JVT,
    TRAP_HANDLER,
    Program,
    System,
    padded,
    report,
)

CUSTOM_0 = 0x0B  # an opcode for coprocessors
ARITHMETIC = {rv.add: operator.add, rv.sub: operator.sub, rv.xor: operator.xor, rv.mul: operator.mul}
ARITHMETIC |= {rv.and_: operator.and_, rv.or_: operator.or_}


@cocotb.test()
async def arithmetic_and_memory_match_the_model(dut):
    program = Program()
    registers = {number: random.getrandbits(32) for number in range(5, 9)}
    for number, value in registers.items():
        program.add(*rv.li(number, value))
    for _ in range(30):
        target, first, second = random.choices(list(registers), k=3)
        encode, compute = random.choice(list(ARITHMETIC.items()))
        program.add(encode(target, first, second), rv.addi(target, target, 0x123))
        registers[target] = compute(registers[first], registers[second]) + 0x123
        if random.random() < 0.3:
            program.add(rv.sw(target, 0, DATA), rv.lw(first, 0, DATA))
            registers[first] = registers[target]
        program.check(first, registers[first], f"x{first} at {program.here:#x}")
    await System(dut).run(program, fetch_readiness=0.8, data_readiness=0.7)


@cocotb.test()
async def jumps_and_mret_wait_for_their_targets(dut):
    program = Program()
    for gap, (name, setup, jump) in itertools.product(
        range(3),
        (
            ("jal", [], rv.jal(0, 8)),
            ("jalr after an addition", [], rv.jalr(0, 5)),
            ("jalr after a load", [rv.sw(5, 0, DATA), rv.lw(6, 0, DATA)], rv.jalr(0, 6)),
            ("mret after a write to mepc", [rv.csrw(Csr.MEPC, 5)], rv.MRET),
        ),
    ):
        target = program.here + 4 * (len(setup) + gap + 4)
        program.add(*rv.li(5, target), *setup, *[rv.NOP] * gap, jump, report(0))
        program.check(5, target, f"the landing of {name}, {gap} instructions apart")
    program.add_illegal(0xFFFF_FFFF, "an undefined instruction")
    system = System(dut)
    await system.run(program)
    await system.run(program, data_readiness=0.4)


@cocotb.test()
async def csr_reads_see_the_latest_write(dut):
    program = Program()
    for gap in range(3):
        value = random.getrandbits(30) << 2 | gap + 1
        program.add(*rv.li(5, value), rv.csrw(Csr.MSCRATCH, 5), *[rv.NOP] * gap, rv.csrr(6, Csr.MSCRATCH))
        program.check(6, value, f"mscratch, read {gap + 1} instructions after a write")
    for csr in (Csr.MSCRATCH, Csr.MEPC, *[JVT] * read(dut.ZC_EXT)):
        value = (random.getrandbits(22) | 1) << 10
        program.add(*rv.li(5, value), rv.csrw(csr, 0))
        for write, wanted in (
            (rv.csrrs(0, csr, 5), value),
            (rv.csrrc(0, csr, 5), 0),
            (rv.csrrw(7, csr, 5), value),
            (rv.csrrwi(0, csr, 0), 0),
        ):
            program.add(write, rv.csrr(6, csr))
            program.check(6, wanted, f"CSR {csr:#x}, read straight after {write:#x}")
    # The load holds mret back until its target is in decode.
    program.add(*rv.li(5, 0x1880), rv.csrw(Csr.MSTATUS, 5))
    program.add(*rv.li(5, program.here + 36), rv.csrw(Csr.MEPC, 5), *[rv.NOP] * 3)
    program.add(rv.lw(7, 0, DATA), rv.MRET, report(0), rv.csrr(6, Csr.MSTATUS))
    program.check(6, 0x1888, "mstatus, read straight after mret")
    if read(dut.SMCLIC):  # MPIE is in both registers
        program.add(rv.csrw(Csr.MCAUSE, 0), rv.csrr(6, Csr.MSTATUS))
        program.check(6, 0x1808, "mstatus, read straight after a write to mcause")
        program.add(*rv.li(5, 0x1880), rv.csrw(Csr.MSTATUS, 5), rv.csrr(6, Csr.MCAUSE))
        program.check(6, 0x3800_0000, "mcause, read straight after a write to mstatus")
    await System(dut).run(program, latency=8)


@cocotb.test()
async def jumps_wait_for_any_source_of_their_target(dut):
    program, load = Program(), rv.lw(6, 0, DATA)
    sources = {
        "a CSR read": ([rv.csrw(Csr.MSCRATCH, 5), rv.csrr(6, Csr.MSCRATCH)], rv.jalr(1, 6)),
        "a product": ([rv.addi(7, 0, 1), rv.mul(6, 5, 7)], rv.jalr(1, 6)),
        "a quotient": ([rv.addi(7, 0, 1), rv.divu(6, 5, 7)], rv.jalr(1, 6)),
        "a load, by c.jalr": ([rv.sw(5, 0, DATA), load], padded(0x9302)),
        "a load behind a CSR write": ([rv.sw(5, 0, DATA), rv.csrw(Csr.MSCRATCH, 0), load], rv.jalr(1, 6)),
        "mepc, set": ([rv.csrw(Csr.MEPC, 0), load, rv.csrrs(0, Csr.MEPC, 5)], rv.MRET),
        "mepc, cleared": (
            [rv.xori(7, 5, -1), rv.addi(6, 0, -1), rv.csrw(Csr.MEPC, 6), rv.csrrc(0, Csr.MEPC, 7)],
            rv.MRET,
        ),
    }
    for gap, (name, (setup, jump)) in itertools.product(range(2), sources.items()):
        here = program.here + 4 * (len(setup) + gap + 3)
        program.add(rv.addi(1, 0, 0), *rv.li(5, here + 8), *setup, *[rv.NOP] * gap, jump, report(0))
        program.add(rv.addi(1, 1, 1))
        link = 0 if jump == rv.MRET else here + (4 if jump & 3 == 3 else 2)
        program.check(1, link + 1, f"ra + 1 after a jump to {name}, {gap} instructions apart")
    system = System(dut)
    await system.run(program)
    await system.run(program, fetch_readiness=0.8, data_readiness=0.4)


@cocotb.test()
async def exceptions_report_their_cause_and_do_not_retire(dut):
    program = Program()
    program.add(rv.csrw(Csr.MCOUNTINHIBIT, 0))
    for word, cause, name in (
        (rv.ECALL, 11, "ecall"),
        (rv.EBREAK, 3, "ebreak"),
        (rv.DRET, 2, "dret outside debug mode"),
        (rv.SRET, 2, "sret"),
        (rv.MRET | 1 << 7, 2, "mret with a destination"),
        (rv.MRET | 1 << 15, 2, "mret with a source"),
        *((rv.ECALL | 1 << bit, 2, f"ecall with bit {bit} set") for bit in (11, 19, 31)),
        (rv.csrr(7, 0x3FF), 2, "a read of a CSR that is not there"),
    ):
        program.add(rv.csrr(5, Csr.MINSTRET))
        program.add_trapping(word, cause, name)
        program.add(rv.csrr(6, Csr.MINSTRET), rv.sub(6, 6, 5))
        program.check(6, 1 + len(TRAP_HANDLER), f"the growth of minstret over {name} and its handler")
    await System(dut).run(program, fetch_readiness=0.9, data_readiness=0.7)


@cocotb.test()
async def branches_skip_what_follows_them(dut):
    """Also while they wait behind a load, and when what they skip would itself redirect the core."""
    program = Program()
    program.add(rv.csrw(Csr.MEPC, 0), rv.addi(5, 0, 0))
    shadows = (rv.jal(0, -64), rv.jalr(0, 0), rv.MRET, rv.ECALL, rv.WFI, report(0))
    for count, (before, shadow) in enumerate(itertools.product((rv.NOP, rv.lw(6, 0, DATA)), shadows), 1):
        program.add(before, rv.beq(0, 0, 8), shadow, rv.bne(0, 0, 8), rv.addi(5, 5, 1))
        program.check(5, count, f"the count of landings, after a branch over {shadow:#x}")
    await System(dut).run(program, data_readiness=0.4)


@cocotb.test()
async def only_branches_branch(dut):
    """What follows a branch that is not taken has operands for which it would have been."""
    program = Program()
    program.add(rv.addi(5, 0, 1), rv.addi(6, 0, 0))
    followers = (rv.lw(7, 0, DATA), rv.sw(0, 0, DATA), rv.csrr(7, Csr.MSCRATCH), rv.sltu(7, 0, 5))
    for count, follower in enumerate(followers, 1):
        program.add(rv.bne(0, 0, -64), follower, rv.addi(6, 6, 1))
        program.check(6, count, f"the count of instructions, after a branch and {follower:#x}")
    await System(dut).run(program)


@cocotb.test()
async def jumps_reach_the_upper_half_of_memory(dut):
    program, far = Program(), 0xAAAA_5550
    program.memory.load(far, [rv.jal(6, 8), report(0), report(6), rv.jalr(0, 1)])
    program.add(*rv.li(5, far), rv.jalr(1, 5))
    program.expect(far + 4, "the link of a jump in the upper half of memory")
    await System(dut).run(program)


@cocotb.test()
async def results_reach_their_readers(dut):
    """Across instructions that write nothing, and across bubbles."""
    program, load = Program(), rv.lw(6, 0, DATA)
    betweens = ([], [rv.sw(0, 0, DATA)], [rv.bne(0, 0, 8)], [rv.beq(0, 0, 4)], [rv.fence()] * 2)
    for source, between in itertools.product((rv.addi(6, 5, 0), load), betweens):
        value = random.getrandbits(32)
        program.add(*rv.li(5, value), rv.sw(5, 0, DATA), source, *between, rv.add(7, 6, 6), rv.add(7, 7, 6))
        program.check(7, 3 * value, f"three times the result of {source:#x}, across {[*map(hex, between)]}")
    system = System(dut)
    await system.run(program)
    await system.run(program, fetch_readiness=0.6, data_readiness=0.6)


@cocotb.test()
async def coprocessor_is_offered_loaded_operands(dut):
    program = Program()
    for function, (gap, loaded) in enumerate(itertools.product(range(3), (6, 7))):
        operands = {number: random.getrandbits(32) for number in (5, 6, 7)}
        word = rv.r_type(CUSTOM_0, function, 0, 8, 6, 7)
        for number, value in operands.items():
            program.add(*rv.li(number, value))
        program.add(rv.sw(5, 0, DATA), *[rv.NOP] * 2)  # the store ends first, so that the load waits in full
        program.add(rv.lw(loaded, 0, DATA), *[rv.NOP] * gap)
        program.add_illegal(word, "an instruction that the coprocessor refuses")
        operands[loaded] = operands[5]
        program.offers[word] = (operands[6], operands[7])
    await System(dut).run(program, latency=4)


@cocotb.test()
async def atomics_follow_the_configuration(dut):
    program, load_reserved = Program(), rv.r_type(Opcode.AMO, 2, 0x08, 7, 6, 0)
    program.add(rv.addi(5, 0, 0x55), rv.sw(5, 0, DATA), rv.addi(6, 0, DATA), rv.addi(7, 0, 0))
    if read(dut.A_EXT):
        program.add(load_reserved)
    else:
        program.add_illegal(load_reserved, "lr.w")
    program.check(7, 0x55 * read(dut.A_EXT), "x7 after lr.w")
    await System(dut).run(program)
