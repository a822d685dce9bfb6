"""The sha3 core, against hashlib."""

import hashlib
import random

import cocotb

from common.signals import drive, expect, read, settle, tick, wait_for
from opentitan.bench import apply, chance, start

# The values of mode_i and strength_i.
FUNCTIONS = {"sha3_224": (0, 1), "sha3_256": (0, 2), "sha3_384": (0, 3), "sha3_512": (0, 4)}
FUNCTIONS |= {"shake_128": (2, 0), "shake_256": (2, 2), "cshake_128": (3, 0), "cshake_256": (3, 2)}
RATES = (168, 144, 136, 104, 72)  # bytes, by strength
SHAKE_RATE = RATES[0]
COMMANDS = ("start_i", "process_i", "run_i", "done_i")
IDLE = dict.fromkeys((*COMMANDS, "msg_valid_i", "msg_data_i", "msg_strb_i", "mode_i", "strength_i"), 0)
CONTROL_ERROR = 1 << 32 | 0x80 << 24  # error_o, with the commands in its low bits
WAIT, ABSORB, SQUEEZE, RUN, FLUSH = range(5)  # the values of sha3_fsm_o
ALLOWED = {WAIT: {"start_i"}, ABSORB: {"process_i"}, SQUEEZE: {"run_i", "done_i"}, RUN: set(), FLUSH: set()}
ROUNDS = 24
PERMUTATION_CYCLES = 100  # more than one takes, with masking


async def begin(dut, **inputs):
    entropy = {"rand_valid_i": 1, "rand_data_i": random.getrandbits(1600)}
    await start(dut, ns_data_i=random.getrandbits(len(dut.ns_data_i)), **entropy, **IDLE | inputs)


def state(dut):
    shares = read(dut.state_o)
    return (shares >> 1600 ^ shares % 2**1600).to_bytes(200, "little")


def expect_consistent(dut):
    """What holds in every cycle."""
    squeezing = read(dut.squeezing_o)
    expect(dut.state_valid_o, squeezing, "as squeezing_o")
    assert (read(dut.sha3_fsm_o) == SQUEEZE) == squeezing, "sha3_fsm_o disagrees with squeezing_o"
    if not squeezing:
        expect(dut.state_o, 0, "the state is not valid")


async def command(dut, port, error=0):
    await settle()
    pulse = read(dut.absorbed_o)
    await apply(dut, **{port: 1})
    expect(dut.absorbed_o, pulse, f"it must not follow {port}")
    expect(dut.error_o, error * (CONTROL_ERROR | 1 << COMMANDS.index(port)), f"{port} is high")
    expect_consistent(dut)
    await tick(dut.clk_i)
    await apply(dut, **{port: 0})


async def feed(dut, function, message, pause=0):
    def ready():
        expect(dut.absorbed_o, 0, "the message is not finished")
        return read(dut.msg_ready_o)

    mode, strength = FUNCTIONS[function]
    drive(dut, mode_i=mode, strength_i=strength)
    await command(dut, "start_i")
    for offset in range(0, len(message), 8):
        word = message[offset : offset + 8]
        mask = random.getrandbits(64) * int(dut.EnMasking.value)
        shares = mask << 64 | mask ^ int.from_bytes(word, "little")
        await apply(dut, msg_valid_i=1, msg_data_i=shares, msg_strb_i=2 ** len(word) - 1)
        await wait_for(dut.clk_i, ready, PERMUTATION_CYCLES, "msg_ready_o")
        await tick(dut.clk_i)
    dut.msg_valid_i.value = 0
    for _ in range(pause):
        await tick(dut.clk_i)
        ready()
    await command(dut, "process_i")
    expect(dut.state_o, 0, "the hash is not finished")


async def absorbed(dut):
    """Wait for absorbed_o as the next rising edge will see it, and return how many cycles that took."""
    for waited in range(3 * PERMUTATION_CYCLES):
        expect_consistent(dut)
        expect(dut.error_o, 0, "no command is high")
        if read(dut.absorbed_o):
            return waited
        await tick(dut.clk_i)
        await settle()
    raise AssertionError(f"no absorbed_o within {3 * PERMUTATION_CYCLES} cycles")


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
    seen = state(dut)[: len(wanted)]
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

    for port in COMMANDS:
        await command(dut, port, error=1)
        expect(dut.absorbed_o, 0, "after run_i")

    def finished():
        expect_consistent(dut)
        expect(dut.absorbed_o, 0, "after run_i")
        return read(dut.state_valid_o)

    await wait_for(dut.clk_i, finished, PERMUTATION_CYCLES, "state_valid_o after run_i")
    for _ in range(3):
        await tick(dut.clk_i)
        finished()


@cocotb.test()
async def done_in_absorbed_cycle(dut):
    await begin(dut)
    for function, length in (("sha3_256", 3), ("sha3_512", 71), ("sha3_512", 72)):
        expect_output(dut, await absorb(dut, function, length))
        await finish(dut)


@cocotb.test()
async def run_in_absorbed_cycle(dut):
    await begin(dut)
    output = await absorb(dut, "shake_128", 16)
    await squeeze(dut)
    expect_output(dut, output[SHAKE_RATE:])
    await finish(dut)


@cocotb.test()
async def prefix_block_is_not_the_end(dut):
    """hashlib has no cSHAKE, so the digest is compared with that of the same message when it comes late."""
    await begin(dut)
    digests = []
    for pause in (0, 60):
        await feed(dut, "cshake_128", b"", pause)
        await absorbed(dut)
        digests.append(state(dut))
        expect_output(dut, digests[0])
        await finish(dut)


@cocotb.test()
async def patient_consumer_gets_digests(dut):
    await begin(dut)
    for function, length in (("sha3_256", 0), ("sha3_512", 77), ("shake_128", random.randrange(1, 30))):
        output = await absorb(dut, function, length)
        for wrong in (None, None, "start_i", "process_i"):
            await (command(dut, wrong, error=1) if wrong else tick(dut.clk_i))
            expect(dut.absorbed_o, 0, "it is a pulse of one cycle")
            expect_output(dut, output[:SHAKE_RATE])
        if function == "shake_128":
            await squeeze(dut)
            expect_output(dut, output[SHAKE_RATE:])
        await finish(dut)


@cocotb.test()
async def early_commands_are_errors(dut):
    await begin(dut, strength_i=FUNCTIONS["sha3_512"][1])
    for port in ("process_i", "run_i", "done_i"):
        await command(dut, port, error=1)
    for early in ("run_i", "done_i"):
        await command(dut, "start_i")
        for port in ("start_i", "run_i", "done_i"):
            await command(dut, port, error=1)
        await command(dut, "process_i")
        for _ in range(3 * PERMUTATION_CYCLES):
            if read(dut.squeezing_o):
                break
            await command(dut, early, error=1)
        await tick(dut.clk_i, 2)
        await finish(dut)


@cocotb.test()
async def reset_ends_absorbed_pulse(dut):
    await begin(dut)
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


class Consumer:
    """Gives stray commands along with the right ones, and checks the status outputs in every cycle."""

    def __init__(self, dut):
        self.dut, self.blocks, self.draws = dut, 0, 0

    async def cycle(self, phase, *wanted, pulse=0, strays=0.1, **inputs):
        """Returns msg_ready_o."""
        dut = self.dut
        stray = {port for port in COMMANDS if port not in ALLOWED[phase] and chance(strays)}
        commands = {port: int(port in stray or port in wanted) for port in COMMANDS}
        await apply(dut, rand_valid_i=chance(0.7), **{"msg_valid_i": 0} | commands | inputs)
        context = f"phase {phase}, {commands}"
        given = sum(high << bit for bit, high in enumerate(commands.values()))
        expect(dut.error_o, CONTROL_ERROR | given if stray else 0, context)
        expect(dut.sha3_fsm_o, phase, context)
        expect(dut.absorbed_o, pulse, context)
        expect_consistent(dut)
        self.blocks += read(dut.block_processed_o)
        self.draws += read(dut.rand_consumed_o)
        ready = read(dut.msg_ready_o)
        await tick(dut.clk_i)
        drive(dut, **dict.fromkeys(COMMANDS, 0))
        return ready

    async def sit_out(self, phase):
        for _ in range(6 * PERMUTATION_CYCLES):
            if read(self.dut.sha3_fsm_o) != phase:
                return
            await self.cycle(phase)
        raise AssertionError(f"phase {phase} does not end")

    async def feed(self, message):
        for offset in range(0, len(message), 8):
            word = message[offset : offset + 8]
            mask = random.getrandbits(64) * int(self.dut.EnMasking.value)
            beat = {
                "msg_data_i": mask << 64 | mask ^ int.from_bytes(word, "little"),
                "msg_strb_i": 2 ** len(word) - 1,
            }
            for _ in range(3 * PERMUTATION_CYCLES):
                if await self.cycle(ABSORB, msg_valid_i=1, **beat):
                    break
            else:
                raise AssertionError("no msg_ready_o")

    async def hash(self, function, length, patience, runs):
        dut, message = self.dut, random.randbytes(length)
        mode, strength = FUNCTIONS[function]
        rate, prefixed = RATES[strength], function.startswith("cshake")
        self.blocks = self.draws = 0
        await self.cycle(WAIT, "start_i", mode_i=mode, strength_i=strength)
        await self.feed(message)
        await self.cycle(ABSORB, "process_i")
        await self.sit_out(ABSORB)
        hashed = None if prefixed else hashlib.new(function, message)
        for run in range(runs + 1):
            if hashed and hashed.digest_size:
                expect_output(dut, b"" if run else hashed.digest())
            elif hashed:
                expect_output(dut, hashed.digest((run + 1) * rate)[-rate:])
            for waited in range(patience + 1):
                last = ("run_i", *["done_i"] * chance(0.3)) if run < runs else ("done_i",)
                commands = last if waited == patience else ()
                await self.cycle(SQUEEZE, *commands, pulse=int(not run and not waited), strays=0.3)
            if run < runs:
                await self.cycle(RUN)
                await self.sit_out(RUN)
        await self.cycle(FLUSH, strays=0.5)
        wanted = prefixed + length // rate + 1 + runs
        assert self.blocks == wanted, f"block_processed_o came {self.blocks} times, expected {wanted}"
        wanted *= ROUNDS * int(dut.EnMasking.value)
        assert self.draws == wanted, f"rand_consumed_o came {self.draws} times, expected {wanted}"


@cocotb.test()
async def every_function_with_stray_commands(dut):
    await begin(dut)
    consumer = Consumer(dut)
    for turn, function in enumerate([*FUNCTIONS] * (1 if int(dut.EnMasking.value) else 3)):
        rate = RATES[FUNCTIONS[function][1]]
        length = random.choice([0, rate - 1, rate, random.randrange(2 * rate + 9)])
        await consumer.hash(function, length, random.choice([0, 0, 1, 3]) if turn else 270, turn % 3)
        for _ in range(random.choice([0, 0, 2])):
            await consumer.cycle(WAIT, strays=0.5)


@cocotb.test()
async def hashes_again_after_a_reset(dut):
    await begin(dut)
    consumer = Consumer(dut)
    for cycles in (3, 20, 3 * PERMUTATION_CYCLES // 2):
        await feed(dut, "sha3_512", b"x")
        await tick(dut.clk_i, cycles)
        await apply(dut, rst_ni=0)
        await tick(dut.clk_i)
        await apply(dut, rst_ni=1)
        await consumer.hash("sha3_512", 5, patience=0, runs=0)


@cocotb.test()
async def long_squeeze_pulses_once(dut):
    await begin(dut)
    await Consumer(dut).hash("shake_256", 5, patience=0, runs=17)


@cocotb.test()
async def hashes_again_after_a_reset_in_a_run(dut):
    await begin(dut)
    await absorb(dut, "shake_128", 1)
    await tick(dut.clk_i)
    await command(dut, "run_i")
    await tick(dut.clk_i, 2)
    await apply(dut, rst_ni=0)  # between two edges
    await apply(dut, rst_ni=1)
    await Consumer(dut).hash("sha3_512", 5, patience=0, runs=0)


@cocotb.test()
async def short_reset_ends_absorbed_pulse(dut):
    await begin(dut)
    await absorb(dut, "sha3_512", 1)
    for level in (0, 1):
        await apply(dut, rst_ni=level)
        expect(dut.absorbed_o, 0, "in or after a reset between two clock edges")
