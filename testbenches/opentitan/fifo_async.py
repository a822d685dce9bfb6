"""prim_fifo_async, with clock edges in a random order so that each side is at times the faster one."""

import random
from collections import deque

import cocotb
from cocotb.handle import ArrayObject, HierarchyArrayObject, HierarchyObject
from cocotb.types import Logic, LogicArray

from common.signals import expect, read
from opentitan.bench import apply, chance

CROSSING_CYCLES = 6
SYNCHRONISER_STAGES = 2
WRITE, READ = CLOCKS = ("clk_wr_i", "clk_rd_i")


class Fifo:
    def __init__(self, dut):
        self.dut, self.depth = dut, int(dut.Depth.value)
        self.words = deque()
        self.moved = dict.fromkeys(CLOCKS, 0)
        # How many words the other side had moved at each of a clock's last edges.
        self.sampled = {clock: deque([0] * SYNCHRONISER_STAGES, SYNCHRONISER_STAGES) for clock in CLOCKS}

    async def reset(self, held=None):
        await apply(self.dut, wvalid_i=0, rready_i=0, wdata_i=0)
        for rst_ni, clock in ((1, 0), (0, 0), (0, 1)):
            await apply(self.dut, rst_wr_ni=rst_ni, rst_rd_ni=rst_ni, clk_wr_i=clock, clk_rd_i=clock)
        await apply(self.dut, **{name: 1 for name in ("rst_wr_ni", "rst_rd_ni") if name != held})

    def outputs(self):
        dut = self.dut
        valid = read(dut.rvalid_o)
        return {
            WRITE: {"wready_o": read(dut.wready_o), "wdepth_o": read(dut.wdepth_o)},
            READ: {"rvalid_o": valid, "rdepth_o": read(dut.rdepth_o), "rdata_o": valid and read(dut.rdata_o)},
        }

    async def change(self, **inputs):
        """Each side's outputs may move only on a rising edge of its own clock."""
        before = self.outputs()
        await apply(self.dut, **inputs)
        for clock, after in self.outputs().items():
            moved = not inputs.get(clock) and after != before[clock]
            assert not moved, f"{before[clock]} became {after} with no edge of {clock}, on {inputs}"
        self.check()

    def check(self):
        dut, words = self.dut, self.words
        levels = read(dut.rdepth_o), len(words), read(dut.wdepth_o), self.depth
        assert list(levels) == sorted(levels), f"rdepth_o, true level, wdepth_o and Depth are {levels}"
        assert not read(dut.wready_o) or len(words) < self.depth, "wready_o is high though the FIFO is full"
        if read(dut.rvalid_o):
            assert words, "rvalid_o is high though the FIFO is empty"
            expect(dut.rdata_o, words[0], f"word {self.moved[READ]}")
        crossed = self.sampled[READ][0] - self.moved[READ], self.moved[WRITE] - self.sampled[WRITE][0]
        assert max(levels[0], read(dut.rvalid_o)) <= crossed[0], "a write crossed in under two read cycles"
        assert levels[2] >= crossed[1], "a read crossed in under two write cycles"

    async def step(self, push, pop, clocks=CLOCKS, data=None):
        """One cycle of `clocks`. They rise in turn, the first within the second's set-up time."""
        dut = self.dut
        data = random.getrandbits(len(dut.wdata_i)) if data is None else data
        await self.change(wvalid_i=push, wdata_i=data, rready_i=pop, **dict.fromkeys(clocks, 0))
        for clock in clocks:
            self.sampled[clock].append(self.moved[READ if clock == WRITE else WRITE])
            if clock == WRITE and push and read(dut.wready_o):
                self.words.append(data)
                self.moved[WRITE] += 1
            if clock == READ and pop and read(dut.rvalid_o):
                self.words.popleft()
                self.moved[READ] += 1
            await self.change(**{clock: 1})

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


@cocotb.test()
async def reports_every_level(dut):
    fifo = Fifo(dut)
    await fifo.reset()
    # One move too many each way, and then a single word, so that each lap starts a place further on.
    lap = "+" * (fifo.depth + 1) + "-" * (fifo.depth + 1) + "+-"
    for move in lap * (4 if fifo.depth == 2 else 2):
        await fifo.step(int(move == "+"), int(move == "-"), CLOCKS if move == "+" else CLOCKS[::-1])
        await fifo.rest()


@cocotb.test()
async def streams_in_order(dut):
    fifo = Fifo(dut)
    await fifo.reset()
    for rates in ((1, 1), (1, 0.3), (0.3, 1), (1, 0.08), (0.08, 1)):
        for _ in range(45):
            clocks = [clock for clock, rate in zip(CLOCKS, rates, strict=True) if chance(rate)]
            await fifo.step(chance(0.8), chance(0.8), random.sample(clocks, k=len(clocks)))
        await fifo.rest()


@cocotb.test()
async def pointers_go_all_the_way_round(dut):
    """Every level and every value of both pointers, in few enough cycles for a deep FIFO."""
    fifo = Fifo(dut)
    await fifo.reset()
    for push, pop, clocks in ((1, 0, [WRITE]), (1, 1, CLOCKS), (0, 1, [READ])):
        for _ in range(fifo.depth + 2 * CROSSING_CYCLES):
            await fifo.step(push, pop, clocks)
        await fifo.rest()


def vectors(scope):
    """The value of every vector and single bit in the design, by its path."""
    values = {}
    for child in scope:
        if isinstance(child, HierarchyObject | HierarchyArrayObject | ArrayObject):
            values |= vectors(child)
        elif isinstance(value := child.value, Logic | LogicArray):
            values[child._path] = str(value)
    return values


@cocotb.test()
async def pointers_cross_one_bit_at_a_time(dut):
    """One edge after a move, only the first stage of a synchroniser has changed, whoever built it."""
    fifo = Fifo(dut)
    await fifo.reset()
    last = dict.fromkeys(CLOCKS, frozenset())
    for _ in range(2 * fifo.depth):
        for push, mover, watcher in ((1, WRITE, READ), (0, READ, WRITE)):
            await fifo.step(push, 1 - push, [mover])
            await fifo.step(0, 0, [mover])
            await fifo.change(wdata_i=0)
            before = vectors(dut)
            await fifo.step(0, 0, [watcher], data=0)
            flipped = set()
            for path, after in vectors(dut).items():
                bits = enumerate(zip(before[path], after, strict=True))
                flips = {(path, bit) for bit, values in bits if set(values) == {"0", "1"}}
                assert len(flips) < 2, f"{path} went from {before[path]} to {after} on an edge of {watcher}"
                flipped |= flips
            # The bits may lie in separate signals. A binary count flips its lowest again with the next.
            assert not set() < last[watcher] < flipped, f"{sorted(flipped)} all reached {watcher} at once"
            last[watcher] = flipped
            await fifo.rest()


@cocotb.test()
async def either_side_may_leave_reset_first(dut):
    for late in ("rst_rd_ni", "rst_wr_ni"):
        fifo = Fifo(dut)
        await fifo.reset(held=late)
        for _ in range(fifo.depth + 2):
            await fifo.step(int(late == "rst_rd_ni"), int(late == "rst_wr_ni"))
        await apply(dut, **{late: 1})
        await fifo.rest()
        for _ in range(4 * fifo.depth):
            await fifo.step(chance(0.7), chance(0.5))


@cocotb.test()
async def stays_empty_without_writes(dut):
    fifo = Fifo(dut)
    await fifo.reset()
    for _ in range(4):
        await fifo.step(0, 1)
    await fifo.rest()


@cocotb.test()
async def waiting_side_holds_nothing_up(dut):
    """A side that asks in vain moves no word, so it counts as idle."""
    fifo = Fifo(dut)
    await fifo.reset()
    for push, level in ((1, fifo.depth), (0, 0)) * 2:
        for _ in range(fifo.depth + CROSSING_CYCLES):
            await fifo.step(push, 1 - push)
        for port in (dut.wdepth_o, dut.rdepth_o):
            expect(port, level, f"{'wvalid_i' if push else 'rready_i'} stays high")


@cocotb.test()
async def reset_needs_no_clock(dut):
    fifo = Fifo(dut)
    await fifo.reset()
    for words in (1, 2):
        for _ in range(words):
            for push in (1, 0):
                await fifo.step(push, 1 - push)
                await fifo.rest()
        await apply(dut, rst_wr_ni=0, rst_rd_ni=0)
        await apply(dut, rst_wr_ni=1, rst_rd_ni=1)
        fifo = Fifo(dut)
        fifo.check()
        await fifo.rest()
