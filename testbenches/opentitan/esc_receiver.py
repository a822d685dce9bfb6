"""prim_esc_receiver. With PING_CNT_DW = 2 its ping time-out is 255 cycles."""

import random
from itertools import product

import cocotb

from common.signals import expect, read, tick, wait_for
from opentitan.bench import apply, pair, restart, start
from opentitan.escalation import Responder


async def check(dut, wave):
    """Drive the line with one character a cycle, and compare both outputs with the protocol."""
    model = Responder()
    for cycle, level in enumerate(map(int, wave + "00000")):
        await apply(dut, esc_tx_i=pair(level))
        context = f"cycle {cycle} of the line {wave}"
        expect(dut.esc_rx_o, pair(model.response), context)
        # Pings never follow each other this closely, so a receiver may escalate at once.
        if not (level and "1" in wave[max(cycle - 3, 0) : cycle] and not model.line[-1]):
            expect(dut.esc_en_o, level & model.line[-1], context)
        model.clock(level)
        await tick(dut.clk_i)


@cocotb.test()
async def escalation_late_in_ping_response(dut):
    await start(dut, esc_tx_i=pair(0))
    for length in range(2, 8):
        await check(dut, "100" + "1" * length)


@cocotb.test()
async def escalation_at_other_distances_from_ping(dut):
    await start(dut, esc_tx_i=pair(0))
    for gap in (1, 3, 4):
        for length in range(2, 6):
            await check(dut, "1" + "0" * gap + "1" * length)


@cocotb.test()
async def pings_and_escalations(dut):
    await start(dut, esc_tx_i=pair(0))
    bursts = ["1000", "10000", "110", "1110", "11110", "1111100", "0"]
    await check(dut, "".join(random.sample(bursts * 4, k=4 * len(bursts))))


@cocotb.test()
async def broken_pair_is_reflected(dut):
    await start(dut, esc_tx_i=pair(0))
    for broken in (0b00, 0b11):
        await restart(dut, esc_tx_i=pair(0))
        dut.esc_tx_i.value = broken
        seen = []
        for _ in range(4):
            await tick(dut.clk_i)
            seen.append(read(dut.esc_rx_o))
        assert seen == [0b00, 0b11, 0b00, 0b11], f"the response to {broken:02b} is {seen}"
        dut.esc_tx_i.value = pair(0)
        await tick(dut.clk_i, 2)
        await check(dut, "1")


@cocotb.test()
async def escalates_when_pings_stop(dut):
    await start(dut, esc_tx_i=pair(0))
    await check(dut, "1")
    waited = await wait_for(dut.clk_i, lambda: read(dut.esc_en_o), 260, "escalation after the last ping")
    assert waited > 240, f"escalated only {waited} cycles after a ping"


@cocotb.test()
async def time_out_runs_from_the_last_ping(dut):
    """A ping counts although an escalation overtakes its response, and an escalation is no ping."""
    await start(dut, esc_tx_i=pair(0))
    earlier_ping = "1" + "0" * 40
    overtaken = product(("", earlier_ping), ("10111", "100111"))
    for before, since_ping in (*overtaken, ("", earlier_ping + "111")):
        await restart(dut, esc_tx_i=pair(0))
        for level in before + since_ping + "00":
            dut.esc_tx_i.value = pair(int(level))
            await tick(dut.clk_i)
        what = f"time-out after the line {before + since_ping}"
        waited = len(since_ping) + await wait_for(dut.clk_i, lambda: read(dut.esc_en_o), 260, what)
        assert 240 < waited < 270, f"the {what} came {waited} cycles after the last ping"


@cocotb.test()
async def escalation_as_a_broken_pair_recovers(dut):
    """Its first cycle may be lost, so the response's phase is free."""
    await start(dut, esc_tx_i=pair(0))
    for broken, cycles in product((0b00, 0b11), (1, 2, 3)):
        await restart(dut, esc_tx_i=pair(0))
        dut.esc_tx_i.value = broken
        await tick(dut.clk_i, cycles)
        dut.esc_tx_i.value = pair(1)
        await tick(dut.clk_i, 2)
        context = f"an escalation after {cycles} cycles of {broken:02b}"
        response = read(dut.esc_rx_o) >> 1
        for cycle in range(4):
            expect(dut.esc_en_o, 1, context)
            expect(dut.esc_rx_o, pair(response ^ cycle % 2), context)
            await tick(dut.clk_i)
        dut.esc_tx_i.value = pair(0)
        await tick(dut.clk_i)
        await check(dut, "010000111")


@cocotb.test()
async def long_escalation_keeps_toggling(dut):
    await start(dut, esc_tx_i=pair(0))
    await check(dut, "1" * 270)
