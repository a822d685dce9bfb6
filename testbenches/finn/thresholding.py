"""The thresholding unit's streams, against a count of the thresholds that each input reaches."""

import random
from collections import deque

import cocotb

from common.signals import drive, expect, read, settle, start_clock, tick

STORED_SETS = ([1, 3, 6], [8, 10, 13], [4, 7, 11])  # as in the instance's .dat files


def parameters(dut, names):
    return [int(getattr(dut, name).value) for name in names.split()]


def span(dut, width):
    return range(-(2 ** (width - 1)), 2 ** (width - 1)) if int(dut.SIGNED.value) else range(2**width)


async def start(dut):
    drive(dut, ap_rst_n=0, s_axis_tvalid=0, s_axis_set_tvalid=0, m_axis_tready=0)
    drive(dut, s_axilite_AWVALID=0, s_axilite_WVALID=0, s_axilite_ARVALID=0)
    drive(dut, s_axilite_BREADY=1, s_axilite_RREADY=1, s_axilite_WSTRB=15)
    start_clock(dut.ap_clk)
    await tick(dut.ap_clk, 3)
    drive(dut, ap_rst_n=1)


async def load(dut, channels):
    """Every channel gets a list of thresholds. The number of lanes is a power of two."""
    width, count = parameters(dut, "WT N")
    for channel, thresholds in enumerate(channels):
        for index, value in enumerate(thresholds):
            address = (channel << (count - 1).bit_length() | index) * 4
            drive(dut, s_axilite_AWADDR=address, s_axilite_WDATA=value % 2**width)
            drive(dut, s_axilite_AWVALID=1, s_axilite_WVALID=1)
            await tick(dut.ap_clk)
            drive(dut, s_axilite_AWVALID=0, s_axilite_WVALID=0)
            await tick(dut.ap_clk, 4)


async def stream(dut, sets, inputs, pace):
    """`sets` holds thresholds by set and channel. Each stream moves with the chance `pace`."""
    wi, wt, count, channels, lanes = parameters(dut, "WI WT N C PE")
    limits, bits, selects = span(dut, wt), count.bit_length(), len(sets) > 1
    beats = []
    for lane in range(lanes):
        beats += [[x if n == lane else random.choice(inputs) for n in range(lanes)] for x in inputs]
    beats += beats[: -len(beats) % channels]
    owed, sent, has_data, has_set, chosen = deque(), 0, False, False, 0
    for cycle in range(40 * len(beats)):
        if sent == len(beats) and not owed:
            return
        more = sent < len(beats)
        has_data = has_data or (more and random.random() < pace)
        if not has_set:
            has_set, chosen = more and random.random() < pace, random.randrange(len(sets))
        beat = beats[sent] if has_data else random.choices(inputs, k=lanes)
        ready = random.random() < pace
        drive(dut, s_axis_tvalid=has_data, s_axis_set_tvalid=has_set, s_axis_set_tdata=chosen)
        drive(dut, s_axis_tdata=sum(x % 2**wi << n * wi for n, x in enumerate(beat)), m_axis_tready=ready)
        await settle()
        if read(dut.m_axis_tvalid):
            assert owed, "an output came without an input"
            since, wanted, context = owed[0]
            expect(dut.m_axis_tdata, wanted, context)
            assert pace < 1 or cycle - since == bits + 2, f"the latency is {cycle - since}"
            if ready:
                owed.popleft()
        taken = has_data and read(dut.s_axis_tready)
        if selects:
            assert bool(taken) == bool(has_set and read(dut.s_axis_set_tready)), (
                "the two inputs are out of step"
            )
        if taken:
            rows = sets[chosen][sent * lanes % channels :]
            clamped = (min(max(x, limits[0]), limits[-1]) for x in beat)
            wanted = sum(sum(t <= x for t in rows[n]) << n * bits for n, x in enumerate(clamped))
            owed.append((cycle, wanted, f"inputs {beat}, thresholds {rows[:lanes]}"))
            sent, has_data, has_set = sent + 1, False, False
        await tick(dut.ap_clk)
    raise AssertionError("the streams stopped")


async def sweep(dut, width):
    """Every input of this width, against thresholds at both ends of their range and between."""
    await start(dut)
    wt, count, channels = parameters(dut, "WT N C")
    limits = span(dut, wt)
    for pool in (limits[:count], limits[-count:], limits, limits):
        thresholds = [sorted(random.sample(pool, count)) for _ in range(channels)]
        await load(dut, thresholds)
        for pace in (1, 0.6):
            await stream(dut, [thresholds], span(dut, width), pace)


@cocotb.test()
async def inputs_in_range_are_counted(dut):
    await sweep(dut, min(parameters(dut, "WI WT")))


@cocotb.test()
async def wide_inputs_saturate(dut):
    await sweep(dut, int(dut.WI.value))


@cocotb.test()
async def stored_sets_are_selected(dut):
    await start(dut)
    sets = [[each] for each in STORED_SETS[: int(dut.SETS.value)]]
    for pace in (1, 0.7, 0.4) * 4:
        await stream(dut, sets, span(dut, int(dut.WI.value)), pace)
