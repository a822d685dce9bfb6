"""prim_esc_sender, facing a model of the receiver. Waveforms are strings with one character a cycle."""

import random

import cocotb

from common.signals import read, tick
from opentitan.bench import apply, pair, restart, start
from opentitan.escalation import Responder

IDLE = {"ping_req_i": 0, "esc_req_i": 0, "esc_rx_i": pair(0)}
FAULTS = {"0": 0b00, "f": 0b11, "p": 0b10, "n": 0b01}


async def run(dut, ping="", escalate="", faults=""):
    """Return the waveforms of the line, ping_ok_o and integ_fail_o. A fault overrides the response."""
    receiver = Responder()
    line = ok = fail = ""
    for cycle in range(max(len(ping), len(escalate), len(faults)) + 6):
        await apply(
            dut,
            ping_req_i=int(ping[cycle : cycle + 1] == "1"),
            esc_req_i=int(escalate[cycle : cycle + 1] == "1"),
            esc_rx_i=FAULTS.get(faults[cycle : cycle + 1], pair(receiver.response)),
        )
        sent = read(dut.esc_tx_o)
        assert sent in (0b01, 0b10), f"esc_tx_o is {sent:02b} in cycle {cycle}"
        receiver.clock(sent >> 1)
        line += str(sent >> 1)
        ok += str(read(dut.ping_ok_o))
        fail += str(read(dut.integ_fail_o))
        await tick(dut.clk_i)
    return {"line": line, "ok": ok, "fail": fail}


async def check(dut, wanted, **stimulus):
    seen = await run(dut, **stimulus)
    for name, wave in wanted.items():
        padded = wave.ljust(len(seen[name]), "0")
        assert seen[name] == padded, f"{name} is {seen[name]}, expected {padded}, for {stimulus}"


@cocotb.test()
async def request_held_after_answered_ping(dut):
    await start(dut, **IDLE)
    for length in (6, 7, 8, 270):
        await check(dut, {"line": "1", "ok": "00001", "fail": ""}, ping="1" * length)


@cocotb.test()
async def request_held_after_unanswered_ping(dut):
    await start(dut, **IDLE)
    await check(dut, {"line": "1", "ok": "", "fail": "01"}, ping="1" * 12, faults="n" * 12)
    for cycle, wrong in enumerate("npnp", start=1):
        for fault in (wrong, "0"):
            # One low cycle later, the next ping is answered.
            wanted = {"line": "1" + "0" * 10 + "1", "ok": "0" * 15 + "1", "fail": "0" * cycle + "1"}
            await check(dut, wanted, ping="1" * 10 + "0" + "1" * 8, faults="." * cycle + fault + "nnnn")


@cocotb.test()
async def request_held_past_escalation(dut):
    await start(dut, **IDLE)
    for length in (3, 4):
        wanted = {"line": "1" * (length + 1), "ok": "0" + "1" * (length + 1), "fail": ""}
        await check(dut, wanted, escalate="1" * length, ping="0" + "1" * 14)
    for cycle in range(5):
        wanted = {"line": "1000"[:cycle] + "11111", "ok": "0" * cycle + "1" * 6, "fail": ""}
        await check(dut, wanted, escalate="0" * cycle + "1111", ping="1" * 18)


@cocotb.test()
async def held_request_hides_no_fault(dut):
    await start(dut, **IDLE)
    held, later = "1" * 20, "0" * 8
    for fault in "p0f":
        await check(dut, {"line": "1", "ok": "00001", "fail": later + "1"}, ping=held, faults="." * 8 + fault)
    # Whether an escalation acknowledges the old request again is left open.
    await check(dut, {"line": "1000000011111", "fail": ""}, ping=held, escalate=later + "1111")
    fail = (await run(dut, ping=held, escalate=later + "1111", faults="." * 9 + "n"))["fail"]
    assert fail.find("1") == 9, f"integ_fail_o is {fail} for an escalation that is unanswered in cycle 9"


@cocotb.test()
async def each_request_sends_one_ping(dut):
    await start(dut, **IDLE)
    gaps = [1, 1, *(random.randint(1, 5) for _ in range(8))]

    def repeated(wave):
        return "".join(wave + "0" * gap for gap in gaps)

    wanted = {"line": repeated("10000"), "ok": repeated("00001"), "fail": ""}
    await check(dut, wanted, ping=repeated("11111"))


@cocotb.test()
async def wrong_ping_response_fails(dut):
    await start(dut, **IDLE)
    for cycle, wrong in enumerate("npnp", start=1):
        for fault in (wrong, "0", "f"):
            faults = "." * cycle + fault + "nnnn"
            await check(dut, {"ok": "", "fail": "0" * cycle + "1"}, ping="1" * (cycle + 1), faults=faults)


@cocotb.test()
async def escalation_is_stretched_and_checked(dut):
    await start(dut, **IDLE)
    for length in range(1, 7):
        await check(dut, {"line": "1" * (length + 1), "ok": "", "fail": ""}, escalate="1" * length)
    for faults in (".n", "..p", "...n", "....p"):
        await restart(dut, **IDLE)
        fail = (await run(dut, escalate="1" * 8, faults=faults))["fail"]
        assert fail.find("1") == len(faults) - 1, f"integ_fail_o is {fail} for the response {faults}"


@cocotb.test()
async def escalation_overrides_ping(dut):
    await start(dut, **IDLE)
    for cycle in range(5):
        wanted = {"ok": "0" * cycle + "1", "fail": ""}
        await check(dut, wanted, ping="1" * (cycle + 1), escalate="0" * cycle + "1111")


@cocotb.test()
async def unprompted_response_fails(dut):
    await start(dut, **IDLE)
    for fault in "p0f":
        await check(dut, {"line": "", "ok": "", "fail": "001"}, faults=".." + fault)
