"""The sequence recorder, with its sample clock faster and slower than the bus."""

import random

import cocotb

from basil.bus import SOFT_RESET, Bus
from common.signals import drive, start_clock, tick

START = READY = 1
EXTERNAL, COUNT_LOW, COUNT_HIGH, MEMORY = 2, 3, 4, 16
BUS_NS = 20
CROSSING = 10  # cycles of the slower clock that the reports allow
at_both_rates = cocotb.parametrize(period=[6, 34])


class Recorder:
    """`samples` holds the input at every edge of the sample clock so far, and at the next."""

    def __init__(self, dut, period):
        self.dut, self.period, self.bus = dut, period, Bus(dut, BUS_NS)
        self.size = int(dut.MEM_BYTES.value)
        self.crossing = CROSSING * max(period, BUS_NS) // BUS_NS
        self.samples, self.triggers = [0], set()
        drive(dut, SEQ_IN=0, SEQ_EXT_START=0)
        start_clock(dut.SEQ_CLK, period)
        cocotb.start_soon(self.feed())

    async def feed(self):
        while True:
            await tick(self.dut.SEQ_CLK)
            value = random.getrandbits(8)
            drive(self.dut, SEQ_IN=value, SEQ_EXT_START=len(self.samples) in self.triggers)
            self.samples.append(value)

    async def configure(self, count, external=1):
        # In this release a new count disturbs a finished recording, unless a reset comes first.
        await self.bus.write(SOFT_RESET)
        await self.bus.idle(2 * self.crossing)
        await self.set_count(count)
        await self.bus.write(EXTERNAL, external)
        await self.bus.idle(self.crossing)

    async def set_count(self, count):
        await self.bus.write(COUNT_LOW, count & 0xFF)
        await self.bus.write(COUNT_HIGH, count >> 8)

    def trigger(self, *later):
        """Plan a trigger, and others so many edges after it. Return the index of the first sample due."""
        edge = len(self.samples) + 1
        self.triggers |= {edge + delay for delay in (0, *later)}
        return edge + 1

    async def reach(self, sample):
        while len(self.samples) <= sample:
            await self.bus.idle()

    async def finish(self, sample):
        await self.reach(sample)
        await self.bus.idle(2 * self.crossing)

    async def stored(self, count):
        return [await self.bus.read(MEMORY + offset) for offset in range(count)]

    async def expect_stored(self, first, count, when):
        seen, wanted = await self.stored(count), self.samples[first : first + count]
        assert seen == wanted, f"{when}: the memory holds {bytes(seen).hex()}, expected {bytes(wanted).hex()}"

    async def expect_register(self, address, wanted, when):
        seen = await self.bus.read(address)
        assert seen == wanted, f"{when}: register {address} reads {seen:#x}, expected {wanted:#x}"

    async def start_by_bus(self):
        """Return the indices that the first sample may have."""
        now = len(self.samples)
        await self.bus.write(START)
        return range(now, now + self.crossing * BUS_NS // self.period)

    async def expect_one_of(self, firsts, count, when):
        seen = await self.stored(count)
        runs = [self.samples[first : first + count] for first in firsts]
        assert seen in runs, f"{when}: the memory does not hold the {count} samples after the start"

    async def watch_ready(self, first, count):
        """Poll the flag through a recording that a trigger starts."""
        await self.reach(first)
        await self.bus.idle(self.crossing)
        while len(self.samples) + BUS_NS // self.period + 2 < first + count:
            await self.expect_register(READY, 0, f"during a recording of {count}")
        await self.reach(first + count)
        await self.bus.idle(self.crossing)
        for _ in range(2 * self.crossing):
            await self.expect_register(READY, 1, f"after a recording of {count}")


async def started(dut, period):
    recorder = Recorder(dut, period)
    await recorder.bus.reset(2 * recorder.crossing)
    await recorder.bus.idle(2 * recorder.crossing)
    return recorder


@cocotb.test()
async def count_reads_back_as_written(dut):
    recorder = await started(dut, 34)
    for count in (None, 0x00FF, 0xFF00, *(random.getrandbits(16) for _ in range(40))):
        if count is not None:
            await recorder.set_count(count)
        wanted = recorder.size if count is None else count
        await recorder.expect_register(COUNT_LOW, wanted & 0xFF, f"with a count of {wanted:#x}")
        await recorder.expect_register(COUNT_HIGH, wanted >> 8, f"with a count of {wanted:#x}")
    await recorder.bus.write(SOFT_RESET)
    await recorder.expect_register(COUNT_HIGH, recorder.size >> 8, "after a soft reset")
    await recorder.expect_register(COUNT_LOW, recorder.size & 0xFF, "after a soft reset")


@cocotb.test()
@at_both_rates
async def trigger_clears_ready(dut, period):
    recorder = await started(dut, period)
    for count in (recorder.size, 1, 2, 3, 5, 9, 17, recorder.size - 7):
        await recorder.configure(count)
        for _ in range(2):
            await recorder.watch_ready(recorder.trigger(), count)
    for is_soft in (True, False):
        await recorder.configure(recorder.size)
        await recorder.reach(recorder.trigger() + 20)
        await (recorder.bus.write(SOFT_RESET) if is_soft else recorder.bus.reset(recorder.crossing))
        await recorder.bus.idle(recorder.crossing)
        for _ in range(recorder.size):
            await recorder.expect_register(READY, 1, "after a reset during a recording")


@cocotb.test()
@at_both_rates
async def second_start_is_ignored(dut, period):
    recorder = await started(dut, period)
    size = recorder.size
    for count, later in ((size, [size // 2]), (20, [1, 2, 3]), (20, [19]), (3, [2]), (40, range(1, 40))):
        await recorder.configure(count)
        for _ in range(2):
            first = recorder.trigger(*later)
            await recorder.finish(first + 2 * count)
            await recorder.expect_stored(first, count - 1, f"with more triggers at {later}")
    for by_bus in (True, False):
        await recorder.configure(size)
        firsts = await recorder.start_by_bus()
        await recorder.reach(firsts.stop)
        if by_bus:
            await recorder.bus.write(START)
        else:
            recorder.trigger()
        await recorder.finish(firsts.stop + 2 * size)
        await recorder.expect_one_of(firsts, size - 1, "with a second start after one from the bus")
        await recorder.expect_register(READY, 1, "after an ignored start")
    first = recorder.trigger()
    await recorder.reach(first + 8)
    await recorder.bus.write(START)
    await recorder.finish(first + 2 * size)
    await recorder.expect_stored(first, size - 1, "with a bus start after a trigger")
    await recorder.expect_register(READY, 1, "after an ignored start")


@cocotb.test()
@at_both_rates
async def finished_recording_is_kept(dut, period):
    recorder = await started(dut, period)
    await recorder.configure(recorder.size)
    wanted = []
    for count, next_count in ((recorder.size, 1), (1, 30), (30, 2), (2, 9)):
        first = recorder.trigger()
        await recorder.finish(first + count)
        await recorder.set_count(next_count)
        await recorder.bus.idle(recorder.crossing)
        wanted[:count] = recorder.samples[first : first + count]
        assert await recorder.stored(recorder.size) == wanted, f"the memory is wrong after {count} samples"


@cocotb.test()
@at_both_rates
async def single_start_records(dut, period):
    """The last sample is left out, since this release goes on overwriting it."""
    recorder = await started(dut, period)
    for count in (recorder.size, 12, recorder.size - 3):
        await recorder.configure(count)
        background = [random.getrandbits(8) for _ in range(recorder.size)]
        for offset, value in enumerate(background):
            await recorder.bus.write(MEMORY + offset, value)
        first = recorder.trigger()
        await recorder.finish(first + count)
        await recorder.expect_stored(first, count - 1, "after a trigger")
        firsts = await recorder.start_by_bus()
        while len(recorder.samples) < firsts.start + count:
            await recorder.expect_register(READY, 0, "after a start from the bus")
        await recorder.finish(firsts.stop + count)
        await recorder.expect_register(READY, 1, "after the recording")
        await recorder.expect_one_of(firsts, count - 1, "after a start from the bus")
        assert (await recorder.stored(recorder.size))[count:] == background[count:], "too much was recorded"


@cocotb.test()
@at_both_rates
async def disabled_trigger_does_nothing(dut, period):
    recorder = await started(dut, period)
    await recorder.configure(recorder.size, external=0)
    before = await recorder.stored(16)
    recorder.trigger(1, 9)
    for _ in range(4 * recorder.crossing):
        await recorder.expect_register(READY, 1, "with the trigger disabled")
    assert await recorder.stored(16) == before, "a disabled trigger started a recording"


@cocotb.test()
async def other_registers_read_back(dut):
    recorder = await started(dut, 34)
    for value in (0xFF, 0, 1, 0xFE):
        await recorder.bus.write(EXTERNAL, value)
        for address, wanted in enumerate((0, 1, value & 1)):
            await recorder.expect_register(address, wanted, f"with {value:#x} written to register 2")
    spare = {address: random.getrandbits(8) for address in range(COUNT_HIGH + 1, MEMORY + 8)}
    for address, value in spare.items():
        await recorder.bus.write(address, value)
    for address, value in spare.items():
        await recorder.expect_register(address, value, "after a write")
