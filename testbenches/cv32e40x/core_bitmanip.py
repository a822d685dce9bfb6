"""Zcb and bit manipulation on the whole CV32E40X, with and without the extensions."""

import itertools
import operator
import random

import cocotb

from common import riscv as rv
from common.riscv import Opcode
from common.signals import read
from cv32e40x.system import (
    DATA,
    ILLEGAL_INSTRUCTION,
    Program,
    System,
    padded,
)

B_WITH_ZBC = 2
M_WITH_DIVISION = 1

# name: (bits 4 to 2 of the compressed encoding, result)
ZCB_BASE = {"c.zext.b": (0, lambda value: value & 0xFF), "c.not": (5, operator.invert)}
ZCB_ZBB = {
    "c.sext.b": (1, lambda value: rv.signed(value, 8)),
    "c.zext.h": (2, lambda value: value & 0xFFFF),
    "c.sext.h": (3, lambda value: rv.signed(value, 16)),
}


def carryless_product(a, b):
    product = 0
    for bit in range(32):
        product ^= a * (b & 1 << bit)
    return product


def rotate_right(value, distance):
    return (value << 32 | value) >> distance % 32


def of_registers(funct7, funct3, rs2=6):
    return rv.r_type(Opcode.OP, funct3, funct7, 7, 5, rs2)


def of_immediate(immediate, funct3):
    return rv.i_type(Opcode.OP_IMM, funct3, 7, 5, immediate)


# name: (instruction that sets x7 from x5 and x6, result)
BITMANIP = {
    "sh1add": (of_registers(0x10, 2), lambda a, b: 2 * a + b),
    "sh2add": (of_registers(0x10, 4), lambda a, b: 4 * a + b),
    "sh3add": (of_registers(0x10, 6), lambda a, b: 8 * a + b),
    "min": (of_registers(0x05, 4), lambda a, b: min(a, b, key=rv.signed)),
    "minu": (of_registers(0x05, 5), min),
    "max": (of_registers(0x05, 6), lambda a, b: max(a, b, key=rv.signed)),
    "maxu": (of_registers(0x05, 7), max),
    "xnor": (of_registers(0x20, 4), lambda a, b: a ^ ~b),
    "orn": (of_registers(0x20, 6), lambda a, b: a | ~b),
    "andn": (of_registers(0x20, 7), lambda a, b: a & ~b),
    "rol": (of_registers(0x30, 1), lambda a, b: rotate_right(a, -b)),
    "ror": (of_registers(0x30, 5), rotate_right),
    "zext.h": (of_registers(0x04, 4, rs2=0), lambda a, b: a & 0xFFFF),
    "clmul": (of_registers(0x05, 1), carryless_product),
    "clmulr": (of_registers(0x05, 2), lambda a, b: carryless_product(a, b) >> 31),
    "clmulh": (of_registers(0x05, 3), lambda a, b: carryless_product(a, b) >> 32),
    "bset": (of_registers(0x14, 1), lambda a, b: a | 1 << b % 32),
    "bclr": (of_registers(0x24, 1), lambda a, b: a & ~(1 << b % 32)),
    "binv": (of_registers(0x34, 1), lambda a, b: a ^ 1 << b % 32),
    "bext": (of_registers(0x24, 5), lambda a, b: a >> b % 32 & 1),
    "clz": (of_immediate(0x600, 1), lambda a, b: 32 - a.bit_length()),
    "ctz": (of_immediate(0x601, 1), lambda a, b: (a & -a).bit_length() - 1),
    "cpop": (of_immediate(0x602, 1), lambda a, b: a.bit_count()),
    "sext.b": (of_immediate(0x604, 1), lambda a, b: rv.signed(a, 8)),
    "sext.h": (of_immediate(0x605, 1), lambda a, b: rv.signed(a, 16)),
    "orc.b": (of_immediate(0x287, 5), lambda a, b: sum(255 << n for n in (0, 8, 16, 24) if a >> n & 255)),
    "rev8": (of_immediate(0x698, 5), lambda a, b: int.from_bytes(a.to_bytes(4, "little"), "big")),
    "rori": (of_immediate(0x60B, 5), lambda a, b: rotate_right(a, 11)),
    "bseti": (of_immediate(0x28B, 1), lambda a, b: a | 1 << 11),
    "bclri": (of_immediate(0x487, 1), lambda a, b: a & ~(1 << 7)),
    "binvi": (of_immediate(0x68B, 1), lambda a, b: a ^ 1 << 11),
    "bexti": (of_immediate(0x487, 5), lambda a, b: a >> 7 & 1),
}


UNARY = ("zext.h", "clz", "ctz", "cpop", "sext.b", "sext.h", "orc.b", "rev8")


def zcb_program(instructions, legal):
    program = Program()
    registers = itertools.cycle(random.sample(range(8, 16), 8))
    for (name, (selector, compute)), signs in itertools.product(instructions.items(), (0x8080, 0, 0x80)):
        register, value = next(registers), random.getrandbits(32) & ~0x8080 | signs
        word = padded(0x9C61 | register - 8 << 7 | selector << 2)
        program.add(*rv.li(register, value))
        if legal:
            program.add(word)
        else:
            program.add_illegal(word, name)
        program.check(register, compute(value) if legal else value, f"x{register} after {name} of {value:#x}")
    return program


def bitmanip_program(legal, names=BITMANIP):
    program = Program()
    for name in names:
        word, compute = BITMANIP[name]
        a, b = random.getrandbits(32) | 0x8080, random.getrandbits(32)
        program.add(*rv.li(5, a), *rv.li(6, b), rv.addi(7, 0, 0x77))
        if legal:
            program.add(word)
        else:
            program.add_illegal(word, name)
        program.check(7, compute(a, b) if legal else 0x77, f"x7 after {name} of {a:#x} and {b:#x}")
    return program


def add_illegal_at_halfword(program, word, name):
    program.expect(ILLEGAL_INSTRUCTION, f"mcause of {name} at a halfword address, which must trap")
    program.expect(program.here + 2, f"mepc of {name} at a halfword address")
    program.add((word & 0xFFFF) << 16 | 1, padded(word >> 16))


@cocotb.test()
async def compressed_zbb_forms_trap_without_zbb(dut):
    program = zcb_program(ZCB_ZBB, legal=False)
    for (name, (selector, _)), register in itertools.product(ZCB_ZBB.items(), range(8)):
        add_illegal_at_halfword(
            program, padded(0x9C61 | register << 7 | selector << 2), f"{name} x{register + 8}"
        )
    await System(dut).run(program)


@cocotb.test()
async def bitmanip_instructions_trap_without_the_extension(dut):
    program = bitmanip_program(legal=False)
    for name in ("andn", "sh2add", "zext.h", "sext.b", "bseti", "clmul"):
        add_illegal_at_halfword(program, BITMANIP[name][0], name)
    await System(dut).run(program)


@cocotb.test()
async def other_zcb_forms_need_no_zbb(dut):
    program = zcb_program(ZCB_BASE, legal=True)
    program.add(rv.addi(8, 0, -123), rv.addi(9, 0, 45), padded(0x9C45))
    program.check(8, -123 * 45, "x8 after c.mul")
    await System(dut).run(program)


def extension_program(dut):
    """The 32-bit instructions of this build's B extension, and undefined encodings close to them."""
    with_zbc = int(dut.B_EXT.value) == B_WITH_ZBC
    names = [name for name in BITMANIP if with_zbc or not name.startswith("clmul")]
    program = bitmanip_program(legal=True, names=names)
    program.add_illegal(of_registers(0x04, 4, rs2=1), "pack")
    for name in ("andn", "cpop"):
        program.add_illegal(BITMANIP[name][0] | 1 << 31, f"{name} with bit 31 set")
    return program


@cocotb.test()
async def all_forms_execute_with_the_extension(dut):
    system = System(dut)
    await system.run(zcb_program(ZCB_BASE | ZCB_ZBB, legal=True))
    await system.run(extension_program(dut))


@cocotb.test()
async def full_size_forms_execute_with_the_extension(dut):
    await System(dut).run(extension_program(dut))


def operands():
    return [
        random.choice((random.getrandbits(32), random.getrandbits(32), rv.MASK, 1 << 31, 0x80))
        for _ in range(2)
    ]


def add_case(program, word, registers, values, result):
    """`result` is for the first of `registers`, or None if the instruction must trap."""
    for register, value in zip(registers, values, strict=True):
        program.add(*rv.li(register, value))
    if result is None:
        program.add_illegal(word, f"{word:#x}")
    else:
        program.add(word)
    wanted = (values[0] if result is None else result) if registers[0] else 0
    program.check(registers[0], wanted, f"x{registers[0]} after {word:#x} on {[*map(hex, values)]}")


def base_result(funct7, funct3, a, b, multiplier):
    """Of an RV32IM instruction on two registers, or None if there is none."""
    sa, sb, shift = rv.signed(a), rv.signed(b), b % 32
    results = {0: (a + b, a << shift, sa < sb, a < b, a ^ b, a >> shift, a | b, a & b)}
    results[0x20] = (a - b, *[None] * 4, sa >> shift, None, None)
    if multiplier:
        quotient = abs(sa) // abs(sb) * (-1 if sa * sb < 0 else 1)
        divisions = (
            (quotient, a // b, sa - quotient * sb, a % b) if multiplier == M_WITH_DIVISION else [None] * 4
        )
        results[1] = (a * b, sa * sb >> 32, sa * b >> 32, a * b >> 32, *divisions)
    return results.get(funct7, [None] * 8)[funct3]


def full_size_case(dut, word):
    """What an OP instruction, or a shift's neighbour in OP-IMM, gives on random registers."""
    extension, (a, b) = read(dut.B_EXT), operands()
    funct7, rs2, funct3 = rv.bits(word, 31, 25), rv.bits(word, 24, 20), rv.bits(word, 14, 12)
    immediate = word & 0x7F == Opcode.OP_IMM
    name = next(
        (
            name
            for name, (each, _) in BITMANIP.items()
            if (each ^ word) >> 25 == 0 == (each ^ word) & 0x707F and (name not in UNARY or each == word)
        ),
        None,
    )
    rd, rs1 = random.sample([n for n in range(1, 31) if n != rs2], 2)
    if name and extension:
        if name.startswith("clmul") and extension != B_WITH_ZBC:
            return None  # the report does not say that it traps
        if immediate and name not in UNARY:
            name, b = name.removesuffix("i"), rs2
        result = BITMANIP[name][1](a, b)
    elif immediate:
        result = base_result(funct7, funct3, a, rs2, 0)
    else:
        result = base_result(funct7, funct3, a, b, read(dut.M_EXT))
    rd = random.choice((rd, rd, rd, rs1, 0))
    word = word & ~0xF8F80 | rs1 << 15 | rd << 7
    if immediate or not rs2:
        return word, (rd, rs1), (a if rd == rs1 else 0x77, a), result
    return word, (rd, rs1, rs2), (a if rd == rs1 else 0x77, a, b), result


@cocotb.test()
async def full_size_encodings_follow_the_configuration(dut):
    """Each instruction of the base and the extensions, and undefined encodings one bit away from them."""
    words = [
        word if name in UNARY else word & ~(31 << 20) | random.randrange(1, 31) << 20
        for name, (word, _) in BITMANIP.items()
    ]
    words += [word ^ 1 << random.choice((12, 13, 14, *range(25, 32))) for word in words]
    words += [
        BITMANIP[name][0] ^ 1 << random.randrange(20, 25)
        for name in (*UNARY, "rori", "bseti", "bclri", "binvi", "bexti")
    ]
    words += [of_registers(funct7, funct3) for funct7 in (0, 1, 0x20) for funct3 in range(8)]
    words += [
        of_immediate(high | random.randrange(32), funct3) for high, funct3 in ((0, 1), (0, 5), (0x400, 5))
    ]
    program = Program()
    for word in words:
        # The other functions of OP-IMM take any immediate, and only zext.h is meant to name x0.
        is_shift = word & 0x7F == Opcode.OP_IMM and rv.bits(word, 13, 12) == 1
        meant = word & 0x7F == Opcode.OP and (rv.bits(word, 24, 20) or word == BITMANIP["zext.h"][0])
        if (is_shift or meant) and (case := full_size_case(dut, word)):
            add_case(program, *case)
    await System(dut).run(program)


@cocotb.test()
async def compressed_encodings_follow_the_configuration(dut):
    """All of the compressed arithmetic on x8 to x15, in either half of a word."""
    program, zc, multiplier = Program(), read(dut.ZC_EXT), read(dut.M_EXT)
    unary = dict((ZCB_BASE | (ZCB_ZBB if read(dut.B_EXT) else {})).values()) if zc else {}
    for function, selector in [*((n, None) for n in range(7)), *((7, n) for n in range(8))] * 2:
        (rd, rs2), (a, b) = random.sample(range(8, 16), 2), operands()
        if selector is None:
            result = (a - b, a ^ b, a | b, a & b, None, None, a * b if zc and multiplier else None)[function]
        else:
            result = unary[selector](a) if selector in unary else None
        half = (
            0x8C01
            | function >> 2 << 12
            | rd - 8 << 7
            | function % 4 << 5
            | (rs2 - 8 if selector is None else selector) << 2
        )
        word = half << 16 | 1 if result is not None and random.getrandbits(1) else padded(half)
        add_case(program, word, (rd, rs2), (a, b), result)
    if zc:  # c.lbu, c.lhu and c.lh, into x9 from the address in x8
        program.add(*rv.li(9, 0x8182_8384), rv.sw(9, 0, DATA))
        for half, result in ((0x8004, 0x84), (0x8404, 0x8384), (0x8444, 0xFFFF_8384)):
            add_case(program, padded(half), (9, 8), (0, DATA), result)
        for half, result in ((0x8804, 0x8182_8355), (0x8C04, 0x8182_6655)):  # c.sb and c.sh
            program.add(*rv.li(9, 0x7766_6655), padded(half), rv.lw(9, 0, DATA))
            program.check(9, result, f"memory after {half:#x}")
    await System(dut).run(program, fetch_readiness=0.9)


@cocotb.test()
async def immediates_are_not_taken_for_bitmanip(dut):
    """Base instructions whose immediate holds the funct7 of a B instruction."""
    program, a = Program(), random.getrandbits(32) | 0x8080
    program.add(*rv.li(5, a), rv.sw(5, 0, DATA), rv.addi(6, 0, 1))

    def run(word, result):
        program.add(word)
        program.check(7, result, f"x7 after {word:#x}, with {a:#x} in x5 and in memory")

    immediates = {word >> 25: word >> 20 for word, _ in BITMANIP.values()}
    for immediate, funct3 in itertools.product(immediates.values(), (0, 2, 3, 4, 6, 7)):
        run(of_immediate(immediate, funct3), base_result(0, funct3, a, immediate, 0))
    loaded = {1: rv.signed(a, 16), 2: a, 4: a & 0xFF, 5: a & 0xFFFF}
    for word in {word & 0xFE00_7000: word for word, _ in BITMANIP.values()}.values():
        immediate, funct3, upper = word >> 20, rv.bits(word, 14, 12), word & ~0xFFF
        run(rv.lui(7, upper >> 12), upper)
        run(rv.auipc(7, upper >> 12), program.here + upper)
        program.add(rv.addi(8, 0, DATA - immediate))
        if funct3 in (1, 2):  # stores what is there already
            program.add(rv.s_type(Opcode.STORE, funct3, 5, 8, immediate))
        if funct3 in loaded:
            run(rv.i_type(Opcode.LOAD, funct3, 7, 8, immediate), loaded[funct3])
        if funct3 not in (2, 3):  # not taken
            program.add(rv.b_type(funct3, 0, 6 if funct3 in (5, 7) else 0, immediate & ~3))
    await System(dut).run(program)
