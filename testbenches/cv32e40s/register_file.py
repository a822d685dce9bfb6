"""The CV32E40S register file, whose x0 is a real register for dummy instructions only."""

import random

import cocotb
from cocotb.triggers import Timer

from common.signals import PERIOD_NS, drive, expect, reset, settle, start_clock, tick

ZERO = 0x2A << 32  # with its check bits
LONG_WAIT = 1100  # cycles


class RegisterFile:
    def __init__(self, dut):
        self.dut = dut
        start_clock(dut.clk)

    async def reset(self):
        drive(self.dut, dummy_instr_id_i=0, dummy_instr_wb_i=0, write=0)
        drive(self.dut, address_a=0, address_b=0, write_address=0, write_data=0)
        await reset(self.dut.clk, self.dut.rst_n, active=0)
        self.words = [ZERO] * 32

    async def cycle(self, reads, target, *, write, dummy_reads, dummy_writes):
        data = random.getrandbits(38)
        drive(self.dut, address_a=reads[0], address_b=reads[1], dummy_instr_id_i=dummy_reads)
        drive(self.dut, write=write, write_address=target, write_data=data, dummy_instr_wb_i=dummy_writes)
        await settle()
        self.check(reads, dummy_reads)
        if write and (target or dummy_writes):
            self.words[target] = data
        await self.dut.clk.rising_edge
        await settle()
        self.check(reads, dummy_reads)
        await self.dut.clk.falling_edge

    def check(self, reads, dummy_reads):
        for port, address in zip((self.dut.data_a, self.dut.data_b), reads, strict=True):
            wanted = self.words[address] if address or dummy_reads else ZERO
            expect(port, wanted, f"x{address} read by a {'dummy' if dummy_reads else 'real'} instruction")


def coin():
    return random.getrandbits(1)


def often_x0():
    return random.randrange(32) * coin()


@cocotb.test()
async def dummy_x0_survives_until_the_next_dummy_write(dut):
    registers = RegisterFile(dut)
    await registers.reset()
    await registers.cycle((0, 0), 0, write=1, dummy_reads=1, dummy_writes=1)
    for _ in range(20):
        await registers.cycle((0, 0), 0, write=0, dummy_reads=1, dummy_writes=0)
    dut.dummy_instr_id_i.value = 0
    await Timer(LONG_WAIT * PERIOD_NS + 1, "ns")
    await tick(dut.clk)
    await registers.cycle((0, 0), 0, write=0, dummy_reads=1, dummy_writes=0)
    for _ in range(300):
        dummy = random.random() < 0.3
        reads, target = (often_x0(), often_x0()), 0 if dummy else often_x0()
        await registers.cycle(reads, target, write=coin(), dummy_reads=coin(), dummy_writes=dummy)


@cocotb.test()
async def real_instructions_see_zero_in_x0(dut):
    registers = RegisterFile(dut)
    await registers.reset()
    for _ in range(300):
        dummy = random.random() < 0.3
        reads, target = (often_x0(), random.randrange(32)), 0 if dummy else random.randrange(32)
        await registers.cycle(reads, target, write=random.random() < 0.8, dummy_reads=0, dummy_writes=dummy)


@cocotb.test()
async def only_dummies_write_x0_and_reset_clears_it(dut):
    registers = RegisterFile(dut)
    await registers.reset()
    for _ in range(2):
        for address in range(32):
            await registers.cycle((0, address), address, write=1, dummy_reads=1, dummy_writes=0)
        for write in (1, 0, 1, 1):
            await registers.cycle((0, 0), 0, write=write, dummy_reads=1, dummy_writes=1)
        await registers.reset()
