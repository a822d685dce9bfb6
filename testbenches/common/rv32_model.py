"""An RV32I interpreter and a random program generator, for tests that run on a whole core.

Programs start at address 0, and end with a store to EXIT. What a core did is judged by its stores.
"""

import random

from common import riscv as rv
from common.memory import Memory
from common.riscv import MASK, Opcode, bits, signed

DATA = 0x10000  # 64 bytes that random programs load from and store to
RESULTS = DATA + 0x100
EXIT = DATA + 0x7FC
BASE = 15  # the register that holds DATA; RV32E has it too


def report(register):
    """Make a register's value visible, as a store."""
    return rv.sw(register, BASE, RESULTS - DATA)


def reported(memory):
    return [store.data for store in memory.stores if store.address == RESULTS]


def has_exited(memory):
    return bool(memory.stores) and memory.stores[-1].address == EXIT


PROLOGUE = [rv.lui(BASE, DATA >> 12)]
EPILOGUE = [rv.sw(BASE, BASE, EXIT - DATA), rv.jal(0, 0)]


def loaded(body):
    """A memory that holds `body` as a whole program, and some data."""
    memory = Memory()
    memory.load(0, [*PROLOGUE, *body, *EPILOGUE])
    memory.load(DATA, [0x9E3779B9 * n & MASK for n in range(1, 17)])
    return memory


def _alu(funct3, alternate, a, b):
    shift = b & 31
    return (
        a - b if alternate else a + b,
        a << shift,
        int(signed(a) < signed(b)),
        int(a < b),
        a ^ b,
        (signed(a) if alternate else a) >> shift,
        a | b,
        a & b,
    )[funct3]


def _step(word, pc, x, memory):
    """Execute one instruction. Returns the value for rd, or None, and the next pc."""
    funct3, a, b = bits(word, 14, 12), x[bits(word, 19, 15)], x[bits(word, 24, 20)]
    imm = signed(word) >> 20
    store_offset = imm & ~31 | bits(word, 11, 7)
    match word & 0x7F:
        case Opcode.LUI:
            return word & ~0xFFF, pc + 4
        case Opcode.AUIPC:
            return pc + (word & ~0xFFF), pc + 4
        case Opcode.OP:
            return _alu(funct3, bits(word, 30, 30), a, b), pc + 4
        case Opcode.OP_IMM:
            return _alu(funct3, funct3 == 5 and bits(word, 30, 30), a, imm & MASK), pc + 4
        case Opcode.JAL:
            return pc + 4, pc + (imm >> 11 << 20 | word & 0xFF000 | (imm & 1) << 11 | imm & 0x7FE)
        case Opcode.JALR:
            return pc + 4, a + imm & ~1
        case Opcode.BRANCH:
            holds = {0: a == b, 4: signed(a) < signed(b), 6: a < b}[funct3 & 6] != funct3 & 1
            offset = store_offset & ~0x801 | (store_offset & 1) << 11
            return None, pc + (offset if holds else 4)
        case Opcode.LOAD:
            address, width = a + imm & MASK, 8 << (funct3 & 3)
            value = bits(memory.read(address) >> address % 4 * 8, width - 1, 0)
            return value if funct3 & 4 else signed(value, width), pc + 4
        case Opcode.STORE:
            address = a + store_offset & MASK
            memory.write(address, b << address % 4 * 8, (1, 3, 15)[funct3] << address % 4)
            return None, pc + 4
        case Opcode.MISC_MEM:
            return None, pc + 4
    raise ValueError(f"{word:#010x} at {pc:#x} is not an instruction that the model knows")


def expected_stores(body, limit=10_000):
    memory, x, pc = loaded(body), [0] * 32, 0
    for _ in range(limit):
        word = memory.read(pc)
        value, pc = _step(word, pc, x, memory)
        if value is not None and bits(word, 11, 7):
            x[bits(word, 11, 7)] = value & MASK
        if has_exited(memory):
            return memory.stores
    raise ValueError(f"the program does not exit within {limit} instructions")


def expect_stores(memory, body):
    """Compare a core's stores with the model's."""
    __tracebackhide__ = True
    wanted = expected_stores(body)
    for index, (seen, store) in enumerate(zip(memory.stores, wanted, strict=False)):
        assert seen == store, f"store {index} is {seen}, expected {store}"
    assert len(memory.stores) == len(wanted), f"{len(memory.stores)} stores, expected {len(wanted)}"


def random_body(registers, max_shift=31):
    """Every RV32I computation, load, store, jump and branch once, in random order, each result reported.

    Only `registers` are read, and they are set first. `max_shift` bounds the immediate shift amounts.
    """

    def any_register():
        return random.choice(registers)

    def computed(encode, *operands):
        rd = any_register()
        return [encode(rd, *operands), report(rd)]

    def data_offset(size):
        return random.randrange(0, 64, size)

    steps = []
    for encode in (rv.add, rv.sub, rv.sll, rv.slt, rv.sltu, rv.xor, rv.srl, rv.sra, rv.or_, rv.and_):
        steps.append(computed(encode, any_register(), any_register()))
    for encode in (rv.addi, rv.slti, rv.sltiu, rv.xori, rv.ori, rv.andi):
        steps.append(computed(encode, any_register(), random.getrandbits(12)))
    for encode in (rv.slli, rv.srli, rv.srai):
        steps.append(computed(encode, any_register(), random.randint(0, max_shift)))
    for encode in (rv.lui, rv.auipc):
        steps.append(computed(encode, random.getrandbits(20)))
    for encode, size in ((rv.lb, 1), (rv.lbu, 1), (rv.lh, 2), (rv.lhu, 2), (rv.lw, 4)):
        steps.append(computed(encode, BASE, data_offset(size)))
    for encode, size in ((rv.sb, 1), (rv.sh, 2), (rv.sw, 4)):
        steps.append([encode(any_register(), BASE, data_offset(size))])
    for encode in (rv.beq, rv.bne, rv.blt, rv.bge, rv.bltu, rv.bgeu):
        steps.append([encode(any_register(), any_register(), 8), report(BASE)])
    link = any_register()
    steps.append([rv.jal(link, 8), report(BASE), report(link)])
    steps.append([rv.auipc(link, 0), rv.jalr(link, link, 12), report(BASE), report(link)])
    random.shuffle(steps)
    setup = [rv.li(register, random.getrandbits(32)) for register in registers]
    return [word for step in setup + steps for word in step]
