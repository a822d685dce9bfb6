"""prim_fifo_async, with clock edges in a random order so that each side is at times the faster one."""

import random
from collections import deque

import cocotb

from common.signals import expect, read
from opentitan.bench import apply, chance

CROSSING_CYCLES = 6


class Fifo:
    def __init__(self, dut, depth):
        self.dut, self.depth = dut, depth
        self.words = deque()
        self.delivered = 0

    @classmethod
    async def started(cls, dut, depth, skew=0):
        await apply(dut, log_depth_i=depth.bit_length() - 1, skew_i=skew, wvalid_i=0, rready_i=0, wdata_i=0)
        for rst_ni, clock in ((1, 0), (0, 0), (0, 1), (0, 0), (1, 0)):
            await apply(dut, rst_ni=rst_ni, clk_wr_i=clock, clk_rd_i=clock)
        return cls(dut, depth)

    async def step(self, push, pop, write_edge=1, read_edge=1):
        dut, words, data = self.dut, self.words, random.getrandbits(16)
        await apply(dut, clk_wr_i=0, clk_rd_i=0, wvalid_i=push, wdata_i=data, rready_i=pop)
        ready, valid = read(dut.wready_o), read(dut.rvalid_o)
        levels = read(dut.rdepth_o), len(words), read(dut.wdepth_o), self.depth
        assert list(levels) == sorted(levels), f"rdepth_o, true level, wdepth_o and Depth are {levels}"
        assert not ready or len(words) < self.depth, "wready_o is high though the FIFO is full"
        if valid:
            assert words, "rvalid_o is high though the FIFO is empty"
            expect(dut.rdata_o, words[0], f"word {self.delivered}")
        if read_edge and pop and valid:
            words.popleft()
            self.delivered += 1
        if write_edge and push and ready:
            words.append(data)
        await apply(dut, clk_wr_i=write_edge, clk_rd_i=read_edge)

    async def rest(self):
        """Once both sides have caught up, they report the true level."""
        for _ in range(CROSSING_CYCLES):
            await self.step(0, 0)
        level = len(self.words)
        context = f"{level} of {self.depth} words held"
        expect(self.dut.wdepth_o, level, context)
        expect(self.dut.rdepth_o, level, context)
        expect(self.dut.wready_o, int(level < self.depth), context)
        expect(self.dut.rvalid_o, int(level > 0), context)


async def levels(dut, depth, moves):
    """One move at a time, through synchronisers that only Gray code crosses unharmed."""
    fifo = await Fifo.started(dut, depth, skew=1)
    for move in moves:
        await fifo.step(push=int(move == "+"), pop=int(move == "-"))
        await fifo.rest()


async def stream(dut, depth):
    fifo = await Fifo.started(dut, depth)
    for write_rate, read_rate in ((1, 1), (1, 0.3), (0.3, 1)):
        for _ in range(45):
            await fifo.step(chance(0.8), chance(0.8), chance(write_rate), chance(read_rate))
        await fifo.rest()


@cocotb.test()
async def depth_two_reports_every_level(dut):
    await levels(dut, 2, "+" + "++--" * 2 + "+-+--" + "++--+-++--")


@cocotb.test()
async def depth_two_streams_in_order(dut):
    await stream(dut, 2)


@cocotb.test()
async def depth_one(dut):
    await levels(dut, 1, "++--+-")
    await stream(dut, 1)


@cocotb.test()
async def depth_four(dut):
    await levels(dut, 4, "+++++--++-----")
    await stream(dut, 4)
