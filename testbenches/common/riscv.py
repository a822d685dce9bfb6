"""RISC-V instruction encoders: RV32I, M, Zicsr and the privileged instructions.

Operands are in assembly order, except that loads, stores and `jalr` take the base before the offset:
`lw(rd, base, offset)`, `sw(source, base, offset)`. Branch and jump offsets are in bytes from the instruction.
"""

from enum import IntEnum
from functools import partial

MASK = 0xFFFF_FFFF


class Opcode(IntEnum):
    LOAD = 0x03
    LOAD_FP = 0x07
    MISC_MEM = 0x0F
    OP_IMM = 0x13
    AUIPC = 0x17
    OP_IMM_32 = 0x1B
    STORE = 0x23
    STORE_FP = 0x27
    AMO = 0x2F
    OP = 0x33
    LUI = 0x37
    OP_32 = 0x3B
    BRANCH = 0x63
    JALR = 0x67
    JAL = 0x6F
    SYSTEM = 0x73


class Csr(IntEnum):
    SSTATUS = 0x100
    SATP = 0x180
    MSTATUS = 0x300
    MISA = 0x301
    MEDELEG = 0x302
    MIDELEG = 0x303
    MIE = 0x304
    MTVEC = 0x305
    MCOUNTEREN = 0x306
    MSTATUSH = 0x310
    MCOUNTINHIBIT = 0x320
    MHPMEVENT3 = 0x323
    MSCRATCH = 0x340
    MEPC = 0x341
    MCAUSE = 0x342
    MTVAL = 0x343
    MIP = 0x344
    PMPCFG0 = 0x3A0
    PMPADDR0 = 0x3B0
    MSECCFG = 0x747
    TSELECT = 0x7A0
    TDATA1 = 0x7A1
    TDATA2 = 0x7A2
    TDATA3 = 0x7A3
    TINFO = 0x7A4
    DCSR = 0x7B0
    DPC = 0x7B1
    DSCRATCH0 = 0x7B2
    DSCRATCH1 = 0x7B3
    MCYCLE = 0xB00
    MINSTRET = 0xB02
    MHPMCOUNTER3 = 0xB03
    MCYCLEH = 0xB80
    MINSTRETH = 0xB82
    MHPMCOUNTER3H = 0xB83
    CYCLE = 0xC00
    INSTRET = 0xC02
    CYCLEH = 0xC80
    INSTRETH = 0xC82
    MVENDORID = 0xF11
    MARCHID = 0xF12
    MIMPID = 0xF13
    MHARTID = 0xF14


def bits(value, high, low):
    return value >> low & (1 << high - low + 1) - 1


def signed(value, width=32):
    value &= (1 << width) - 1
    return value - (value >> width - 1 << width)


def r_type(opcode, funct3, funct7, rd, rs1, rs2):
    return funct7 << 25 | rs2 << 20 | rs1 << 15 | funct3 << 12 | rd << 7 | opcode


def i_type(opcode, funct3, rd, rs1, imm=0):
    return bits(imm, 11, 0) << 20 | rs1 << 15 | funct3 << 12 | rd << 7 | opcode


def s_type(opcode, funct3, rs2, rs1, imm=0):
    return r_type(opcode, funct3, bits(imm, 11, 5), bits(imm, 4, 0), rs1, rs2)


def b_type(funct3, rs1, rs2, offset):
    imm = bits(offset, 12, 12) << 11 | offset & 0x7FE | bits(offset, 11, 11)
    return s_type(Opcode.BRANCH, funct3, rs2, rs1, imm)


def u_type(opcode, rd, imm20):
    return bits(imm20, 19, 0) << 12 | rd << 7 | opcode


def jal(rd, offset):
    imm20 = bits(offset, 20, 20) << 19 | bits(offset, 10, 1) << 9 | bits(offset, 11, 11) << 8
    return u_type(Opcode.JAL, rd, imm20 | bits(offset, 19, 12))


def _csr_access(funct3, rd, csr, source):
    return i_type(Opcode.SYSTEM, funct3, rd, source, csr)


lui = partial(u_type, Opcode.LUI)
auipc = partial(u_type, Opcode.AUIPC)
jalr = partial(i_type, Opcode.JALR, 0)
beq, bne, blt, bge, bltu, bgeu = (partial(b_type, funct3) for funct3 in (0, 1, 4, 5, 6, 7))
lb, lh, lw, lbu, lhu = (partial(i_type, Opcode.LOAD, funct3) for funct3 in (0, 1, 2, 4, 5))
sb, sh, sw = (partial(s_type, Opcode.STORE, funct3) for funct3 in range(3))
addi, slti, sltiu, xori, ori, andi = (partial(i_type, Opcode.OP_IMM, funct3) for funct3 in (0, 2, 3, 4, 6, 7))
slli, srli, srai = (partial(r_type, Opcode.OP_IMM, *functs) for functs in ((1, 0), (5, 0), (5, 0x20)))
add, sll, slt, sltu, xor, srl, or_, and_ = (partial(r_type, Opcode.OP, funct3, 0) for funct3 in range(8))
sub, sra = (partial(r_type, Opcode.OP, funct3, 0x20) for funct3 in (0, 5))
mul, mulh, mulhsu, mulhu, div, divu, rem, remu = (partial(r_type, Opcode.OP, n, 1) for n in range(8))
csrrw, csrrs, csrrc, csrrwi, csrrsi, csrrci = (partial(_csr_access, funct3) for funct3 in (1, 2, 3, 5, 6, 7))

NOP = addi(0, 0, 0)
ECALL, EBREAK, SRET, WFI, MRET, DRET = (
    i_type(Opcode.SYSTEM, 0, 0, 0, funct12) for funct12 in (0x000, 0x001, 0x102, 0x105, 0x302, 0x7B2)
)
FENCE_I = i_type(Opcode.MISC_MEM, 1, 0, 0)


def fence(predecessor=0xF, successor=0xF, mode=0, rd=0, rs1=0):
    return i_type(Opcode.MISC_MEM, 0, rd, rs1, mode << 8 | predecessor << 4 | successor)


def sfence_vma(rs1=0, rs2=0, rd=0):
    return r_type(Opcode.SYSTEM, 0, 0x09, rd, rs1, rs2)


def csrr(rd, csr):
    return csrrs(rd, csr, 0)


def csrw(csr, rs1):
    return csrrw(0, csr, rs1)


def li(rd, value):
    """Load a 32-bit constant. Always two instructions, so that addresses are easy to count."""
    return [lui(rd, value + 0x800 >> 12), addi(rd, rd, value)]
