"""Which words a PicoRV32 build executes, and the words that lie one bit away from them."""

from common import riscv as rv
from common.riscv import Opcode, bits
from picorv32.core import CUSTOM_0, GETQ, MASKIRQ, RETIRQ, SETQ, TIMER, WAITIRQ, has

LOW_COUNTERS = (0xC00, 0xC01, 0xC02)  # cycle, time and instret
COUNTERS = (*LOW_COUNTERS, *(each | 0x80 for each in LOW_COUNTERS))
RV32I_OPCODES = (0x03, 0x0F, 0x13, 0x17, 0x23, 0x33, 0x37, 0x63, 0x67, 0x6F, 0x73)
REGISTER_OPERATIONS = (rv.add, rv.sub, rv.sll, rv.slt, rv.sltu, rv.xor, rv.srl, rv.sra, rv.or_, rv.and_)
IMMEDIATE_SHIFTS = (rv.slli, rv.srli, rv.srai)
C_EBREAK = 0x9002


def custom(funct7, rd=0, rs1=0):
    return rv.r_type(CUSTOM_0, 0, funct7, rd, rs1, 0)


def counters(dut):
    if not has(dut, "ENABLE_COUNTERS"):
        return ()
    return COUNTERS if has(dut, "ENABLE_COUNTERS64") else LOW_COUNTERS


def interrupt_instructions(dut):
    functs = [RETIRQ, MASKIRQ, WAITIRQ]
    functs += [GETQ, SETQ] * has(dut, "ENABLE_IRQ_QREGS") + [TIMER] * has(dut, "ENABLE_IRQ_TIMER")
    return functs if has(dut, "ENABLE_IRQ") else []


def is_unknown(dut, word):
    """True only where that is certain: compressed words, loads, jumps and the like are not examined."""
    opcode, funct3, funct7 = bits(word, 6, 0), bits(word, 14, 12), bits(word, 31, 25)
    if word & 3 != 3:
        return not has(dut, "COMPRESSED_ISA")
    if opcode == Opcode.OP and funct7 == 1:
        return not any(has(dut, f"ENABLE_{unit}") for unit in ("MUL", "FAST_MUL", "DIV"))
    if opcode == Opcode.OP or (opcode == Opcode.OP_IMM and funct3 in (1, 5)):
        return funct7 not in ((0, 0x20) if funct3 in (0, 5) else (0,))
    if opcode == Opcode.SYSTEM:
        is_counter_read = any(word == rv.csrr(bits(word, 11, 7), each) for each in counters(dut))
        return not is_counter_read and word not in (rv.ECALL, rv.EBREAK)
    if opcode == CUSTOM_0:
        return funct7 not in interrupt_instructions(dut)
    return opcode not in RV32I_OPCODES


def optional_instructions():
    """Those that a parameter can take away."""
    return [rv.csrr(1, each) for each in COUNTERS] + [custom(funct7) for funct7 in range(TIMER + 1)]


def near_misses(dut, words):
    """The unknown ones among `words`, and among the neighbours of the others."""
    neighbours = {word ^ 1 << bit for word in words if not is_unknown(dut, word) for bit in range(32)}
    return [each for each in sorted({*words, *neighbours}) if is_unknown(dut, each)]
