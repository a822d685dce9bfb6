"""prim_count at 8 bits: cross-checked with either output, and duplicated."""

import random

import cocotb

from common.signals import drive, expect, tick
from opentitan.bench import chance, restart, start

CROSS_DOWN, CROSS_UP, DUPLICATE = range(3)
NAMES = ["CrossCnt counting down", "CrossCnt counting up", "DupCnt"]
IDLE = {"clr_i": 0, "set_i": 0, "en_i": 0, "set_cnt_i": 0, "step_i": 1}


async def cycle(dut, config, count, **inputs):
    """One cycle of `inputs`, after which the counter shows `count` and no error."""
    drive(dut, **({"clr_i": 0, "set_i": 0, "en_i": 0, "set_cnt_i": random.getrandbits(8)} | inputs))
    await tick(dut.clk_i)
    context = f"{NAMES[config]}, after {inputs}"
    expect(dut.err_o, 0, context)
    expect(dut.cnt_o, count, context)


async def set_and_count(dut, config, value, step, steps):
    def shown(taken):
        if config == DUPLICATE:
            return min(value + taken * step, 255)
        counted = min(taken * step, value)
        return counted if config == CROSS_UP else value - counted

    await cycle(dut, config, shown(0), set_i=1, set_cnt_i=value, step_i=step, en_i=chance(0.5))
    for taken in range(1, steps + 1):
        await cycle(dut, config, shown(taken), en_i=1)
        if chance(0.25):
            await cycle(dut, config, shown(taken))


async def episodes(dut, config, clear):
    await restart(dut, config_i=config, **IDLE)
    for limit, steps in ((5, 2), (5, 3), (2, 4), (0, 1), (7, 7), (3, 0), (50, 5), (1, 2), (9, 1), (4, 1)):
        step = random.randint(1, 4)
        await set_and_count(dut, config, limit * step, step, steps)
        if clear:
            await cycle(dut, config, 0, clr_i=1, en_i=chance(0.5))


@cocotb.test()
async def new_limit_restarts_cross_count(dut):
    await start(dut, config_i=0, **IDLE)
    for config in (CROSS_DOWN, CROSS_UP):
        await episodes(dut, config, clear=False)
        # Overshoot a limit, so that the next one has an error to clear.
        await set_and_count(dut, config, 3, 2, 1)
        dut.en_i.value = 1
        await tick(dut.clk_i)
        expect(dut.err_o, 1, "after two steps of 2 towards a limit of 3")
        await set_and_count(dut, config, 4, 2, 3)


@cocotb.test()
async def first_limit_discards_earlier_steps(dut):
    await start(dut, config_i=CROSS_UP, **IDLE)
    for count in (1, 2):
        await cycle(dut, CROSS_UP, count, en_i=1)
    await set_and_count(dut, CROSS_UP, 6, 1, 7)


@cocotb.test()
async def cross_count_with_clear_between_limits(dut):
    await start(dut, config_i=0, **IDLE)
    for config in (CROSS_DOWN, CROSS_UP):
        await restart(dut, config_i=config, **IDLE)
        for limit, step, steps in ((6, 1, 3), (6, 2, 5), (240, 4, 4), (0, 1, 2), (9, 3, 3), (128, 128, 2)):
            await cycle(dut, config, limit * (config == CROSS_DOWN), set_i=1, set_cnt_i=limit, step_i=step)
            for taken in range(1, steps + 1):
                counted = min(taken * step, limit)
                await cycle(dut, config, counted if config == CROSS_UP else limit - counted, en_i=1)
            await cycle(dut, config, 0, clr_i=1, en_i=steps % 2)


@cocotb.test()
async def duplicate_count_loads_and_saturates(dut):
    await start(dut, config_i=0, **IDLE)
    for clear in (False, True):
        await episodes(dut, DUPLICATE, clear)
    await set_and_count(dut, DUPLICATE, 252, 1, 5)


@cocotb.test()
async def overshooting_limit_is_an_error(dut):
    await start(dut, config_i=CROSS_DOWN, **IDLE)
    await cycle(dut, CROSS_DOWN, 3, set_i=1, set_cnt_i=3, step_i=2)
    await cycle(dut, CROSS_DOWN, 1, en_i=1)
    await tick(dut.clk_i)
    expect(dut.err_o, 1, "after two steps of 2 towards a limit of 3")
