"""keymgr_kmac_if, between the key manager's control and a KMAC that stalls at random."""

import random

import cocotb

from common.signals import Struct, drive, expect, read, tick
from opentitan.bench import apply, chance, restart, start

REQUEST = Struct(valid=1, data=64, strobes=8, last=1)
RESPONSE = Struct(ready=1, done=1, share0=256, share1=256, error=1)
OPERATIONS = ("adv", "id", "gen")
NONE = {f"{operation}_en_i": 0 for operation in OPERATIONS}
CLASHES = [("adv", "id"), ("adv", "gen"), ("id", "gen"), OPERATIONS]
# How far a lone operation gets before the clash: the cycles it runs for, and what KMAC says meanwhile.
STAGES = {
    "idle": (0, 0),
    "sending": (2, 0),
    "waiting": (22, RESPONSE.pack(ready=1)),
    "done": (22, RESPONSE.pack(ready=1, done=1)),
}
DECOY = 0xDEC0DED5
IDLE = NONE | {"inputs_invalid_i": 0, "kmac_data_i": 0, "entropy_i": DECOY << 32 | 0x12345678}
IDLE |= {f"{operation}_data_i": 0 for operation in OPERATIONS}


async def operate(dut, operation, error):
    """Run one operation. KMAC gets its data, or only entropy while the command error stands."""
    port = getattr(dut, f"{operation}_data_i")
    message = random.randbytes(len(port) // 8)
    port.value = int.from_bytes(message, "little")
    drive(dut, **{f"{operation}_en_i": 1})
    received = b""
    for cycle in range(80):
        ready = chance(0.7) | cycle % 2
        await apply(dut, kmac_data_i=RESPONSE.pack(ready=ready))
        expect(dut.cmd_error_o, error, f"during a lone {operation} operation")
        expect(dut.done_o, 0, "KMAC has not finished")
        beat = REQUEST.unpack(read(dut.kmac_data_o))
        expect(dut.prng_en_o, beat["valid"] & ready, "each accepted beat draws new entropy")
        await tick(dut.clk_i)
        if beat["valid"] and ready:
            received += beat["data"].to_bytes(8, "little")[: beat["strobes"].bit_count()]
            if beat["last"]:
                break
    wanted = DECOY.to_bytes(4, "little") * (len(message) // 4) if error else message
    assert received == wanted, f"KMAC received {received.hex()}, expected {wanted.hex()}"

    share0, share1 = random.getrandbits(256), random.getrandbits(256)
    await apply(dut, kmac_data_i=RESPONSE.pack(done=1, share0=share0, share1=share1))
    expect(dut.done_o, 1, "KMAC has finished")
    if not error:
        expect(dut.data_o, share1 << 256 | share0)
    await tick(dut.clk_i)
    drive(dut, kmac_data_i=0, **NONE)
    await watch(dut, 2, error, f"after a lone {operation} operation")


async def watch(dut, cycles, error, context):
    for _ in range(cycles):
        await tick(dut.clk_i)
        expect(dut.cmd_error_o, error, context)


async def clash(dut, operations):
    drive(dut, **{f"{operation}_en_i": 1 for operation in operations})
    await tick(dut.clk_i)
    await apply(dut, **NONE)


async def drain(dut):
    """Let KMAC finish whatever has been started."""
    dut.kmac_data_i.value = RESPONSE.pack(ready=1, done=1)
    await watch(dut, 22, 1, "while the faulty operation ends")
    dut.kmac_data_i.value = 0


@cocotb.test()
async def brief_clash_stays_reported(dut):
    await start(dut, **IDLE)
    for operations in CLASHES:
        for stage, (cycles, response) in STAGES.items():
            await restart(dut, **IDLE)
            await watch(dut, 1, 0, "after a reset")
            lone = {f"{operations[0]}_en_i": 1}
            drive(dut, kmac_data_i=response, **lone)
            await watch(dut, cycles, 0, "before the clash")
            await clash(dut, operations)
            expect(dut.cmd_error_o, 1, f"the cycle after enabling {operations} while {stage}")
            if stage == "sending":
                await apply(dut, **lone)
                data = REQUEST.unpack(read(dut.kmac_data_o))["data"]
                assert data == DECOY << 32 | DECOY, f"KMAC is offered {data:#x} after a clash, not the decoy"
            await watch(dut, 3, 1, f"after enabling {operations} while {stage}")


@cocotb.test()
async def error_outlasts_later_operations(dut):
    await start(dut, **IDLE)
    await clash(dut, random.choice(CLASHES))
    await drain(dut)
    await watch(dut, 270, 1, "long after the clash")
    for operation in OPERATIONS:
        await operate(dut, operation, error=1)


@cocotb.test()
async def lone_operations_reach_kmac(dut):
    await start(dut, **IDLE)
    for operation in random.sample(OPERATIONS * 2, k=6):
        await operate(dut, operation, error=0)


@cocotb.test()
async def reset_clears_error(dut):
    await start(dut, **IDLE)
    for operations in CLASHES:
        drive(dut, **{f"{operation}_en_i": 1 for operation in operations})
        await watch(dut, 3, 1, f"while {operations} are enabled")
        await apply(dut, rst_ni=0, **NONE)
        expect(dut.cmd_error_o, 0, "in reset")
        await restart(dut, **IDLE)
        await watch(dut, 2, 0, "after a reset")
