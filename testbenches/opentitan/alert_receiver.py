"""prim_alert_receiver, facing a model of the sender."""

import itertools
import random

import cocotb

from common.signals import expect, read, tick
from opentitan.alert_channel import (
    BROKEN,
    IDLE,
    NOT_TRUE,
    TRUE,
    Channel,
    Decoder,
    initialised,
    lag,
    long_enough,
    ping,
)
from opentitan.bench import apply, chance, pair, restart, start

FEW_CYCLES = 8


@cocotb.test()
async def ping_during_initialisation_after_reset(dut):
    await start(dut, **IDLE)
    for delay, offsets in ((0, 7), (2, 11), (7, 21)):
        for offset in range(offsets + 2 * lag(dut)):
            await restart(dut, **IDLE)
            channel = Channel(dut, delay)
            await channel.run(offset)
            context = f"requested {offset} cycles after reset, sender {delay} cycles away"
            await ping(channel, context, hold=delay == 0)


@cocotb.test()
async def ping_outlasts_slow_initialisation(dut):
    await start(dut, **IDLE)
    for line, cycles in ((pair(0), 40), (BROKEN, 270), (pair(0), 270), (pair(1), 20), (0b11, 20)):
        await restart(dut, **IDLE)
        channel = Channel(dut, 0)
        await channel.run(1, line=pair(0))
        channel.requesting = 1
        await channel.run(cycles, line=line)
        assert channel.requesting, f"a ping was acknowledged while the alert pair was stuck at {line:02b}"
        await ping(channel, f"requested while the alert pair was stuck at {line:02b}")


@cocotb.test()
async def ping_during_triggered_initialisation(dut):
    await start(dut, **IDLE)
    channel = await initialised(dut, delay=1)
    for offset in range(8 + 2 * lag(dut)):
        for held in (1, 5):
            await channel.run(held, trigger=TRUE)
            await channel.run(offset)
            await ping(channel, f"requested {offset} cycles after init_trig_i")
            if chance(0.5):  # leaves the ping pair at the other level
                await ping(channel, "the next ping")


@cocotb.test()
async def pings_and_alerts(dut):
    await start(dut, **IDLE)
    channel = await initialised(dut)
    for _ in range(2):
        await ping(channel, "idle channel")
        channel.sender.wanted = 1
        await channel.run(10 + lag(dut))
        channel.expect("an alert", alert_o=1)
    await channel.run(10, line=pair(1))
    await channel.run(6 + lag(dut))
    channel.expect("an alert that is slow to end", alert_o=1)
    channel.requesting = 1
    await channel.run(12 + lag(dut), hold=True)
    channel.sender.wanted = 1
    await channel.run(10, hold=True)
    channel.expect("an alert while ping_req_i stays high", ping_ok_o=1, pings=1, alert_o=1)


@cocotb.test()
async def ping_is_acknowledged_while_trigger_is_held(dut):
    await start(dut, **IDLE)
    for hold, before, after in itertools.product((False, True), (0, 1, 3, 8), (2, 4)):
        channel = await initialised(dut)
        await channel.run(before, trigger=TRUE)
        channel.requesting = 1
        await channel.run(after, trigger=TRUE, hold=hold)
        channel.expect("init_trig_i held", ping_ok_o=1)
        await channel.run(long_enough(dut), hold=hold)
        channel.expect(f"after init_trig_i, with ping_req_i={hold:d}")


@cocotb.test()
async def stuck_initialisation_leaves_ping_unanswered(dut):
    await start(dut, **IDLE)
    for line, wait in itertools.product((pair(0), BROKEN), (1, 3)):
        await restart(dut, **IDLE)
        channel = Channel(dut, 0)
        await channel.run(1, line=pair(0))
        channel.requesting = 1
        await channel.run(12, line=line)
        channel.requesting = 0
        await channel.run(wait, line=line)
        await channel.run(long_enough(dut))
        channel.expect(f"a ping withdrawn while the alert pair was stuck at {line:02b}")
        if wait == 1:
            channel.sender.wanted = 1
            await channel.run(12 + lag(dut))
            channel.expect("an alert after a withdrawn ping", alert_o=1)
        await ping(channel, "the ping after a withdrawn one")


@cocotb.test()
async def broken_pair_is_reported(dut):
    await start(dut, **IDLE)
    channel = await initialised(dut)
    for line in (0b00, 0b11):
        await channel.run(3, line=line)
        await channel.run(4 + lag(dut))
        channel.expect(f"the alert pair at {line:02b} for 3 cycles", integ_fail_o=2 if lag(dut) else 3)


@cocotb.test()
async def initialised_channel_keeps_its_timing(dut):
    await start(dut, **IDLE)
    await initialised(dut)
    decoder = Decoder(int(dut.AsyncOn.value))
    line, request, pending, acknowledging, pause = pair(0), 0, 0, 0, 0
    ping_level = read(dut.alert_rx_o) >> 3
    for cycle in range(400):
        line = random.choice([line] * 12 + [pair(0), pair(1)] * 3 + [0b00, 0b11])
        was_requested, request = request, request ^ chance(0.2)
        trigger = random.choice(NOT_TRUE)
        await apply(dut, alert_tx_i=line, ping_req_i=request, init_trig_i=trigger)
        decoder.clock(line)
        begins = decoder.level and not (decoder.broken or acknowledging or pause)
        context = f"cycle {cycle}"
        expect(dut.alert_rx_o, pair(ping_level) << 2 | pair(acknowledging), context)
        expect(dut.integ_fail_o, int(decoder.broken), context)
        expect(dut.ping_ok_o, int(begins and pending), context)
        expect(dut.alert_o, int(begins and not pending), context)

        rises = request and not was_requested
        ping_level ^= rises
        pending = rises or (pending and request and not begins)
        pause = 0 if decoder.broken else 2 if acknowledging and not decoder.level else max(pause - 1, 0)
        acknowledging = begins or (acknowledging and decoder.level and not decoder.broken)
        await tick(dut.clk_i)


@cocotb.test()
async def trigger_breaks_the_pair_and_silences_the_channel(dut):
    await start(dut, **IDLE)
    for line, lead in [(line, lead) for line in (pair(1), BROKEN) for lead in range(2 + lag(dut))]:
        channel = await initialised(dut)
        await channel.run(lead, line=line)
        channel.seen.clear()
        for _ in range(3):
            await channel.run(1, trigger=TRUE, line=line)
            assert read(dut.alert_rx_o) & 0b11 in (0b00, 0b11), (
                "the ack pair is well encoded after init_trig_i"
            )
        await channel.run(long_enough(dut))
        channel.expect(f"init_trig_i {lead} cycles after the alert pair became {line:02b}")
        await ping(channel, "after init_trig_i")


async def stuck_with_a_ping(dut, line):
    await restart(dut, **IDLE)
    channel = Channel(dut, 0)
    await channel.run(2, line=line)
    channel.requesting = 1
    await channel.run(6, line=line)
    return channel


@cocotb.test()
async def waiting_ping_is_sent_promptly_and_once(dut):
    await start(dut, **IDLE)
    for line, renewals in itertools.product((pair(0), BROKEN), range(3)):
        channel = await stuck_with_a_ping(dut, line)
        for requesting in (0, 1) * renewals:
            channel.requesting = requesting
            await channel.run(1, line=line)
        await channel.run(6, line=BROKEN)
        await channel.run(lag(dut) + FEW_CYCLES, hold=True)
        assert channel.sender.pings, f"no ping within {FEW_CYCLES} cycles of the handshake's end"
        await ping(channel, f"requested {renewals + 1} times in one handshake", hold=True)
        # The request is still high, but it has been served.
        channel.sender.wanted = 1
        await channel.run(12 + lag(dut), hold=True)
        channel.expect("an alert after the ping", alert_o=1)
        await channel.run(1 + renewals, trigger=TRUE, hold=True)
        await channel.run(long_enough(dut), hold=True)
        channel.expect("another handshake after the ping")
        channel.requesting = 0
        await channel.run(1)
        await ping(channel, "the next ping")


@cocotb.test()
async def ping_as_the_trigger_ends_is_acknowledged(dut):
    """By the receiver or by the sender, but once."""
    await start(dut, **IDLE)
    for before in (0, 1, 6):
        channel = await initialised(dut)
        await channel.run(before, trigger=TRUE)
        channel.requesting = 1
        await channel.run(1, trigger=TRUE)
        sent = channel.requesting
        await channel.run(1)
        sent &= channel.requesting
        await channel.run(long_enough(dut))
        channel.expect(
            "requested in the last cycle of init_trig_i", ping_ok_o=1, **{"pings": 1} if sent else {}
        )


@cocotb.test()
async def waiting_ping_is_forgotten(dut):
    await start(dut, **IDLE)
    for line in (pair(0), BROKEN):
        await stuck_with_a_ping(dut, line)
        channel = await initialised(dut)
        await channel.run(long_enough(dut))
        channel.expect("a reset while a ping was waiting")
    for hold in (False, True):
        channel = await stuck_with_a_ping(dut, pair(0))
        await channel.run(3, trigger=TRUE, line=pair(0), hold=hold)
        await channel.run(long_enough(dut), hold=hold)
        channel.expect("init_trig_i while a ping was waiting", ping_ok_o=1)


@cocotb.test()
async def handshake_keeps_its_timing(dut):
    await start(dut, **IDLE)
    for _ in range(25):
        await initialised(dut)
        decoder, phase, sending = Decoder(int(dut.AsyncOn.value)), "start", False
        line = pair(0)
        for cycle in range(60):
            line = random.choice([line] * 8 + [pair(0), pair(1), 0b00, 0b11])
            triggered = phase == "start" or chance(0.3)
            await apply(dut, alert_tx_i=line, init_trig_i=TRUE if triggered else random.choice(NOT_TRUE))
            decoder.clock(line)
            context = f"cycle {cycle} of a handshake"
            ack = read(dut.alert_rx_o) & 0b11
            assert ack == (BROKEN if sending else pair(0)), f"the ack pair is {ack:02b} in {context}"
            for port in (dut.ping_ok_o, dut.alert_o, dut.integ_fail_o):
                expect(port, 0, context)
            sending = phase != "reflected"
            if phase == "start":
                phase = "asking"
            elif phase == "asking" and decoder.broken and not triggered:
                phase = "reflected"
            elif phase == "reflected" and not decoder.broken:
                break
            await tick(dut.clk_i)


async def end_handshake(channel):
    """Run up to the first cycle in which the alert pair is well encoded again."""
    await channel.run(6, line=BROKEN)
    await channel.run(1)


@cocotb.test()
async def alert_follows_the_handshake_at_once(dut):
    await start(dut, **IDLE)
    channel = Channel(dut, 0)
    await end_handshake(channel)
    channel.sender.wanted = 1
    await channel.run(long_enough(dut))
    channel.expect("an alert right after the handshake", alert_o=1)


@cocotb.test()
async def waiting_ping_survives_what_follows_the_handshake(dut):
    await start(dut, **IDLE)
    for gap in range(3):
        channel = await stuck_with_a_ping(dut, pair(0))
        await end_handshake(channel)
        await channel.run(gap)
        channel.sender.wanted += 1
        await channel.run(long_enough(dut) + lag(dut))
        channel.expect(f"an alert {gap} cycles after the handshake", ping_ok_o=1, pings=1, alert_o=1)

        channel = await stuck_with_a_ping(dut, pair(0))
        await end_handshake(channel)
        await channel.run(gap, line=pair(0))
        await channel.run(2, line=BROKEN)
        await channel.run(2, line=pair(0))
        await channel.run(long_enough(dut))
        del channel.seen["integ_fail_o"]  # a longer handshake may hide it
        channel.expect(f"a broken pair {gap} cycles after the handshake", ping_ok_o=1, pings=1)


@cocotb.test()
async def waiting_ping_survives_a_trigger(dut):
    """The receiver ignores init_trig_i while the sender reflects. Either end may answer, but once."""
    await start(dut, **IDLE)
    for held in (1, 3):
        channel = await stuck_with_a_ping(dut, pair(0))
        await channel.run(6, line=BROKEN)
        await channel.run(held, trigger=TRUE, line=BROKEN)
        await channel.run(2, line=BROKEN)
        sent = {"pings": 1} if channel.requesting else {}
        await end_handshake(channel)
        await channel.run(long_enough(dut))
        channel.expect(f"init_trig_i for {held} cycles while the sender reflects", ping_ok_o=1, **sent)


@cocotb.test()
async def slow_answer_draws_no_second_ping(dut):
    await start(dut, **IDLE)
    channel = await stuck_with_a_ping(dut, pair(0))
    await end_handshake(channel)
    await channel.run(270, line=pair(0))
    channel.expect("the answer has not come yet", pings=1)
    await channel.run(long_enough(dut))
    channel.expect("a late answer", ping_ok_o=1)


@cocotb.test()
async def trigger_overrides_an_answer(dut):
    await start(dut, **IDLE)
    channel = await initialised(dut)
    channel.requesting = 1
    await channel.run(4, line=pair(0))
    await channel.run(2 * int(dut.AsyncOn.value), line=pair(1))
    await channel.run(1, trigger=TRUE, line=pair(1))
    channel.expect("init_trig_i rises as a ping's answer arrives", pings=1)
    await channel.run(3, trigger=TRUE)
    await channel.run(long_enough(dut))
    channel.expect("init_trig_i held after that", ping_ok_o=1)


@cocotb.test()
async def pairs_rest_during_reset(dut):
    """The handshake begins only when reset ends."""
    await start(dut, **IDLE)
    await ping(await initialised(dut), "before the reset")
    dut.rst_ni.value = 0
    for _ in range(2):
        await tick(dut.clk_i)
        expect(dut.alert_rx_o, pair(0) << 2 | pair(0), "during reset")


@cocotb.test()
async def held_trigger_returns_the_ping_wire_to_zero(dut):
    """Only ping_p is checked: the pair may be well encoded or not."""
    await start(dut, **IDLE)
    channel = await initialised(dut)
    for pings in (1, 2):
        for _ in range(pings):
            await ping(channel, "before init_trig_i")
        await channel.run(4, trigger=TRUE)
        assert not read(dut.alert_rx_o) >> 3, "ping_p is high while init_trig_i is held"
        await channel.run(long_enough(dut))
        channel.expect("after init_trig_i")
