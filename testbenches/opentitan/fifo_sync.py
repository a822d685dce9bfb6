"""prim_fifo_sync, in and out of reset."""

import itertools
import random
from collections import deque

import cocotb

from common.signals import expect, read, tick
from opentitan.bench import apply, chance, restart, start

IDLE = {"clr_i": 0, "wvalid_i": 0, "rready_i": 0, "wdata_i": 0}


class Fifo:
    def __init__(self, dut):
        self.dut = dut
        self.depth, self.passes = int(dut.Depth.value), int(dut.Pass.value)
        self.words = deque()

    async def cycle(self, push, pop, clear=0, waking=False):
        """`waking` marks the first cycle after a reset, in which the FIFO may still refuse both sides."""
        dut, words, data = self.dut, self.words, random.getrandbits(len(self.dut.wdata_i))
        await apply(dut, wvalid_i=push, wdata_i=data, rready_i=pop, clr_i=clear)
        context = f"{len(words)} words held"
        ready, valid = read(dut.wready_o), read(dut.rvalid_o)
        expect(dut.depth_o, len(words), context)
        if not waking:
            expect(dut.wready_o, int(len(words) < self.depth), context)
            expect(dut.rvalid_o, int(bool(words or (self.passes and push))), context)
        if push and ready:
            words.append(data)
        if valid:
            assert words, f"rvalid_o offers a word that was not accepted ({context})"
            expect(dut.rdata_o, words[0], context)
            if pop:
                words.popleft()
        elif not waking and int(dut.OutputZeroIfEmpty.value):
            expect(dut.rdata_o, 0, context)
        if clear:
            words.clear()
        await tick(dut.clk_i)


async def silent_in_reset(dut, port):
    await start(dut, **IDLE)
    for push, pop in itertools.product((0, 1), (0, 1)):
        await apply(dut, rst_ni=1, wvalid_i=push, rready_i=pop)
        await tick(dut.clk_i, 2)
        await apply(dut, rst_ni=0)
        for _ in range(3):
            expect(port, 0, f"in reset, with wvalid_i={push}")
            await tick(dut.clk_i)


@cocotb.test()
async def not_ready_in_reset(dut):
    await silent_in_reset(dut, dut.wready_o)


@cocotb.test()
async def not_valid_in_reset(dut):
    await silent_in_reset(dut, dut.rvalid_o)


@cocotb.test()
async def handshakes_count_from_end_of_reset(dut):
    await start(dut, **IDLE)
    for push, pop, clear, then in itertools.product((0, 1), repeat=4):
        await restart(dut, wvalid_i=push, rready_i=pop, clr_i=clear)
        fifo = Fifo(dut)
        await fifo.cycle(push, pop, clear, waking=True)
        await fifo.cycle(then, 1 - then)
        for _ in range(3 * fifo.depth * push):
            await fifo.cycle(chance(0.8), chance(0.3))
        for _ in range(random.choice([0, fifo.depth + 1])):
            await fifo.cycle(0, 1)


@cocotb.test()
async def random_traffic(dut):
    await start(dut, **IDLE)
    await tick(dut.clk_i)
    fifo = Fifo(dut)
    for push, pop in ((1, 0), (0.8, 0.4), (0.4, 0.8), (0.8, 0.3)):
        for _ in range(20):
            await fifo.cycle(chance(push), chance(pop))
    for push, pop in itertools.product((0, 1), (0, 1)):
        await fifo.cycle(push, pop, clear=1)
        await fifo.cycle(1, 0)
    await fifo.cycle(0, 1)


@cocotb.test()
async def fills_and_drains(dut):
    """Every level and every value of both pointers, which lie too deep for the contract's search."""
    await start(dut, **IDLE)
    await tick(dut.clk_i)
    fifo = Fifo(dut)
    for push, pop in ((1, 0), (1, 1), (0, 1)):
        for _ in range(fifo.depth + 2):
            await fifo.cycle(push, pop)


@cocotb.test()
async def depth_zero_is_a_wire(dut):
    await start(dut, **IDLE)
    await tick(dut.clk_i)
    for rst_ni, push, pop in itertools.product((1, 0), (0, 1), (0, 1)):
        data = random.getrandbits(16)
        await apply(dut, rst_ni=rst_ni, wvalid_i=push, rready_i=pop, wdata_i=data)
        expect(dut.wready_o, pop, f"rst_ni={rst_ni}")
        expect(dut.rvalid_o, push, f"rst_ni={rst_ni}")
        expect(dut.rdata_o, data, f"rst_ni={rst_ni}")
