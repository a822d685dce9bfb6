"""otp_ctrl_lfsr_timer: integrity and consistency checks, and their time-out."""

import random

import cocotb

from common.signals import drive, expect, read, tick, wait_for
from opentitan.bench import LC_OFF, LC_ON, restart, start

CHECKS = ("integ", "cnsty")
ALL_PARTITIONS = 0x7F
IDLE = {"timer_en_i": 1, "escalate_en_i": LC_OFF} | dict.fromkeys(
    ["edn_ack_i", "edn_data_i", "otp_prog_busy_i", "timeout_i"]
    + [f"{check}_{port}_i" for check in CHECKS for port in ("chk_trig", "chk_ack", "period_msk")],
    0,
)


async def request(dut, check, timeout):
    drive(dut, timeout_i=timeout, **{f"{check}_chk_trig_i": 1})
    await tick(dut.clk_i)
    drive(dut, **{f"{check}_chk_trig_i": 0})
    expect(dut.chk_pending_o, 1, f"after {check}_chk_trig_i")
    requests = getattr(dut, f"{check}_chk_req_o")
    await wait_for(dut.clk_i, lambda: read(requests) == ALL_PARTITIONS, 3, f"{check} check request")


async def acknowledge(dut, check, partitions):
    drive(dut, **{f"{check}_chk_ack_i": partitions})
    await tick(dut.clk_i)
    drive(dut, **{f"{check}_chk_ack_i": 0})


async def watch(dut, cycles, context, timeout=0, error=0):
    for _ in range(cycles):
        expect(dut.chk_timeout_o, timeout, context)
        expect(dut.fsm_err_o, error, context)
        await tick(dut.clk_i)


async def time_out(dut, check, timeout):
    await request(dut, check, timeout)
    await watch(dut, timeout + 1, f"a time-out of {timeout} has not passed")
    expect(dut.chk_timeout_o, 1, f"a time-out of {timeout} has passed on the {check} check")


async def timeout_stays(dut, check):
    await start(dut, **IDLE)
    await time_out(dut, check, random.randint(3, 12))
    await watch(dut, 20, "after a time-out", timeout=1)
    await acknowledge(dut, check, ALL_PARTITIONS)
    await watch(dut, 5, "after a late acknowledgement", timeout=1)
    drive(dut, timeout_i=0, timer_en_i=0, integ_chk_trig_i=1, cnsty_chk_trig_i=1)
    await watch(dut, 5, "after the time-out was switched off and new checks were triggered", timeout=1)
    dut.escalate_en_i.value = LC_ON
    await watch(dut, 4, "an escalation after the time-out", timeout=1)
    # Longer than a proof searches.
    for _ in range(80):
        drive(dut, **{name: random.getrandbits(len(getattr(dut, name))) for name in IDLE})
        await watch(dut, 4, "long after the time-out", timeout=1)


@cocotb.test()
async def integrity_timeout_stays(dut):
    await timeout_stays(dut, "integ")


@cocotb.test()
async def consistency_timeout_stays(dut):
    await timeout_stays(dut, "cnsty")


@cocotb.test()
async def reset_clears_timeout(dut):
    await start(dut, **IDLE)
    for check in CHECKS:
        await time_out(dut, check, random.randint(256, 300))
        await restart(dut, **IDLE)
        await watch(dut, 4, "after a reset")


@cocotb.test()
async def answered_checks_raise_nothing(dut):
    await start(dut, **IDLE)
    for check, timeout in [(check, timeout) for timeout in (12, 0, 12) for check in CHECKS]:
        await request(dut, check, timeout)
        await watch(dut, 1 if timeout else 20, "a check in progress")
        waiting = ALL_PARTITIONS
        for partition in random.sample(range(7), k=7):
            expect(dut.chk_pending_o, 1)
            await acknowledge(dut, check, 1 << partition)
            waiting &= ~(1 << partition)
            expect(getattr(dut, f"{check}_chk_req_o"), waiting)
        await watch(dut, 10, "a check that was answered in time")
        expect(dut.chk_pending_o, 0)


@cocotb.test()
async def programming_pauses_consistency_timeout(dut):
    await start(dut, **(IDLE | {"otp_prog_busy_i": 1}))
    await request(dut, "cnsty", 4)
    await watch(dut, 15, "otp_prog_busy_i is high")
    dut.otp_prog_busy_i.value = 0
    await wait_for(dut.clk_i, lambda: read(dut.chk_timeout_o), 7, "time-out after programming")


@cocotb.test()
async def escalation_is_an_fsm_error(dut):
    await start(dut, **IDLE)
    for check in (None, *CHECKS):
        await restart(dut, **IDLE)
        if check:
            await request(dut, check, 6)
        dut.escalate_en_i.value = LC_ON
        await tick(dut.clk_i)
        dut.escalate_en_i.value = LC_OFF
        await watch(dut, 12, "after an escalation", error=1)


@cocotb.test()
async def timeout_with_escalation_gives_one_lasting_cause(dut):
    """Either may win when they come in the same cycle."""
    await start(dut, **IDLE)
    for check in CHECKS:
        await restart(dut, **IDLE)
        await request(dut, check, 3)
        await watch(dut, 3, "a time-out of 3 has not passed")
        dut.escalate_en_i.value = LC_ON
        await tick(dut.clk_i)
        timeout = read(dut.chk_timeout_o)
        for level in (LC_ON, LC_OFF):
            dut.escalate_en_i.value = level
            await watch(dut, 4, "after a time-out and an escalation at once", timeout, 1 - timeout)


@cocotb.test()
async def reset_ends_an_error_with_the_timer_off(dut):
    await start(dut, **IDLE)
    await time_out(dut, "integ", 2)
    await restart(dut, **(IDLE | {"timer_en_i": 0, "integ_chk_trig_i": 1}))
    await watch(dut, 6, "after a reset, with timer_en_i low")
    expect(dut.integ_chk_req_o, 0, "timer_en_i is low")
