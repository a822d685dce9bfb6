"""Steps that the OpenTitan testbenches share."""

import random

from common.signals import drive, reset, settle, start_clock

# A life-cycle signal is four bits wide, and only these two values are legal.
LC_ON, LC_OFF = 0b1010, 0b0101


async def restart(dut, **inputs):
    """Set the inputs and reset a unit whose clock is running."""
    drive(dut, **inputs)
    await reset(dut.clk_i, dut.rst_ni, active=0)


async def start(dut, **inputs):
    start_clock(dut.clk_i)
    await restart(dut, **inputs)


async def apply(dut, **inputs):
    """Set inputs, and let the outputs follow within the cycle."""
    drive(dut, **inputs)
    await settle()


def chance(probability):
    return int(random.random() < probability)


def pair(level):
    """A differential pair {p, n} that carries `level`."""
    return 0b10 if level else 0b01
