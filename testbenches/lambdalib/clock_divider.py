"""The quadrature clock divider, watched after both edges of its input."""

import random

import cocotb
from cocotb.triggers import Timer

from common.signals import drive, expect, read


async def apply(dut, **values):
    drive(dut, **values)
    await Timer(5, "ns")


@cocotb.test()
async def outputs_halve_the_clock_in_quadrature(dut):
    await apply(dut, clkin=0, nreset=1)
    await apply(dut, nreset=0)
    level = running = lead = lag = 0
    for step in range(1500):
        if random.random() < (0.06 if running else 0.4):
            running ^= 1
            await apply(dut, nreset=running)
        else:
            level ^= 1
            lead, lag = (1 - lead, lag) if level else (lead, lead)
            await apply(dut, clkin=level)
        if not running:
            lead = lag = 0
        context = f"step {step}, clkin {level}, nreset {running}"
        expect(dut.clk, lead, context)
        expect(dut.clk90, lag, context)


@cocotb.test()
async def reset_needs_no_clock(dut):
    await apply(dut, clkin=0, nreset=0)
    for edges in range(10):
        await apply(dut, nreset=1)
        for _ in range(edges):
            await apply(dut, clkin=1 - read(dut.clkin))
        await apply(dut, nreset=0)
        expect(dut.clk, 0, f"reset after {edges} edges")
        expect(dut.clk90, 0, f"reset after {edges} edges")
