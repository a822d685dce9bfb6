"""prim_subreg_shadow: a value takes effect when it is written twice."""

import random

import cocotb

from common.signals import expect, read, tick
from opentitan.bench import apply, restart, start, word

IDLE = {"re": 0, "we": 0, "de": 0, "wd": 0, "d": 0}


class Field:
    def __init__(self, dut):
        self.dut = dut
        text = dut.SWACCESS.value  # bytes under Icarus, bits under Verilator
        self.kind = (text if isinstance(text, bytes) else text.to_bytes(byteorder="big")).decode()
        self.value = int(dut.RESVAL.value)

    async def access(self, error=0, **inputs):
        """One cycle of `inputs`, during which the field keeps its value."""
        dut = self.dut
        await apply(dut, **(IDLE | {"wd": word(dut.wd), "d": word(dut.d)} | inputs))
        context = f"{self.kind} field, inputs {inputs}"
        expect(dut.q, self.value, context)
        expect(dut.qs, self.value, context)
        expect(dut.err_update, error, context)
        expect(dut.err_storage, 0, context)
        await tick(dut.clk_i)
        if self.kind in ("RW", "RO"):
            expect(dut.qe, int(inputs.get("we", 0) and not error), f"after {context}")

    async def twice(self, result, **inputs):
        await self.access(**inputs)
        for _ in range(random.randrange(2)):
            await self.access()
        await self.access(**inputs)
        self.value = result

    def written(self, old, data):
        return {"RW": data, "RO": old, "W1S": old | data, "W0C": old & data}[self.kind]

    async def write(self, data):
        await self.twice(self.written(self.value, data), we=1, wd=data)

    async def update(self, data):
        await self.twice(data, de=1, d=data)


async def started(dut):
    await start(dut, **IDLE)
    return Field(dut)


@cocotb.test()
async def double_writes_take_effect(dut):
    field = await started(dut)
    for turn in range(40):
        if turn % 4 == 3:
            await field.update(word(dut.d))
        else:
            await field.write(word(dut.wd) if turn else field.value ^ 0x1111)
        await field.access(re=random.getrandbits(1))


@cocotb.test()
async def double_writes_take_effect_during_updates(dut):
    """For W1S and W0C. The bits that software leaves alone may follow the hardware or stay."""
    field = await started(dut)
    for data, update in ((0x3333, 0x5555), (0xC3C3, 0xC3C3), (word(dut.wd), word(dut.d))):
        allowed = [field.written(old, data) for old in (update, field.value)]
        for _ in range(2):
            await field.access(we=1, wd=data, de=1, d=update)
        field.value = read(dut.q)
        assert field.value in allowed, f"{field.kind} field is {field.value:#x}, wd {data:#x}, d {update:#x}"
        await field.access()


@cocotb.test()
async def differing_second_write_is_refused(dut):
    await start(dut, **IDLE)
    for strobe, port in (("de", "d"), ("we", "wd")):
        await restart(dut, **IDLE)
        field = Field(dut)
        # One clear bit and one set bit of the reset value 0x0FF0 change each time.
        for data, error in ((0x0FE1, 0), (0x0EF2, int(strobe == "de" or field.kind != "RO"))):
            await field.access(error, **{strobe: 1, port: data})
        await field.access()


@cocotb.test()
async def hardware_updates_take_effect(dut):
    field = await started(dut)
    for data in (0xF00F, word(dut.d), word(dut.d)):
        await field.update(data)
    await field.access()


@cocotb.test()
async def read_abandons_first_write(dut):
    field = await started(dut)
    await field.access(we=1, wd=0x1234)
    await field.access(re=1)
    await field.write(0xBEEF)
    await field.access()


@cocotb.test()
async def software_cannot_disturb_an_update(dut):
    field = await started(dut)
    await field.access(de=1, d=0xF00F)
    await field.access(we=1, wd=0x1234)
    await field.access(re=1)
    await field.access(de=1, d=0xF00F)
    field.value = 0xF00F
    await field.access()


@cocotb.test()
async def differing_write_is_refused_during_updates(dut):
    """The writes differ in bits where the update agrees with the field, so the results differ too."""
    field = await started(dut)
    for data, error in ((0x0FE1, 0), (0x0EF2, 1)):
        await field.access(error, we=1, wd=data, de=1, d=0x3FF0)
    await field.access()
