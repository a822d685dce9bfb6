"""The example FIFO, against a queue."""

import random
from collections import deque

import cocotb

from common.signals import drive, expect, read, reset, start_clock, tick

DEPTH = 4


async def start(dut):
    drive(dut, push=0, push_data=0, pop=0)
    start_clock(dut.clk)
    await reset(dut.clk, dut.rst, active=1)


@cocotb.test()
async def holds_four_bytes(dut):
    await start(dut)
    sent = random.sample(range(256), DEPTH)
    for stored, byte in enumerate(sent):
        expect(dut.full, 0, f"with {stored} bytes stored")
        drive(dut, push=1, push_data=byte)
        await tick(dut.clk)
    expect(dut.full, 1, "with four bytes stored")
    drive(dut, push=0, pop=1)
    for byte in sent:
        expect(dut.pop_data, byte)
        await tick(dut.clk)
    expect(dut.empty, 1)


async def random_traffic(dut, push_rate):
    await start(dut)
    queue = deque()
    for _ in range(100):
        expect(dut.empty, int(not queue))
        if queue:
            expect(dut.pop_data, queue[0])
        full = read(dut.full)
        # How much fits is the bug, which holds_four_bytes checks.
        assert len(queue) >= DEPTH - 1 if full else len(queue) < DEPTH, f"full={full} at {len(queue)} bytes"
        push, pop, byte = random.random() < push_rate, random.random() < 0.5, random.randrange(256)
        drive(dut, push=push, push_data=byte, pop=pop)
        if pop and queue:
            queue.popleft()
        if push and not full:
            queue.append(byte)
        await tick(dut.clk)


@cocotb.test()
async def keeps_bytes_in_order(dut):
    await random_traffic(dut, push_rate=0.4)


@cocotb.test()
async def never_overwrites(dut):
    await random_traffic(dut, push_rate=0.9)
