"""FENCE, and the instructions that must still halt, on a whole PicoRV32 core."""

import random

import cocotb

from common import riscv as rv
from common.memory import Memory
from common.riscv import Opcode
from common.rv32_model import BASE, EPILOGUE, PROLOGUE, has_exited, loaded, random_body, report, reported
from picorv32.core import (
    C_NOP,
    GETQ,
    MASKIRQ,
    SETQ,
    TIMER,
    first_to_rise,
    has,
    packed,
    run,
    run_against_model,
    serve,
    set_at_random,
    start,
    usable_registers,
)
from picorv32.instruction_set import (
    C_EBREAK,
    COUNTERS,
    IMMEDIATE_SHIFTS,
    REGISTER_OPERATIONS,
    RV32I_OPCODES,
    custom,
    is_unknown,
    near_misses,
    optional_instructions,
)
from picorv32.prefetch import expect_no_more_fetches

FENCE_TSO = rv.fence(3, 3, mode=8)
UNUSED_FUNCT3 = {Opcode.LOAD: (3, 6, 7), Opcode.STORE: (3, 4, 7), Opcode.BRANCH: (2, 3), Opcode.JALR: (1, 4)}


def any_fence():
    return random.choice([rv.fence(), FENCE_TSO, rv.fence(random.getrandbits(4), random.getrandbits(4))])


def random_program(dut):
    """With 16 registers, this release gets long shifts wrong."""
    return random_body(usable_registers(dut), max_shift=31 if has(dut, "ENABLE_REGS_16_31") else 15)


def among_fences(body):
    """A fence before each word, but where it would move the target of a jump in `random_body`."""
    mixed, in_jump = [], False
    for word in body:
        mixed += [word] if in_jump else [any_fence(), word]
        in_jump = word & 0x7F in (Opcode.AUIPC, Opcode.JALR, Opcode.JAL, Opcode.BRANCH)
    return mixed


def reserved_fences():
    """FENCE.I is left open: a core without caches may accept it."""
    others = (0, rv.fence(), random.getrandbits(32))
    return [word & ~0x707F | funct3 << 12 | Opcode.MISC_MEM for funct3 in range(2, 8) for word in others]


def malformed(dut):
    """Words with the opcode of an instruction that the core has, and misaligned accesses."""
    words = [
        rv.i_type(opcode, each, 0, BASE, 8) for opcode, unused in UNUSED_FUNCT3.items() for each in unused
    ]
    words += [rv.r_type(Opcode.OP, 0, 0x40, 0, 0, 0), rv.r_type(Opcode.OP, 1, 0x20, 0, 0, 0)]
    words += [rv.slli(0, 0, 32), rv.srli(0, 0, 32), rv.ECALL, rv.EBREAK, rv.MRET, rv.WFI, 0, 0xFFFF_FFFF]
    words += [rv.csrr(1, rv.Csr.MSTATUS), rv.csrw(rv.Csr.CYCLE, 0), rv.csrrs(1, rv.Csr.CYCLE, 1)]
    words += [rv.lw(1, BASE, 2), rv.lh(1, BASE, 1), rv.sw(BASE, BASE, 1)]
    words += [rv.csrr(1, rv.Csr.CYCLE)] * (not has(dut, "ENABLE_COUNTERS"))
    words += [rv.mul(1, BASE, BASE)] * (not has(dut, "ENABLE_MUL"))
    return words + [rv.jal(0, 6)] * (not has(dut, "COMPRESSED_ISA"))


async def expect_halt(dut, word, before=(), after=()):
    memory = await run(dut, [report(BASE), *before, word, *after, report(BASE)])
    assert reported(memory), f"the core halted before it reached {word:#010x}"
    assert len(reported(memory)) == 1 and not has_exited(memory), f"{word:#010x} did not halt the core"


@cocotb.test()
async def every_fence_is_a_no_op(dut):
    start(dut)
    registers = [each for each in range(1, 32 if has(dut, "ENABLE_REGS_16_31") else 16) if each != BASE]
    fences = [FENCE_TSO, *(rv.fence(*divmod(sets, 16)) for sets in random.sample(range(256), k=256))]
    await run_against_model(
        dut, set_at_random(registers) + fences + [report(each) for each in [0, *registers]]
    )


@cocotb.test()
async def fences_leave_their_neighbours_alone(dut):
    start(dut)
    fence = rv.fence()
    body = [*rv.li(1, 0x1234_5678), fence, rv.sw(1, BASE, 4), fence, rv.lw(3, BASE, 4), fence, report(3)]
    body += [rv.slli(3, 3, 9), fence, rv.beq(1, 3, 8), fence, rv.bne(1, 3, 8), fence, report(1), fence]
    body += [rv.jal(8, 8), fence, fence, report(8), report(3)]
    # Data that looks like a fence passes through the same register as instructions do.
    body += [*rv.li(1, fence), rv.sw(1, BASE, 8), rv.lw(3, BASE, 8), rv.addi(3, 3, 1), report(3)]
    for readiness in (1, 0.3):
        await run_against_model(dut, body, readiness=readiness)
    await run_against_model(dut, among_fences(random_program(dut)))


@cocotb.test()
async def illegal_instruction_after_a_fence_halts(dut):
    start(dut)
    memory = await run(dut, [rv.fence(), report(BASE), rv.fence(), 0xFFFF_FFFF, report(BASE)])
    assert len(reported(memory)) == 1, f"{len(reported(memory))} stores, expected a halt after the first"
    for word in reserved_fences()[1::3] + malformed(dut):
        await expect_halt(dut, word, before=[any_fence()])
    await expect_halt(dut, 0xFFFF_FFFF, before=[rv.fence(), rv.sw(BASE, BASE, 0)])


@cocotb.test()
async def fences_meet_resets(dut):
    start(dut)
    fences = Memory(fill=rv.fence())
    for cycles in range(3, 12):
        for first, exits in ((any_fence(), True), (0xFFFF_FFFF, False)):
            assert not await serve(dut, fences, cycles, readiness=1), "a run of fences halted the core"
            memory = Memory()
            memory.load(0, [first, *PROLOGUE, *EPILOGUE])
            assert await serve(dut, memory, 150), f"the core hangs when it starts with {first:#010x}"
            assert has_exited(memory) == exits, f"{first:#010x} is mistaken after a reset during a fence"


@cocotb.test()
async def fences_count_as_instructions(dut):
    start(dut)
    body = [rv.csrr(1, rv.Csr.INSTRET), *(any_fence() for _ in range(5)), rv.csrr(2, rv.Csr.INSTRET)]
    counted = reported(await run(dut, [*body, rv.sub(1, 2, 1), report(1)]))
    assert counted == [6], f"instret moved by {counted} over five fences and its own read"


@cocotb.test()
async def fences_straddle_words(dut):
    start(dut)
    add_one = 0x0405  # c.addi x8, 1
    body = [rv.addi(8, 0, 0)]
    for _ in range(12):
        body += [add_one, any_fence(), *random.choice([[], [C_NOP], [any_fence()]]), report(8)]
    equivalent = [{add_one: rv.addi(8, 8, 1), C_NOP: rv.NOP}.get(word, word) for word in body]
    await run_against_model(dut, packed(body), equivalent)


@cocotb.test()
async def fences_meet_interrupts(dut):
    start(dut)
    await run_against_model(dut, among_fences(random_program(dut)), interrupts=True, in_handler=[any_fence()])


@cocotb.test()
async def fences_meet_the_multiplier(dut):
    start(dut)
    setup = [rv.addi(1, 0, 1000), rv.addi(2, 0, 7), any_fence()]
    body = [*setup, rv.mul(5, 1, 2), any_fence(), report(5)]
    await run_against_model(dut, body, [*rv.li(5, 7000), report(5)])


@cocotb.test()
async def ebreak_halts_among_fences(dut):
    """It does so even in a core that catches no illegal instruction."""
    start(dut)
    for word in (rv.EBREAK, rv.ECALL, C_NOP << 16 | C_EBREAK):
        await expect_halt(dut, word, before=[any_fence()], after=[any_fence()])


@cocotb.test()
async def unknown_instructions_halt(dut):
    start(dut)
    words = [rv.fence() ^ 1 << bit for bit in range(2 * has(dut, "COMPRESSED_ISA"), 7)]
    words += [rv.fence() & ~0x7F | opcode for opcode in range(3, 128, 4) if opcode not in RV32I_OPCODES]
    words += [C_NOP << 16 | Opcode.MISC_MEM & ~3]  # a reserved compressed word, two bits off a fence
    for word in words + reserved_fences() + malformed(dut):
        await expect_halt(dut, word)


@cocotb.test()
async def a_following_fence_hides_no_halt(dut):
    """The core fetches ahead, so it sees the fence first."""
    start(dut)
    for word in (0xFFFF_FFFF, rv.EBREAK, rv.fence() | 2 << 12, rv.lw(1, BASE, 2), rv.sw(BASE, BASE, 1)):
        await expect_halt(dut, word, after=[rv.fence()])


@cocotb.test()
async def counter_reads_do_not_halt(dut):
    start(dut)
    for counter in COUNTERS:
        assert has_exited(await run(dut, [rv.csrr(1, counter)])), f"a read of {counter:#x} halted the core"
    body = [word for counter in COUNTERS for word in (rv.csrr(1, counter), report(1))]
    cycle, time, instret, *high = seen = reported(await run(dut, body))
    assert cycle < time < 200 and (instret, high) == (6, [0, 0, 0]), f"the counters read {seen}"


@cocotb.test()
async def random_programs_match_the_model(dut):
    start(dut)
    await run_against_model(dut, random_program(dut))


@cocotb.test()
async def every_operation_minds_its_own_fields(dut):
    """Registers, amounts and immediates set and clear the bits beside each field that is decoded."""
    start(dut)
    body = rv.li(17, 0x9E37_79B9) + rv.li(2, 0x61C8_8647)
    for rd, rs1, rs2, immediate in ((1, 17, 2, 21), (8, 2, 17, -23), (1, 2, 17, 0x405)):
        words = [encode(rd, rs1, rs2) for encode in REGISTER_OPERATIONS]
        words += [encode(rd, rs1, immediate % 32) for encode in IMMEDIATE_SHIFTS]
        words += [encode(rd, rs1, immediate) for encode in (rv.addi, rv.xori, rv.ori, rv.andi)]
        # The immediate's low bits name a register, against which the comparison would go the other way.
        words += [rv.slti(rd, 0, 17), rv.slti(rd, 17, 17), rv.sltiu(rd, 2, 17)]
        body += [each for word in words for each in (word, report(rd))]
    await run_against_model(dut, body, readiness=1)


@cocotb.test()
async def near_misses_halt(dut):
    start(dut)
    words = [encode(0, 0, 0) for encode in REGISTER_OPERATIONS + IMMEDIATE_SHIFTS]
    for word in near_misses(dut, words + optional_instructions()):
        assert await first_to_rise(dut, word, [dut.trap]) is dut.trap, f"{word:#010x} did not halt the core"


@cocotb.test()
async def coprocessor_is_offered_unknown_words(dut):
    start(dut)
    ports = [dut.trap, dut.pcpi_valid]
    for word in near_misses(dut, [rv.ECALL, C_EBREAK, *optional_instructions()]):
        assert await first_to_rise(dut, word, ports) is dut.pcpi_valid, f"{word:#010x} is not offered"
    for word in (rv.ECALL, rv.EBREAK):
        assert await first_to_rise(dut, word, ports) is dut.trap, f"{word:#010x} did not simply halt the core"


@cocotb.test()
async def absent_instructions_stop_the_program(dut):
    """A core that has a multiplier and catches no illegal instruction waits for ever; it may halt instead."""
    start(dut)
    for word in (each for each in optional_instructions() if is_unknown(dut, each)):
        memory = loaded([word])
        await serve(dut, memory, 50, readiness=1)
        assert not has_exited(memory), f"{word:#010x} is executed"


@cocotb.test()
async def interrupt_instructions_keep_their_values(dut):
    start(dut)
    for rd, ignored in ((1, 0), (8, 16 << 20)):
        words = [
            custom(SETQ, 3, 17),
            custom(GETQ, rd, 3),
            custom(MASKIRQ, 0, 17),
            custom(MASKIRQ, rd + 1, 17),
        ]
        words += [custom(TIMER, 0, 17), custom(TIMER, rd + 2, 0)]
        body = [rv.addi(17, 0, 0x7F0), *(word | ignored for word in words)]
        seen = reported(await run(dut, body + [report(rd + each) for each in range(3)]))
        assert seen[:2] == [0x7F0] * 2 and 0x700 < seen[-1] < 0x7F0, f"q3, the mask and the timer read {seen}"


@cocotb.test()
async def compressed_code_needs_no_more_fetches(dut):
    start(dut)
    await expect_no_more_fetches(dut)
