"""The example UART receiver, judged by the pulses on its outputs."""

import random

import cocotb

from common.signals import read, reset, start_clock, tick

CLOCKS_PER_BIT = 4


def frame(byte, stop=1):
    """The level of the line in each cycle of one frame, and of one idle bit after it."""
    bits = [0, *((byte >> index) & 1 for index in range(8)), stop, 1]
    return [bit for bit in bits for _ in range(CLOCKS_PER_BIT)]


async def pulses_for(dut, levels):
    dut.rx.value = 1
    start_clock(dut.clk)
    await reset(dut.clk, dut.rst_n, active=0)
    pulses = []
    for level in [1, *levels]:
        dut.rx.value = level
        await tick(dut.clk)
        if read(dut.valid):
            pulses.append(read(dut.data))
        if read(dut.frame_error):
            pulses.append("error")
    return pulses


@cocotb.test()
async def low_stop_bit_is_a_frame_error(dut):
    pulses = await pulses_for(dut, frame(0x00, stop=0) + frame(0xA5, stop=0) + frame(0x3C))
    assert pulses == ["error", "error", 0x3C], f"two bad frames and a good one gave {pulses}"


@cocotb.test()
async def receives_random_bytes(dut):
    sent = [0x00, 0xFF, *random.sample(range(256), 8)]
    pulses = await pulses_for(dut, [level for byte in sent for level in frame(byte)])
    assert pulses == sent, f"sent {sent}, received {pulses}"


@cocotb.test()
async def ignores_a_glitch(dut):
    pulses = await pulses_for(dut, [0] + [1] * 12 * CLOCKS_PER_BIT)
    assert not pulses, f"a one-cycle glitch gave {pulses}"
