"""The far side of a prim_alert_receiver: a model of the sender, and of the wires to it."""

import random
from collections import Counter, deque

from common.signals import read, tick
from opentitan.bench import apply, pair, restart

TRUE, FALSE = 0xA, 0x5
NOT_TRUE = [value for value in range(16) if value != TRUE]
BROKEN = 0b00
IDLE = {"init_trig_i": FALSE, "ping_req_i": 0, "alert_tx_i": pair(0)}


def lag(dut):
    """The cycles that the asynchronous receiver takes to notice a broken pair."""
    return 3 * int(dut.AsyncOn.value)


def long_enough(dut):
    return 22 + 5 * lag(dut)


class Sender:
    """Reflects a broken pair, and answers a ping or an alert with a four-phase handshake.

    The receiver's pairs reach it `delay` cycles late. It misses a ping edge while it is reflecting.
    """

    def __init__(self, delay):
        self.wire = deque([0b0101] * delay)
        self.output = pair(0)
        self.ping_level = 0
        self.wanted = 0
        self.pings = 0

    def clock(self, pairs):
        self.wire.append(pairs)
        ping, ack = divmod(self.wire.popleft(), 4)
        toggled, self.ping_level = ping >> 1 != self.ping_level, ping >> 1
        if {ping, ack} - {pair(0), pair(1)}:
            self.output, self.wanted = BROKEN, 0
        elif self.output == BROKEN:
            self.output = pair(0)
        else:
            self.pings += toggled
            self.wanted += toggled
            if self.output == pair(1) and ack == pair(1):
                self.output, self.wanted = pair(0), self.wanted - 1
            elif self.wanted and ack == pair(0):
                self.output = pair(1)


class Channel:
    """Counts the cycles in which each output is high. A ping request drops once it is acknowledged."""

    def __init__(self, dut, delay):
        self.dut, self.sender = dut, Sender(delay)
        self.requesting = 0
        self.seen = Counter()

    async def run(self, cycles, trigger=None, line=None, hold=False):
        dut = self.dut
        for _ in range(cycles):
            alert = self.sender.output if line is None else line
            await apply(
                dut,
                init_trig_i=trigger or random.choice(NOT_TRUE),
                ping_req_i=self.requesting,
                alert_tx_i=alert,
            )
            outputs = {name: read(getattr(dut, name)) for name in ("ping_ok_o", "alert_o", "integ_fail_o")}
            self.seen.update(outputs)
            if outputs["ping_ok_o"] and not hold:
                self.requesting = 0
            self.sender.clock(read(dut.alert_rx_o))
            await tick(dut.clk_i)

    def expect(self, context, **wanted):
        """Compare the events since the last call; `pings` counts those that reached the sender."""
        seen = dict(+Counter(self.seen, pings=self.sender.pings))
        assert seen == wanted, f"saw {seen}, expected {wanted} ({context})"
        self.seen.clear()
        self.sender.pings = 0


class Decoder:
    """The alert pair as the receiver sees it. With AsyncOn it is two cycles late, and may be skewed."""

    def __init__(self, asynchronous):
        self.asynchronous = asynchronous
        self.wire = deque([pair(0)] * 2 * asynchronous)
        self.level = self.equal = self.broken = 0

    def clock(self, line):
        self.wire.append(line)
        line = self.wire.popleft()
        equal = line not in (pair(0), pair(1))
        if not equal and not (self.asynchronous and self.broken):
            self.level = line >> 1
        self.broken, self.equal = equal and (self.equal or not self.asynchronous), equal


async def initialised(dut, delay=0):
    await restart(dut, **IDLE)
    channel = Channel(dut, delay)
    await channel.run(8 + 2 * (delay + lag(dut)))
    channel.expect("initialisation after reset")
    return channel


async def ping(channel, context, hold=False):
    channel.requesting = 1
    await channel.run(long_enough(channel.dut) + 3 * max(len(channel.sender.wire) - 2, 0), hold=hold)
    channel.expect(context, ping_ok_o=1, pings=1)
