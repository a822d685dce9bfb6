"""A header and a footer switch, side by side."""

from itertools import product

import cocotb

from common.signals import drive, settle


async def rails(dut):
    """Yield whether each switch is on, its input and its output, after every change of the inputs."""
    states = list(product((0, 1), repeat=4))
    for pair in product(states, repeat=2):
        for sleep, nsleep, vdd, vss in pair:
            drive(dut, sleep=sleep, nsleep=nsleep, vddin=vdd, vssin=vss)
            await settle()
            yield not sleep, vdd, dut.vddout
            yield nsleep, vss, dut.vssout


@cocotb.test()
async def closed_switch_passes_its_rail(dut):
    async for is_on, supply, rail in rails(dut):
        if is_on:
            assert str(rail.value) == str(supply), f"{rail._name} is {rail.value}, expected {supply}"


@cocotb.test()
async def open_switch_floats(dut):
    async for is_on, _, rail in rails(dut):
        if not is_on:
            assert str(rail.value) == "Z", f"{rail._name} is {rail.value} with its switch off"
