"""CVA6's instruction decoder, in a 32-bit configuration without the coprocessor interface."""

import random
from itertools import product

import cocotb

from common import riscv as rv
from common.riscv import MASK, Opcode, signed
from common.signals import drive, read, settle
from cva6.structs import EXCEPTION, ILLEGAL_INSTRUCTION, SCOREBOARD_ENTRY

USER, SUPERVISOR, MACHINE = 0, 1, 3
MODES = (USER, SUPERVISOR, MACHINE)
# The decoder's codes for functional units and operations.
LOAD, STORE, ALU, CONTROL_FLOW, MULTIPLIER, CSR = range(1, 7)
MRET, SRET, DRET, _, WFI, FENCE, FENCE_I, SFENCE_VMA, CSR_WRITE, CSR_READ, CSR_SET, CSR_CLEAR = range(23, 35)
REGISTER_OPS = {rv.add: 0, rv.sub: 1, rv.xor: 4, rv.or_: 5, rv.and_: 6, rv.sra: 7, rv.srl: 8, rv.sll: 9}
IMMEDIATE_OPS = {rv.addi: 0, rv.xori: 4, rv.ori: 5, rv.andi: 6, rv.slti: 21, rv.sltiu: 22}
BRANCHES = {rv.blt: 13, rv.bltu: 14, rv.bge: 15, rv.bgeu: 16, rv.beq: 17, rv.bne: 18}
LOADS = {rv.lw: 37, rv.lh: 40, rv.lhu: 41, rv.lb: 43, rv.lbu: 45}
STORES = {rv.sw: 39, rv.sh: 42, rv.sb: 44}
NONZERO = (1, 2, 4, 8, 16, 31)


class Decoder:
    def __init__(self, dut):
        self.dut = dut
        drive(dut, debug_req_i=0, pc_i=0x8000_0000, is_compressed_i=0, compressed_instr_i=0, is_illegal_i=0)
        drive(dut, branch_predict_i=0, ex_i=0, irq_i=0, irq_ctrl_i=0, fs_i=0, frm_i=0)

    async def check(self, word, wanted, mode=MACHINE, debug=0, tvm=0, tw=0, tsr=0):
        dut = self.dut
        drive(dut, instruction_i=word, priv_lvl_i=mode, debug_mode_i=debug, tvm_i=tvm, tw_i=tw, tsr_i=tsr)
        await settle()
        entry = SCOREBOARD_ENTRY.unpack(read(dut.instruction_o))
        for field, value in wanted.items():
            assert entry[field] == value, (
                f"{word:#010x} at privilege {mode} ({debug=}, {tvm=}, {tw=}, {tsr=}): "
                f"{field} is {entry[field]:#x}, expected {value:#x}"
            )

    async def legal(self, word, fu, op, fields=None, **state):
        await self.check(word, {"exception": 0, "valid": 0, "fu": fu, "op": op} | (fields or {}), **state)

    async def illegal(self, word, **state):
        wanted = {"exception": 1, "valid": 1, "cause": ILLEGAL_INSTRUCTION, "tval": word}
        await self.check(word, wanted, **state)

    async def system(self, word, allowed, op, fields=None, **state):
        await (self.legal(word, CSR, op, fields, **state) if allowed else self.illegal(word, **state))

    async def sfence(self, rs1, rd):
        for mode, tvm in product(MODES, (0, 1)):
            rs2 = random.choice((0, random.randrange(32)))
            allowed = rd == 0 and (mode == MACHINE or (mode == SUPERVISOR and not tvm))
            word, fields = rv.sfence_vma(rs1, rs2, rd), {"rs1": rs1, "rs2": rs2, "rd": 0}
            await self.system(word, allowed, SFENCE_VMA, fields, mode=mode, tvm=tvm)


def with_registers(word):
    """`word` with a non-zero rd, a non-zero rs1, and both."""
    return [word | register * place for register in NONZERO for place in (1 << 7, 1 << 15, 1 << 7 | 1 << 15)]


@cocotb.test()
async def sfence_takes_an_address(dut):
    decoder = Decoder(dut)
    for rs1 in range(1, 32):
        await decoder.sfence(rs1, rd=0)


@cocotb.test()
async def sfence_with_a_destination_is_illegal(dut):
    decoder = Decoder(dut)
    for rd in range(1, 32):
        await decoder.sfence(0, rd)
    for rd in NONZERO:
        await decoder.sfence(random.randrange(1, 32), rd)


@cocotb.test()
async def sfence_follows_privilege_and_tvm(dut):
    decoder = Decoder(dut)
    for _ in range(6):
        await decoder.sfence(0, rd=0)


@cocotb.test()
async def fences_ignore_reserved_fields(dut):
    decoder = Decoder(dut)
    fences = [*with_registers(rv.fence()), *(rv.fence(3, 3, mode) for mode in range(1, 16))]
    fence_is = [*with_registers(rv.FENCE_I), *(rv.FENCE_I | 1 << bit for bit in range(20, 32))]
    for op, words in ((FENCE, fences), (FENCE_I, fence_is)):
        for word, mode in product(words, MODES):
            await decoder.legal(word, CSR, op, {"rd": 0}, mode=mode)


@cocotb.test()
async def plain_fences_decode_and_their_neighbours_do_not(dut):
    decoder = Decoder(dut)
    for mode in MODES:
        await decoder.legal(rv.FENCE_I, CSR, FENCE_I, {"rd": 0}, mode=mode)
        for predecessor in range(16):
            await decoder.legal(
                rv.fence(predecessor, random.getrandbits(4)), CSR, FENCE, {"rd": 0}, mode=mode
            )
        for funct3, noise in product(range(2, 8), (0, random.getrandbits(32) & ~0x707F)):
            await decoder.illegal(rv.i_type(Opcode.MISC_MEM, funct3, 0, 0) | noise, mode=mode)


@cocotb.test()
async def dret_with_register_fields_is_illegal(dut):
    decoder = Decoder(dut)
    for word in with_registers(rv.DRET):
        await decoder.illegal(word, debug=1)


@cocotb.test()
async def dret_needs_debug_mode(dut):
    decoder = Decoder(dut)
    await decoder.legal(rv.DRET, CSR, DRET, debug=1)
    for word, mode in product([rv.DRET, *with_registers(rv.DRET)[:3]], MODES):
        await decoder.illegal(word, mode=mode)


@cocotb.test()
async def other_system_instructions_follow_privilege(dut):
    decoder = Decoder(dut)
    for mode, tw, tsr in product(MODES, (0, 1), (0, 1)):
        state = {"mode": mode, "tw": tw, "tsr": tsr, "tvm": random.getrandbits(1)}
        await decoder.check(rv.ECALL, {"exception": 1, "cause": 8 + mode}, **state)
        await decoder.check(rv.EBREAK, {"exception": 1, "cause": 3}, **state)
        await decoder.system(rv.MRET, mode == MACHINE, MRET, **state)
        await decoder.system(rv.SRET, mode == MACHINE or (mode == SUPERVISOR and not tsr), SRET, **state)
        await decoder.system(rv.WFI, mode == MACHINE or (mode == SUPERVISOR and not tw), WFI, **state)


@cocotb.test()
async def malformed_system_instructions_are_illegal(dut):
    decoder = Decoder(dut)
    words = [
        each for word in (rv.ECALL, rv.EBREAK, rv.MRET, rv.SRET, rv.WFI) for each in with_registers(word)
    ]
    words += [rv.sfence_vma(0, 7) ^ 1 << bit for bit in (14, *range(25, 32))]
    for word in words:
        await decoder.illegal(word, debug=random.getrandbits(1))


@cocotb.test()
async def unprivileged_instructions_decode(dut):
    decoder = Decoder(dut)
    for mode in MODES * 2:
        rd, rs1, rs2 = random.sample(range(1, 32), 3)
        imm = signed(random.getrandbits(12), 12) & MASK
        r_fields = {"rd": rd, "rs1": rs1, "rs2": rs2, "use_imm": 0}
        i_fields = {"rd": rd, "rs1": rs1, "result": imm, "use_imm": 1}
        s_fields = {"rd": 0, "rs1": rs1, "rs2": rs2, "result": imm}
        groups = (
            (ALU, REGISTER_OPS, (rd, rs1, rs2), r_fields),
            (MULTIPLIER, {rv.mul: 68, rv.div: 73}, (rd, rs1, rs2), r_fields),
            (ALU, IMMEDIATE_OPS, (rd, rs1, imm), i_fields),
            (LOAD, LOADS, (rd, rs1, imm), i_fields),
            (STORE, STORES, (rs2, rs1, imm), s_fields),
            (CONTROL_FLOW, BRANCHES, (rs1, rs2, imm & ~1), s_fields | {"result": imm & ~1}),
            (CONTROL_FLOW, {rv.jalr: 19}, (rd, rs1, imm), i_fields),
            (CSR, {rv.csrrw: CSR_WRITE, rv.csrrs: CSR_SET, rv.csrrc: CSR_CLEAR}, (rd, imm, rs1), i_fields),
            (CSR, {rv.csrrwi: CSR_WRITE, rv.csrrsi: CSR_SET}, (rd, imm, rs1), i_fields | {"use_zimm": 1}),
            (CSR, {rv.csrrs: CSR_READ, rv.csrrci: CSR_READ}, (rd, imm, 0), i_fields | {"rs1": 0}),
        )
        for fu, ops, operands, fields in groups:
            for encode, op in ops.items():
                await decoder.legal(encode(*operands), fu, op, fields, mode=mode)
        await decoder.illegal(0xFFFF_FFFF, mode=mode)


@cocotb.test()
async def fetch_faults_come_first(dut):
    decoder = Decoder(dut)
    dut.ex_i.value = EXCEPTION.pack(cause=12, tval=0x1234, valid=1)
    for word in (rv.sfence_vma(1, 2, 3), rv.fence(rd=1), rv.DRET, rv.NOP):
        await decoder.check(word, {"exception": 1, "cause": 12, "tval": 0x1234})
