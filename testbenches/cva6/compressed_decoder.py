"""CVA6's compressed-instruction expander, in a 32-bit configuration with single-precision floating point."""

import random
from functools import partial

import cocotb

from common import riscv as rv
from common.riscv import Opcode, bits, signed
from common.signals import expect, settle

SP = 2
flw, fsw = partial(rv.i_type, Opcode.LOAD_FP, 2), partial(rv.s_type, Opcode.STORE_FP, 2)
fld, fsd = partial(rv.i_type, Opcode.LOAD_FP, 3), partial(rv.s_type, Opcode.STORE_FP, 3)


def immediate(half, *places):
    """Bits 12, 11 and so on of `half` go to `places`. None skips a bit."""
    return sum((half >> 12 - index & 1) << place for index, place in enumerate(places) if place is not None)


def expand(quadrant, funct3, half):
    """The instruction that `half` stands for, "illegal", or None where this unit has a free choice."""
    skip = (None,)
    rd, rs2 = bits(half, 11, 7), bits(half, 6, 2)
    short1, short2 = 8 + rd % 8, 8 + rs2 % 8
    imm = signed(bits(half, 12, 12) << 5 | rs2, 6)
    jump = signed(immediate(half, 11, 4, 9, 8, 10, 6, 7, 3, 2, 1, 5), 12)
    match quadrant, funct3:
        case 0, 0:
            offset = immediate(half, 5, 4, 9, 8, 7, 6, 2, 3)
            return rv.addi(short2, SP, offset) if offset else "illegal"
        case 0, 4:
            return "illegal"
        case 0, 1 | 5:
            return (fld, fsd)[funct3 >> 2](short2, short1, immediate(half, 5, 4, 3, *skip * 3, 7, 6))
        case 0, _:
            encode = {2: rv.lw, 3: flw, 6: rv.sw, 7: fsw}[funct3]
            return encode(short2, short1, immediate(half, 5, 4, 3, *skip * 3, 2, 6))
        case 1, 0 | 2:
            return rv.addi(rd, 0 if funct3 else rd, imm)
        case 1, 1 | 5:
            return rv.jal(int(funct3 == 1), jump)
        case 1, 3:
            step = signed(immediate(half, 9, *skip * 5, 4, 6, 8, 7, 5), 10)
            return "illegal" if not imm else rv.addi(SP, SP, step) if rd == SP else rv.lui(rd, imm)
        case 1, 4 if rd >> 3 == 2:
            return rv.andi(short1, short1, imm)
        case (1, 4) | (2, 0) if imm < 0:  # RV64 only; the main decoder may be the one to refuse these
            return None
        case 1, 4 if rd >> 3 == 3:
            return (rv.sub, rv.xor, rv.or_, rv.and_)[rs2 >> 3](short1, short1, short2)
        case 1, 4:
            return (rv.srli, rv.srai)[rd >> 3](short1, short1, imm)
        case 1, _:
            offset = signed(immediate(half, 8, 4, 3, *skip * 3, 7, 6, 2, 1, 5), 9)
            return (rv.beq, rv.bne)[funct3 & 1](short1, 0, offset)
        case 2, 0:
            return rv.slli(rd, rd, imm)
        case 2, 1:
            return fld(rd, SP, immediate(half, 5, *skip * 5, 4, 3, 8, 7, 6))
        case 2, 5:
            return fsd(rs2, SP, immediate(half, 5, 4, 3, 8, 7, 6))
        case 2, 2 if rd == 0:
            return "illegal"
        case 2, 2 | 3:
            return (rv.lw, flw)[funct3 & 1](rd, SP, immediate(half, 5, *skip * 5, 4, 3, 2, 7, 6))
        case 2, 4 if rs2:
            return rv.add(rd, rd if imm < 0 else 0, rs2)
        case 2, 4:
            return rv.jalr(int(imm < 0), rd) if rd else rv.EBREAK if imm < 0 else "illegal"
        case 2, _:
            return (rv.sw, fsw)[funct3 & 1](rs2, SP, immediate(half, 5, 4, 3, 2, 7, 6))


async def check_format(dut, quadrant, funct3, samples):
    single_bits = [1 << bit for bit in range(11)]
    for operands in [0, 0x7FF, 0x441, *single_bits, *random.sample(range(0x800), samples)]:
        half = funct3 << 13 | operands << 2 | quadrant
        wanted = expand(quadrant, funct3, half)
        if wanted is None:
            continue
        dut.instr_i.value = random.getrandbits(16) << 16 | half
        await settle()
        expect(dut.is_compressed_o, 1, f"{half:#06x}")
        expect(dut.illegal_instr_o, int(wanted == "illegal"), f"{half:#06x}")
        if wanted != "illegal":
            expect(dut.instr_o, wanted, f"{half:#06x}")


@cocotb.test()
async def c_flw_expands(dut):
    await check_format(dut, 0, 3, 100)


@cocotb.test()
async def c_fsw_expands(dut):
    await check_format(dut, 0, 7, 100)


@cocotb.test()
async def c_flwsp_expands(dut):
    await check_format(dut, 2, 3, 100)


@cocotb.test()
async def c_fswsp_expands(dut):
    await check_format(dut, 2, 7, 100)


@cocotb.test()
async def integer_instructions_expand(dut):
    for quadrant, funct3s in enumerate((range(0, 8, 2), range(8), range(0, 8, 2))):
        for funct3 in funct3s:
            await check_format(dut, quadrant, funct3, 120 if funct3 == 4 and quadrant else 30)


@cocotb.test()
async def double_precision_instructions_expand(dut):
    for quadrant in (0, 2):
        for funct3 in (1, 5):
            await check_format(dut, quadrant, funct3, 30)


@cocotb.test()
async def full_size_instructions_pass_through(dut):
    for _ in range(100):
        word = random.getrandbits(32) | 3
        dut.instr_i.value = word
        await settle()
        expect(dut.instr_o, word)
        expect(dut.is_compressed_o, 0, f"{word:#010x}")
        expect(dut.illegal_instr_o, 0, f"{word:#010x}")
