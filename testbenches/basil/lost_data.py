"""The lost-data counters of the timestamp and fast SPI receivers, whichever is the top."""

import random

import cocotb

from basil.bus import SOFT_RESET, Bus
from common.signals import drive, read, start_clock, tick

CONTROL, LOST = 2, 3
RECOVERY = 160  # bus cycles for which a reset holds the FIFOs


class Receiver:
    def __init__(self, dut):
        self.dut, self.bus = dut, Bus(dut, 10)
        self.is_spi = dut._name == "fast_spi_rx_core"
        self.clock = dut.SCLK if self.is_spi else dut.CLK
        self.frames = 0
        idle = {"SEN": 0, "SDI": 0} if self.is_spi else {"DI": 0, "EXT_ENABLE": 0, "EXT_TIMESTAMP": 0}
        drive(dut, FIFO_READ=0, **idle)
        start_clock(self.clock, 14)

    async def enable(self):
        await self.bus.idle(RECOVERY)
        await self.bus.write(CONTROL, 0b11)
        await self.bus.idle(8)
        self.frames = 0

    async def send(self):
        """Make one event, and return the words that it should queue."""
        if self.is_spi:
            value = random.getrandbits(1)
            drive(self.dut, SEN=1, SDI=value)
            words = [0x1000_0000 | self.frames % 4096 << 16 | value]
            self.frames += 1
        else:
            value = random.getrandbits(64)
            drive(self.dut, DI=1, EXT_TIMESTAMP=value)
            words = [0x1100_0000 + (part << 24) | value >> 24 * part & 0xFF_FFFF for part in (2, 1, 0)]
        await tick(self.clock)
        (self.dut.SEN if self.is_spi else self.dut.DI).value = 0
        await tick(self.clock, 1 if self.is_spi else 3)
        return words

    async def lost(self):
        await self.bus.idle(8)
        return await self.bus.read(LOST)

    async def expect_lost(self, wanted, when):
        seen = await self.lost()
        assert seen == wanted, f"the counter reads {seen} {when}, expected {wanted}"

    async def overflow(self):
        """Fill the FIFOs, and return the first count above zero."""
        for _ in range(40):
            for _ in range(32):
                await self.send()
            if count := await self.lost():
                assert count <= 32, f"the counter went from 0 to {count} in 32 events"
                return count
        raise AssertionError("no loss is counted")

    async def drain(self):
        words, quiet = [], 0
        await self.bus.idle()
        while quiet < 16:
            assert len(words) < 2048, "the FIFO never runs empty"
            has_word = not read(self.dut.FIFO_EMPTY)
            if has_word:
                words.append(read(self.dut.FIFO_DATA))
            quiet = 0 if has_word else quiet + 1
            self.dut.FIFO_READ.value = has_word
            await self.bus.idle()
        return words

    async def expect_delivery(self):
        sent = [word for _ in range(20) for word in await self.send()]
        assert await self.drain() == sent, "the FIFO does not deliver what was sent"


async def started(dut):
    receiver = Receiver(dut)
    await receiver.bus.reset(24)
    await receiver.enable()
    return receiver


@cocotb.test()
async def counter_stops_at_255(dut):
    receiver = await started(dut)
    count = await receiver.overflow()
    while count < 530:
        burst = 1 if 250 <= count < 260 else random.randint(1, 9)
        for _ in range(burst):
            await receiver.send()
        count += burst
        await receiver.expect_lost(min(count, 255), f"after {count} losses")
    await receiver.drain()
    await receiver.expect_delivery()
    await receiver.expect_lost(255, "after the FIFO was emptied")
    await receiver.bus.write(SOFT_RESET)
    await receiver.enable()
    await receiver.expect_lost(0, "after a soft reset")
    await receiver.overflow()


@cocotb.test()
async def only_losses_are_counted(dut):
    receiver = await started(dut)
    await receiver.expect_delivery()
    await receiver.expect_lost(0, "with room in the FIFO")
    count = await receiver.overflow()
    await receiver.bus.idle(50)
    await receiver.expect_lost(count, "with a full FIFO and no events")
    await receiver.drain()
    await receiver.expect_delivery()
    await receiver.expect_lost(count, "after the FIFO was emptied")
    await receiver.bus.reset(24)
    await receiver.enable()
    await receiver.expect_lost(0, "after a bus reset")
