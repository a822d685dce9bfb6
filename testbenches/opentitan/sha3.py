"""The sha3 core, against hashlib."""

import hashlib
import random

import cocotb

from common.signals import drive, expect, read, settle, tick, wait_for
from opentitan.bench import apply, start

# The values of mode_i and strength_i.
FUNCTIONS = {"sha3_256": (0, 2), "sha3_512": (0, 4), "shake_128": (2, 0)}
SHAKE_RATE = 168
COMMANDS = ("start_i", "process_i", "run_i", "done_i")
IDLE = dict.fromkeys((*COMMANDS, "msg_valid_i", "msg_data_i", "msg_strb_i", "mode_i", "strength_i"), 0)


async def command(dut, port, error=0):
    await apply(dut, **{port: 1})
    expect(dut.error_valid_o, error, f"{port} is high")
    await tick(dut.clk_i)
    await apply(dut, **{port: 0})


async def feed(dut, function, message):
    mode, strength = FUNCTIONS[function]
    drive(dut, mode_i=mode, strength_i=strength)
    await command(dut, "start_i")
    for offset in range(0, len(message), 8):
        word = message[offset : offset + 8]
        await apply(
            dut, msg_valid_i=1, msg_data_i=int.from_bytes(word, "little"), msg_strb_i=2 ** len(word) - 1
        )
        await wait_for(dut.clk_i, lambda: read(dut.msg_ready_o), 40, "msg_ready_o")
        await tick(dut.clk_i)
    dut.msg_valid_i.value = 0
    await command(dut, "process_i")
    expect(dut.state_o, 0, "the hash is not finished")


async def absorbed(dut):
    """Wait for absorbed_o as the next rising edge will see it, and return how many cycles that took."""
    for waited in range(100):
        if read(dut.absorbed_o):
            return waited
        await tick(dut.clk_i)
        await settle()
    raise AssertionError("no absorbed_o within 100 cycles")


async def absorb(dut, function, length):
    """Hash a random message, and return its output in the cycle in which absorbed_o is high."""
    message = random.randbytes(length)
    await feed(dut, function, message)
    await absorbed(dut)
    hashed = hashlib.new(function, message)
    return hashed.digest() if hashed.digest_size else hashed.digest(2 * SHAKE_RATE)


def expect_output(dut, wanted):
    expect(dut.state_valid_o, 1, "the digest is due")
    expect(dut.squeezing_o, 1, "the digest is due")
    seen = read(dut.state_o).to_bytes(200, "little")[: len(wanted)]
    assert seen == wanted, f"the digest is {seen.hex()}, expected {wanted.hex()}"


async def finish(dut):
    await command(dut, "done_i")
    for _ in range(2):
        expect(dut.absorbed_o, 0, "after done_i")
        expect(dut.block_processed_o, 0, "after done_i")
        expect(dut.state_valid_o, 0, "after done_i")
        expect(dut.state_o, 0, "after done_i")
        await tick(dut.clk_i)


async def squeeze(dut):
    await command(dut, "run_i")
    expect(dut.state_valid_o, 0, "after run_i")

    def finished():
        expect(dut.absorbed_o, 0, "after run_i")
        return read(dut.state_valid_o)

    await wait_for(dut.clk_i, finished, 40, "state_valid_o after run_i")
    for _ in range(3):
        await tick(dut.clk_i)
        finished()


@cocotb.test()
async def done_in_absorbed_cycle(dut):
    await start(dut, **IDLE)
    for function, length in (("sha3_256", 3), ("sha3_512", 68)):
        expect_output(dut, await absorb(dut, function, length))
        await finish(dut)


@cocotb.test()
async def run_in_absorbed_cycle(dut):
    await start(dut, **IDLE)
    output = await absorb(dut, "shake_128", 16)
    await squeeze(dut)
    expect_output(dut, output[SHAKE_RATE:])
    await finish(dut)


@cocotb.test()
async def patient_consumer_gets_digests(dut):
    await start(dut, **IDLE)
    for function, length in (("sha3_256", 0), ("sha3_512", 77), ("shake_128", random.randrange(1, 30))):
        output = await absorb(dut, function, length)
        for _ in range(3):
            await tick(dut.clk_i)
            expect(dut.absorbed_o, 0, "it is a pulse of one cycle")
            expect_output(dut, output[:SHAKE_RATE])
        if function == "shake_128":
            await squeeze(dut)
            expect_output(dut, output[SHAKE_RATE:])
        await finish(dut)


@cocotb.test()
async def early_commands_are_errors(dut):
    await start(dut, **(IDLE | {"strength_i": FUNCTIONS["sha3_512"][1]}))
    for port in ("process_i", "run_i", "done_i"):
        await command(dut, port, error=1)
    for early in ("run_i", "done_i"):
        await command(dut, "start_i")
        for port in ("start_i", "run_i", "done_i"):
            await command(dut, port, error=1)
        await command(dut, "process_i")
        for _ in range(100):
            if read(dut.squeezing_o):
                break
            await command(dut, early, error=1)
        await tick(dut.clk_i, 2)
        await finish(dut)


@cocotb.test()
async def reset_ends_absorbed_pulse(dut):
    await start(dut, **IDLE)
    await feed(dut, "sha3_512", b"x")
    latency = await absorbed(dut)
    for early in range(3):
        if early:
            await feed(dut, "sha3_512", b"x")
            await tick(dut.clk_i, latency - early)
        await apply(dut, rst_ni=0)
        for cycle in range(4):
            expect(dut.absorbed_o, 0, f"in or after a reset {early} cycles before it was due")
            await tick(dut.clk_i)
            await apply(dut, rst_ni=int(cycle > 0))
