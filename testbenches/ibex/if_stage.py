"""ibex_if_stage with its prefetch buffer: what reaches the decoder, and with which fetch error."""

import random
from collections import deque
from itertools import product

import cocotb

from common.memory import Memory
from common.riscv import NOP, addi
from common.signals import drive, expect, read, reset, settle, start_clock, tick

PC_JUMP = 1
OFFSETS = range(0, 16, 2)
_QUIET = """
    boot_addr_i req_i instr_gnt_i instr_rvalid_i instr_rdata_i instr_bus_err_i ic_scr_key_valid_i
    pmp_err_if_i pmp_err_if_plus2_i instr_valid_clear_i pc_set_i nt_branch_mispredict_i nt_branch_addr_i
    exc_pc_mux_i exc_cause dummy_instr_en_i dummy_instr_mask_i dummy_instr_seed_en_i dummy_instr_seed_i
    icache_enable_i icache_inval_i branch_target_ex_i csr_mepc_i csr_depc_i csr_mtvec_i id_in_ready_i
"""


class Fetcher:
    def __init__(self, dut):
        self.dut = dut
        self.memory = Memory(fill=NOP)
        self.responses = deque()
        self.denied = set()  # halfwords that PMP refuses
        self.broken = set()  # words that answer with a bus error
        self.page = random.getrandbits(15) << 16

    @classmethod
    async def start(cls, dut):
        drive(dut, pc_mux_i=PC_JUMP, **dict.fromkeys(_QUIET.split(), 0))
        start_clock(dut.clk_i)
        await reset(dut.clk_i, dut.rst_ni, active=0)
        return cls(dut)

    def fresh_address(self, offset):
        self.page += 0x400
        return self.page + offset

    def place(self, address, size):
        """Put a random ADDI or C.LI in memory, and return it as the decoder should see it."""
        rd, immediate = random.randint(1, 31), random.getrandbits(5)
        full = addi(rd, 0, immediate)
        self.memory.load(address, [full if size == 4 else 0x4001 | rd << 7 | immediate << 2 | NOP << 16])
        return full

    async def cycle(self, ready):
        dut = self.dut
        answered = self.responses.popleft() if self.responses and random.random() < 0.7 else None
        drive(dut, instr_rvalid_i=int(answered is not None), instr_bus_err_i=int(answered in self.broken))
        drive(dut, instr_rdata_i=random.getrandbits(32) if answered is None else self.memory.read(answered))
        drive(dut, id_in_ready_i=int(ready), instr_valid_clear_i=1)
        await settle()
        pc = read(dut.pc_if_o)
        granted = read(dut.instr_req_o) and random.random() < 0.8
        drive(dut, pmp_err_if_i=int(pc in self.denied), pmp_err_if_plus2_i=int(pc + 2 in self.denied))
        drive(dut, instr_gnt_i=int(granted))
        if granted:
            self.responses.append(read(dut.instr_addr_o))
        await tick(dut.clk_i)

    async def jump(self, address):
        drive(self.dut, req_i=1, pc_set_i=1, branch_target_ex_i=address)
        await self.cycle(ready=False)
        drive(self.dut, pc_set_i=0)

    async def take(self, address):
        for _ in range(60):
            await self.cycle(ready=random.random() < 0.8)
            if read(self.dut.instr_valid_id_o):
                expect(self.dut.pc_id_o, address)
                return
        raise AssertionError(f"the instruction at {address:#x} never arrives")

    async def check(self, offset, size, faulting_half, denied=(), broken=()):
        """Reach one instruction by a jump or from the one before. Faults are byte offsets from it."""
        dut, address = self.dut, self.fresh_address(offset)
        lead_in = 2 if not broken and random.random() < 0.3 else 0
        self.place(address - 2, 2)
        instruction = self.place(address, size)
        self.denied = {address + each for each in denied}
        self.broken = {address + each & ~3 for each in broken}
        await self.jump(address - lead_in)
        if lead_in:
            await self.take(address - lead_in)
        await self.take(address)
        context = f"{size} bytes at {address:#x}, PMP faults at offsets {denied}, bus errors at {broken}"
        expect(dut.instr_fetch_err_o, faulting_half is not None, context)
        if faulting_half is None:
            expect(dut.instr_rdata_id_o, instruction, context)
        else:
            expect(dut.instr_fetch_err_plus2_o, faulting_half, context)


@cocotb.test()
async def straddling_instruction_faults_on_its_second_half(dut):
    fetcher = await Fetcher.start(dut)
    for offset in [*OFFSETS[1::2]] * 3:
        await fetcher.check(offset, 4, faulting_half=1, denied=[2])


@cocotb.test()
async def aligned_instruction_ignores_the_second_check(dut):
    fetcher = await Fetcher.start(dut)
    for offset in OFFSETS[::2]:
        await fetcher.check(offset, 4, faulting_half=None, denied=[2])
        await fetcher.check(offset, 4, faulting_half=0, denied=[2], broken=[0])


@cocotb.test()
async def compressed_instruction_ignores_the_second_check(dut):
    fetcher = await Fetcher.start(dut)
    for offset in OFFSETS:
        await fetcher.check(offset, 2, faulting_half=None, denied=[2])
        await fetcher.check(offset, 2, faulting_half=0, denied=[2], broken=[0])


@cocotb.test()
async def first_half_fault_comes_first(dut):
    fetcher = await Fetcher.start(dut)
    for offset, size, denied in product(OFFSETS[:4], (2, 4), ([0], [0, 2])):
        await fetcher.check(offset, size, faulting_half=0, denied=denied)
    for offset in (2, 6):
        await fetcher.check(offset, 4, faulting_half=0, denied=[0], broken=[2])


@cocotb.test()
async def bus_errors_name_their_half(dut):
    fetcher = await Fetcher.start(dut)
    for offset, size in product(OFFSETS[:4], (2, 4)):
        await fetcher.check(offset, size, faulting_half=0, broken=[0])
    for offset in (2, 6):
        await fetcher.check(offset, 4, faulting_half=1, broken=[2])
        await fetcher.check(offset, 2, faulting_half=None, broken=[2])


@cocotb.test()
async def mixed_instructions_arrive_in_order(dut):
    fetcher = await Fetcher.start(dut)
    for offset in OFFSETS:
        start = address = fetcher.fresh_address(offset)
        program = []
        for size in random.choices((2, 4), k=12):
            program.append((address, size, fetcher.place(address, size)))
            address += size
        await fetcher.jump(start)
        for address, size, instruction in program:
            await fetcher.take(address)
            expect(dut.instr_fetch_err_o, 0)
            expect(dut.instr_rdata_id_o, instruction)
            expect(dut.instr_is_compressed_id_o, size == 2)
