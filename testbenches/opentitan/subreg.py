"""prim_subreg, in each of its access types."""

import random

import cocotb

from common.signals import expect, settle
from opentitan.bench import apply, restart, start

ACCESS_TYPES = ["RW", "RO", "WO", "W1C", "W1S", "W0C", "RC"]
RESET_VALUE = 0x0FF0
IDLE = {"we": 0, "de": 0, "wd": 0, "d": 0}
APART = [(0, 0), (0, 1), (1, 0)]


def after_software(kind, value, data):
    effects = {"RO": value, "W1C": value & ~data, "W1S": value | data, "W0C": value & data, "RC": 0}
    return effects.get(kind, data)


async def check(dut, kind, strobes):
    await restart(dut, access_i=ACCESS_TYPES.index(kind), **IDLE)
    value = RESET_VALUE
    for we, de in strobes:
        wd, d = random.getrandbits(16), random.getrandbits(16)
        await apply(dut, we=we, de=de, wd=wd, d=d)
        updated = d if de else value
        following = after_software(kind, updated, wd) if we else updated
        context = f"{kind} field holding {value:#x}, we={we} wd={wd:#x} de={de} d={d:#x}"
        expect(dut.q, value, context)
        expect(dut.qs, updated if kind == "RC" and we else value, context)
        expect(dut.ds, following, context)
        expect(dut.qe, int(de or (we and kind != "RO")), context)
        value = following
        await dut.clk_i.rising_edge
        await settle()
        expect(dut.q, value, f"after the rising edge, {context}")
        await dut.clk_i.falling_edge


@cocotb.test()
async def clearing_read_sees_simultaneous_update(dut):
    await start(dut, access_i=0, **IDLE)
    await check(dut, "RC", [(1, 1), (0, 0), (1, 1), (1, 1), (1, 0), (0, 1)] * 6)


@cocotb.test()
async def read_to_clear_without_collision(dut):
    await start(dut, access_i=0, **IDLE)
    await check(dut, "RC", APART + random.choices(APART, k=50))


@cocotb.test()
async def other_access_types(dut):
    await start(dut, access_i=0, **IDLE)
    for kind in ACCESS_TYPES[:-1]:
        await check(dut, kind, random.sample([*APART, (1, 1)] * 8, k=32))
