"""SERV's register-file RAM, at any width, with or without CSR slots."""

import random

import cocotb
from cocotb.handle import ArrayObject, HierarchyArrayObject, HierarchyObject

from common.signals import drive, expect, settle, start_clock


class Ram:
    def __init__(self, dut):
        self.dut = dut
        self.width = len(dut.i_wdata)
        self.ones = (1 << self.width) - 1
        self.x0 = range(32 // self.width)
        self.others = range(len(self.x0), len(self.x0) * (32 + int(dut.csr_regs.value)))
        # Past the registers: the last word, and those that a decoder with too few bits takes for x0.
        depth = int(dut.depth.value)
        probes = {depth - 1, *(1 << bit for bit in range(len(dut.i_raddr)))}
        self.spare = sorted(address for address in probes if self.others.stop <= address < depth)
        self.words = {}
        start_clock(dut.i_clk)

    async def cycle(self, source, target, data, write=1):
        dut = self.dut
        drive(dut, i_raddr=source, i_waddr=target, i_wdata=data, i_wen=write)
        await dut.i_clk.rising_edge
        await settle()
        # The answer belongs to the address at the edge, so the next address must not disturb it.
        dut.i_raddr.value = random.choice(self.others if source in self.x0 else self.x0)
        await dut.i_clk.falling_edge
        await settle()
        wanted = 0 if source in self.x0 else self.words.get(source)
        if wanted is not None:
            expect(dut.o_rdata, wanted, f"address {source}, in register {source // len(self.x0)}")
        if write:
            self.words[target] = data


def memories(scope):
    """Every array of words, whatever a fix calls it."""
    for child in scope:
        if isinstance(child, HierarchyObject | HierarchyArrayObject):
            yield from memories(child)
        elif isinstance(child, ArrayObject) and len(child) >= 31 and not child.is_const:
            yield child


@cocotb.test()
async def cleared_ram_reads_zero(dut):
    ram = Ram(dut)
    ram.words = dict.fromkeys(ram.others, 0)
    for address in (*ram.x0, *ram.others):
        await ram.cycle(address, 0, 0, write=0)


@cocotb.test()
async def x0_reads_zero_from_power_up(dut):
    # The target's RAM cannot be initialised, so undo whatever an initial block did.
    await settle()
    for word in (word for memory in memories(dut) for word in memory):
        word.value = 2 ** len(word) - 1
    ram = Ram(dut)
    for address in ram.x0:
        await ram.cycle(address, 0, 0, write=0)


@cocotb.test()
async def x0_reads_zero_after_writes(dut):
    ram = Ram(dut)
    other = ram.others[0]
    for address in ram.x0:
        await ram.cycle(address, address, ram.ones)
    await ram.cycle(0, other, ram.ones)
    for address in ram.x0:
        await ram.cycle(address, 0, 0, write=0)
        await ram.cycle(other, 0, 0, write=0)


@cocotb.test()
async def other_registers_hold_their_data(dut):
    ram = Ram(dut)
    addresses = [*ram.others, *ram.spare]
    for address in addresses:
        await ram.cycle(address, address, random.randint(1, ram.ones))
    for address in addresses:
        await ram.cycle(address, address, ram.words[address] ^ ram.ones, write=random.getrandbits(1))


@cocotb.test()
async def random_reads_and_writes(dut):
    ram = Ram(dut)
    addresses = [ram.others[0], ram.others[-1], *random.sample(ram.others, 4)]
    for _ in range(150):
        target = random.choice([*addresses, random.choice(ram.x0)])
        data = random.getrandbits(ram.width)
        await ram.cycle(random.choice(addresses), target, data, write=random.getrandbits(1))
