"""Shifts on a whole PicoRV32 core, with 16 or 32 registers."""

import random

import cocotb

from common import riscv as rv
from common.rv32_model import BASE, has_exited, random_body, report
from picorv32.core import (
    C_NOP,
    CUSTOM_0,
    GETQ,
    SETQ,
    has,
    packed,
    run,
    run_against_model,
    set_at_random,
    start,
    usable_registers,
)
from picorv32.prefetch import expect_no_more_fetches

VALUES = (0x9E37_79B9, 0x61C8_8647)  # of either sign, and odd
# The compressed form of each shift, by 0 and with an empty register field.
SHIFTS = {rv.slli: 0x0002, rv.srli: 0x8001, rv.srai: 0x8401}
COMPRESSED_ALU = {rv.sub: 0x8C01, rv.xor: 0x8C21, rv.or_: 0x8C41, rv.and_: 0x8C61}


def filler(target):
    """What a shift may follow or precede. Each leaves something else in the decoder."""
    return random.choice(
        [
            [],
            [rv.addi(target, 0, random.getrandbits(12))],
            [rv.srai(target, BASE, random.getrandbits(5))],
            [rv.lw(target, BASE, random.randrange(0, 64, 4))],
            [rv.beq(0, 0, 8), rv.slli(target, BASE, random.getrandbits(5))],
        ]
    )


def immediate_shifts(dut, amounts):
    registers = usable_registers(dut)
    sources, targets = registers[:2], registers[2:]
    body = [word for source, value in zip(sources, VALUES, strict=True) for word in rv.li(source, value)]
    for shift in SHIFTS:
        for amount in amounts:
            target, other = random.sample(targets, k=2)
            source = random.choice(sources) if shift is rv.slli or amount % 8 == 4 else sources[0]
            body += [*filler(other), shift(target, source, amount), *filler(other), report(target)]
    return body


async def run_mixed(dut, pairs, **conditions):
    """Each of `pairs` is a compressed instruction and its equivalent, or else one ordinary instruction."""
    pairs = [each if isinstance(each, tuple) else (each, each) for each in pairs]
    body, equivalent = map(list, zip(*pairs, strict=True))
    await run_against_model(dut, packed(body), equivalent, **conditions)


def compressed_shifts(amounts):
    """In either half of a word, and each followed by an ordinary shift, which may straddle two."""
    pairs = rv.li(1, VALUES[0])
    for shift, compressed in SHIFTS.items():
        for amount in amounts:
            register = random.randrange(2 if shift is rv.slli else 8, BASE)
            field = register if shift is rv.slli else register - 8
            pairs += [rv.addi(register, 1, 0), *[(C_NOP, rv.NOP)] * random.getrandbits(1)]
            pairs += [
                (compressed | field << 7 | amount << 2, shift(register, register, amount)),
                report(register),
            ]
        pairs += [(C_NOP, rv.NOP), shift(2, 1, amounts[-1]), report(2)] * 2
    return pairs


@cocotb.test()
async def long_immediate_shifts(dut):
    start(dut)
    await run_against_model(dut, immediate_shifts(dut, range(16, 32)))
    for readiness in (1, 0.2):
        await run_against_model(
            dut, immediate_shifts(dut, [random.randrange(16, 32), 3]), readiness=readiness
        )


@cocotb.test()
async def long_compressed_shifts(dut):
    start(dut)
    await run_mixed(dut, compressed_shifts(range(16, 32)))


@cocotb.test()
async def long_shifts_meet_interrupts(dut):
    start(dut)
    await run_against_model(dut, immediate_shifts(dut, [16, 7, 21, 31]), interrupts=True)


@cocotb.test()
async def short_immediate_shifts_and_register_shifts(dut):
    start(dut)
    body = immediate_shifts(dut, range(16))
    for amount, register in zip((0, 5, 16, 31, 33, -1), usable_registers(dut)[2:] * 2, strict=False):
        body.append(rv.addi(register, 0, amount))
        body += [word for shift in (rv.sll, rv.srl, rv.sra) for word in (shift(5, 1, register), report(5))]
    # These have a shift's top amount bit, or all of its fields, in their immediate.
    for encode in (rv.addi, rv.slti, rv.sltiu, rv.xori, rv.ori, rv.andi):
        body += [word for immediate in (0x014, 0x414, -3) for word in (encode(5, 1, immediate), report(5))]
    await run_against_model(dut, body)


@cocotb.test()
async def shifts_by_32_or_more_halt(dut):
    start(dut)
    words = [shift(8, BASE, 48) for shift in SHIFTS]
    if has(dut, "COMPRESSED_ISA"):
        words += [C_NOP << 16 | each | 1 << 12 | 1 << 7 | 16 << 2 for each in SHIFTS.values()]
    for word in words:
        assert not has_exited(await run(dut, [word])), f"{word:#010x} did not halt the core"


@cocotb.test()
async def other_compressed_instructions(dut):
    start(dut)
    registers = range(8, BASE)
    pairs = compressed_shifts([1, 8, 15]) + set_at_random(registers)
    for _ in range(3):
        for encode, compressed in COMPRESSED_ALU.items():
            rd, rs2 = random.sample(registers, k=2)
            pairs += [(compressed | rd - 8 << 7 | rs2 - 8 << 2, encode(rd, rd, rs2)), report(rd)]
        for compressed, rs1 in ((0x8002, 0), (0x9002, rd)):  # c.mv and c.add
            pairs += [(compressed | rd << 7 | rs2 << 2, rv.add(rd, rs1, rs2)), report(rd)]
        immediate = random.randrange(16, 32)
        pairs += [(0x0001 | rd << 7 | immediate << 2, rv.addi(rd, rd, immediate)), report(rd)]
        pairs += [(0x8801 | rd - 8 << 7 | immediate << 2, rv.andi(rd, rd, immediate)), report(rd)]
        pairs += [(0xC040 | BASE - 8 << 7 | rs2 - 8 << 2, rv.sw(rs2, BASE, 4))]
        pairs += [rv.addi(2, BASE, 0), (0xC002 | rs2 << 2, rv.sw(rs2, 2, 0))]
    await run_mixed(dut, pairs)


@cocotb.test()
async def random_program(dut):
    start(dut)
    body = random_body(usable_registers(dut), max_shift=15)
    await run_against_model(dut, body, interrupts=has(dut, "ENABLE_IRQ"))


@cocotb.test()
async def every_register_is_its_own(dut):
    start(dut)
    registers = [each for each in range(1, 32 if has(dut, "ENABLE_REGS_16_31") else 16) if each != BASE]
    body = set_at_random(registers) + [report(each) for each in [0, *registers]]
    body += [word for each in registers for word in (rv.sub(each, each, BASE), report(each))]
    await run_against_model(dut, body)


@cocotb.test()
async def multiplier_gets_its_operands(dut):
    start(dut)
    a, b = usable_registers(dut)[:2]
    setup = rv.li(a, VALUES[0]) + rv.li(b, VALUES[1])
    product = rv.li(5, VALUES[0] * VALUES[1] & rv.MASK)
    await run_against_model(dut, [*setup, rv.mul(5, a, b), report(5)], [*product, report(5)])


@cocotb.test()
async def interrupt_registers(dut):
    start(dut)
    body, equivalent = set_at_random(range(2, 4)), []
    equivalent += body
    for q in range(4):
        body += [rv.addi(1, 0, 100 + q), rv.r_type(CUSTOM_0, 2, SETQ, q, 1, 0)]
    for q in range(4):
        body += [rv.r_type(CUSTOM_0, 4, GETQ, 5, q, 0), report(5)]
        equivalent += [rv.addi(5, 0, 100 + q), report(5)]
    kept = [report(2), report(3)]
    await run_against_model(dut, body + kept, equivalent + kept)


@cocotb.test()
async def compressed_code_needs_no_more_fetches(dut):
    start(dut)
    await expect_no_more_fetches(dut)
