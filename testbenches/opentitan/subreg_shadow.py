"""prim_subreg_shadow: a value takes effect when it is written twice."""

import random

import cocotb

from common.signals import expect, tick
from opentitan.bench import apply, restart, start

RW, RO, W1S, W0C = range(4)
NAMES = ["RW", "RO", "W1S", "W0C"]
RESET_VALUE = 0x0FF0
IDLE = {"re": 0, "we": 0, "de": 0, "wd": 0, "d": 0}


async def access(dut, kind, value, error=0, **inputs):
    """One cycle of `inputs`, during which the field holds `value`."""
    await apply(dut, **(IDLE | {"wd": random.getrandbits(16), "d": random.getrandbits(16)} | inputs))
    context = f"{NAMES[kind]} field, inputs {inputs}"
    expect(dut.q, value, context)
    expect(dut.qs, value, context)
    expect(dut.err_update, error, context)
    expect(dut.err_storage, 0, context)
    await tick(dut.clk_i)
    if kind in (RW, RO):
        expect(dut.qe, int(inputs.get("we", 0) and not error), f"after {context}")


async def write_twice(dut, kind, value, **inputs):
    await access(dut, kind, value, **inputs)
    for _ in range(random.randrange(2)):
        await access(dut, kind, value)
    await access(dut, kind, value, **inputs)


async def double_writes(dut, kind):
    await start(dut, access_i=kind, **IDLE)
    value = RESET_VALUE
    for turn in range(24):
        data = random.getrandbits(16)
        if turn % 4 == 3:
            await write_twice(dut, kind, value, de=1, d=data)
            value = data
        else:
            few = data & random.getrandbits(16)
            data = {RW: data, W1S: few, W0C: few ^ 0xFFFF}[kind]
            await write_twice(dut, kind, value, we=1, wd=data)
            value = {RW: data, W1S: value | data, W0C: value & data}[kind]
        await access(dut, kind, value)


@cocotb.test()
async def double_write_sets_w1s_bits(dut):
    await double_writes(dut, W1S)


@cocotb.test()
async def double_write_clears_w0c_bits(dut):
    await double_writes(dut, W0C)


@cocotb.test()
async def double_write_replaces_rw_value(dut):
    await double_writes(dut, RW)


@cocotb.test()
async def differing_second_write_is_refused(dut):
    await start(dut, access_i=RW, **IDLE)
    for kind, first, second in ((RW, 0x1234, 0x1235), (W1S, 0x1001, 0x2001), (W0C, 0x0FE0, 0x0EF0)):
        await restart(dut, access_i=kind, **IDLE)
        await access(dut, kind, RESET_VALUE, we=1, wd=first)
        await access(dut, kind, RESET_VALUE, error=1, we=1, wd=second)
        await access(dut, kind, RESET_VALUE)
        await access(dut, kind, RESET_VALUE, de=1, d=first)
        await access(dut, kind, RESET_VALUE, error=1, de=1, d=second)
        await access(dut, kind, RESET_VALUE)


@cocotb.test()
async def read_abandons_first_write(dut):
    await start(dut, access_i=RW, **IDLE)
    await access(dut, RW, RESET_VALUE, we=1, wd=0x1234)
    await access(dut, RW, RESET_VALUE, re=1)
    await write_twice(dut, RW, RESET_VALUE, we=1, wd=0xBEEF)
    await access(dut, RW, 0xBEEF)


@cocotb.test()
async def hardware_updates_every_type(dut):
    await start(dut, access_i=RW, **IDLE)
    for kind in (RW, RO, W1S, W0C):
        await restart(dut, access_i=kind, **IDLE)
        value = RESET_VALUE
        for data in (0xF00F, random.getrandbits(16)):
            await write_twice(dut, kind, value, de=1, d=data)
            value = data
        await access(dut, kind, value)


@cocotb.test()
async def software_cannot_write_ro(dut):
    await start(dut, access_i=RO, **IDLE)
    await write_twice(dut, RO, RESET_VALUE, we=1, wd=0x1234)
    await access(dut, RO, RESET_VALUE)
    # Nor can it disturb a double update from hardware.
    await access(dut, RO, RESET_VALUE, de=1, d=0xF00F)
    await access(dut, RO, RESET_VALUE, we=1, wd=0x1234)
    await access(dut, RO, RESET_VALUE, re=1)
    await access(dut, RO, RESET_VALUE, de=1, d=0xF00F)
    await access(dut, RO, 0xF00F)
