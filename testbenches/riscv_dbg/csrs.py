"""dm_csrs: the system bus registers, seen from the debug module interface."""

import random

import cocotb

from common.signals import Struct, drive, expect, read, reset, settle, start_clock, tick, wait_for

REQUEST = Struct(address=7, op=2, data=32)
READ, WRITE = 1, 2
DATA0, DMCONTROL, PROGBUF0 = 0x04, 0x10, 0x20
SBCS, SBADDRESS0, SBADDRESS1, SBDATA0, SBDATA1 = 0x38, 0x39, 0x3A, 0x3C, 0x3D
BUSY_ERROR, READ_ON_ADDRESS, READ_ON_DATA, BUS_ERROR = 1 << 22, 1 << 20, 1 << 15, 7 << 12
STROBES = {
    (WRITE, SBADDRESS0): "sbaddress_write_valid_o",
    (READ, SBDATA0): "sbdata_read_valid_o",
    (WRITE, SBDATA0): "sbdata_write_valid_o",
}
HALVES = (SBADDRESS0, SBADDRESS1, SBDATA0, SBDATA1)
BUS_WIDTH = len(cocotb.top.sbdata_o)
# A 32-bit bus has no use for the upper halves, so they need not take what is written.
UNUSED = (SBADDRESS1, SBDATA1) if BUS_WIDTH == 32 else ()
# The accesses that collide with a transfer in progress.
GUARDED = [(WRITE, register) for register in HALVES] + [(READ, SBDATA0), (READ, SBDATA1)]
INPUTS = (
    *("testmode_i", "dmi_req_valid_i", "dmi_req_i", "hartinfo_i", "halted_i", "unavailable_i", "resumeack_i"),
    *("cmderror_valid_i", "cmderror_i", "cmdbusy_i", "data_i", "data_valid_i", "sbaddress_i", "sbdata_i"),
    *("sbdata_valid_i", "sbbusy_i", "sberror_valid_i", "sberror_i"),
)


async def access(dut, op, register, data=0, *, blocked=False):
    """One access, which must give its own strobe for one cycle unless it is `blocked`, and no other."""
    context = f"{'write to' if op == WRITE else 'read of'} register {register:#x}"
    drive(dut, dmi_req_valid_i=1, dmi_req_i=REQUEST.pack(address=register, op=op, data=data))
    await settle()
    expect(dut.dmi_req_ready_o, 1, context)
    for cause, strobe in STROBES.items():
        expect(getattr(dut, strobe), int(cause == (op, register) and not blocked), context)
    await tick(dut.clk_i)
    # The bus master hands the address back, so that it can increment it.
    drive(dut, dmi_req_valid_i=0, sbaddress_i=read(dut.sbaddress_o))
    await wait_for(dut.clk_i, lambda: read(dut.dmi_resp_valid_o), 3, f"response to the {context}")
    response = read(dut.dmi_resp_o) >> 2
    await tick(dut.clk_i)
    for strobe in STROBES.values():
        expect(getattr(dut, strobe), 0, f"after the {context}")
    return response


async def expect_register(dut, register, wanted, context, mask=0xFFFF_FFFF):
    seen = await access(dut, READ, register) & mask
    assert seen == wanted or register in UNUSED, (
        f"register {register:#x} reads {seen:#x}, expected {wanted:#x} ({context})"
    )


async def expect_busy_error(dut, wanted, context):
    await expect_register(dut, SBCS, wanted * BUSY_ERROR, f"sbbusyerror, {context}", mask=BUSY_ERROR)


async def read_halves(dut):
    return {register: await access(dut, READ, register) for register in HALVES}


async def expect_unchanged(dut, before, context):
    """This holds for the unused halves too, whether they are registers or constants."""
    for register, seen in (await read_halves(dut)).items():
        was = before[register]
        assert seen == was, f"register {register:#x} went from {was:#x} to {seen:#x} after {context}"


def expect_held(dut, values, context):
    expect(dut.sbaddress_o, (values[SBADDRESS1] << 32 | values[SBADDRESS0]) % 2**BUS_WIDTH, context)
    expect(dut.sbdata_o, (values[SBDATA1] << 32 | values[SBDATA0]) % 2**BUS_WIDTH, context)


async def fill(dut):
    values = {register: random.getrandbits(32) for register in HALVES}
    for register, value in values.items():
        await access(dut, WRITE, register, value)
    expect_held(dut, values, "after writing all four halves")
    return values


async def start(dut):
    drive(dut, dmi_resp_ready_i=1, rst_ni=0, **dict.fromkeys(INPUTS, 0))
    start_clock(dut.clk_i)
    await reset(dut.clk_i, dut.dmi_rst_ni, active=0)
    await reset(dut.clk_i, dut.rst_ni, active=0)
    await access(dut, WRITE, DMCONTROL, 1)
    await access(dut, WRITE, SBCS, READ_ON_ADDRESS | READ_ON_DATA)
    return await fill(dut)


async def collide(dut, op, register):
    dut.sbbusy_i.value = 1
    await access(dut, op, register, random.getrandbits(32), blocked=True)
    dut.sbbusy_i.value = 0


async def clear(dut, errors):
    await access(dut, WRITE, SBCS, READ_ON_ADDRESS | READ_ON_DATA | errors)


@cocotb.test()
async def busy_error_blocks_accesses(dut):
    values = await start(dut)
    before = await read_halves(dut)
    await collide(dut, WRITE, SBDATA0)
    for op, register in GUARDED:
        await access(dut, op, register, random.getrandbits(32), blocked=True)
        expect_held(dut, values, "sbbusyerror is set")
        await expect_busy_error(dut, 1, "not yet cleared")
    await clear(dut, BUSY_ERROR)
    await expect_unchanged(dut, before, "writes while sbbusyerror was set")
    await fill(dut)


@cocotb.test()
async def address_can_be_read_during_transfer(dut):
    values = await start(dut)
    dut.sbbusy_i.value = 1
    for register in (SBADDRESS0, SBADDRESS1):
        await expect_register(dut, register, values[register], "during a transfer")
        await expect_busy_error(dut, 0, "after reading the address during a transfer")
    await access(dut, READ, SBDATA0, blocked=True)
    for register in (SBADDRESS0, SBADDRESS1):
        await expect_register(dut, register, values[register], "during a transfer, with sbbusyerror set")
        await expect_busy_error(dut, 1, "reading the address does not clear it")


@cocotb.test()
async def collision_sets_sticky_busy_error(dut):
    values = await start(dut)
    before = await read_halves(dut)
    for op, register in GUARDED:
        await collide(dut, op, register)
        expect_held(dut, values, "after a collision")
        await clear(dut, 0)
        await expect_busy_error(dut, 1, f"after colliding on register {register:#x}")
        for half in (SBADDRESS0, SBADDRESS1):
            await expect_register(dut, half, values[half], "sbbusyerror is set")
        await clear(dut, BUSY_ERROR)
        await expect_busy_error(dut, 0, "after writing 1 to it")
    await expect_unchanged(dut, before, "collisions")


@cocotb.test()
async def idle_bus_accepts_accesses(dut):
    await start(dut)
    for _ in range(3):
        for register, value in (await fill(dut)).items():
            await expect_register(dut, register, value, "the bus is idle")
    loaded = random.getrandbits(BUS_WIDTH)
    drive(dut, sbdata_valid_i=1, sbdata_i=loaded)
    await tick(dut.clk_i)
    dut.sbdata_valid_i.value = 0
    await expect_register(dut, SBDATA1, loaded >> 32, "data from the bus")
    await expect_register(dut, SBDATA0, loaded & 0xFFFF_FFFF, "data from the bus")
    await expect_busy_error(dut, 0, "the bus was never busy")


@cocotb.test()
async def bus_error_blocks_strobes(dut):
    await start(dut)
    drive(dut, sberror_valid_i=1, sberror_i=2)
    await tick(dut.clk_i)
    dut.sberror_valid_i.value = 0
    for op, register in STROBES:
        await access(dut, op, register, blocked=True)
    await expect_register(dut, SBCS, 2 << 12, "sberror", mask=BUS_ERROR | BUSY_ERROR)
    await clear(dut, BUS_ERROR)
    await fill(dut)


@cocotb.test()
async def busy_error_leaves_other_registers_alone(dut):
    await start(dut)
    await collide(dut, READ, SBDATA0)
    values = {register: random.getrandbits(32) for register in (DATA0, DATA0 + 1, PROGBUF0, PROGBUF0 + 7)}
    for register, value in values.items():
        await access(dut, WRITE, register, value)
    for register, value in values.items():
        await expect_register(dut, register, value, "sbbusyerror is set")


@cocotb.test()
async def overrun_transfer_still_finishes(dut):
    await start(dut)
    dut.sbbusy_i.value = 1
    await access(dut, READ, SBDATA0, blocked=True)
    address, loaded = random.getrandbits(BUS_WIDTH), random.getrandbits(BUS_WIDTH)
    drive(dut, sbaddress_i=address, sbdata_valid_i=1, sbdata_i=loaded)
    await tick(dut.clk_i)
    drive(dut, sbbusy_i=0, sbdata_valid_i=0)
    await expect_busy_error(dut, 1, "the end of the transfer does not clear it")
    await expect_register(dut, SBADDRESS0, address & 0xFFFF_FFFF, "the bus master moved the address on")
    await clear(dut, BUSY_ERROR)
    await expect_register(dut, SBDATA1, loaded >> 32, "data that came while sbbusyerror was set")
    await expect_register(dut, SBDATA0, loaded & 0xFFFF_FFFF, "data that came while sbbusyerror was set")
